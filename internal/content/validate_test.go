package content

import (
	"strings"
	"testing"
)

func TestAManifestThatAKubeletWouldDropIsRefusedByField(t *testing.T) {
	const valid = `{apiVersion: v1, kind: Pod, metadata: {name: etcd, namespace: ns, labels: {revision: REVISION}},
  spec: {SPEC containers: [{CONTAINER name: etcd, image: etcd}], volumes: [{VOLUME name: v}]}}`
	check := func(keys map[string]string) error {
		for key, text := range keys {
			keys[key] = strings.NewReplacer("SPEC", "", "CONTAINER", "", "VOLUME", "").Replace(text)
		}
		manifests, err := Manifests(Object{Name: "etcd-pod", Text: keys}, Tokens{Revision: 2, Node: "a"}, "d")
		if err != nil {
			return err
		}
		return Validate(manifests, "ns", "etcd", 2)
	}
	if err := check(map[string]string{"pod.yaml": strings.Replace(valid, "VOLUME", "projected: {sources: [{downwardAPI: {}}]},", 1)}); err != nil {
		t.Fatal(err)
	}
	for field, edit := range map[string][2]string{
		"spec.serviceAccountName":                          {"SPEC", "serviceAccountName: a,"},
		"spec.imagePullSecrets":                            {"SPEC", "imagePullSecrets: [{name: a}],"},
		"spec.resourceClaims":                              {"SPEC", "resourceClaims: [{name: a}],"},
		"spec.initContainers[0].image":                     {"SPEC", "initContainers: [{name: a}],"},
		"spec.containers[0].envFrom[0].configMapRef":       {"CONTAINER", "envFrom: [{configMapRef: {name: a}}],"},
		"spec.containers[0].env[0].valueFrom.secretKeyRef": {"CONTAINER", "env: [{name: A, valueFrom: {secretKeyRef: {key: a}}}],"},
		"spec.volumes[0].secret":                           {"VOLUME", "secret: {},"},
		"spec.volumes[0].configMap":                        {"VOLUME", "configMap: {},"},
		"spec.volumes[0].persistentVolumeClaim":            {"VOLUME", "persistentVolumeClaim: {claimName: a},"},
		"spec.volumes[0].csi":                              {"VOLUME", "csi: {driver: a},"},
		"spec.volumes[0].projected":                        {"VOLUME", "projected: {sources: [{serviceAccountToken: {path: a}}]},"},
		"spec.containers[etcd].volumeMounts[0].name":       {"CONTAINER", "volumeMounts: [{name: w}],"},
		"spec.containers[etcd].name":                       {"SPEC", "initContainers: [{name: etcd, image: a}],"},
		"spec.volumes[v].name":                             {"VOLUME", "name: v}, {"},
		"metadata.name":                                    {"{name: etcd,", "{name: other,"},
		"metadata.namespace":                               {"namespace: ns,", ""},
		"metadata.labels.revision":                         {"REVISION", `"1"`},
	} {
		if err := check(map[string]string{"pod.yaml": strings.Replace(valid, edit[0], edit[1], 1)}); err == nil || !strings.Contains(err.Error(), field) {
			t.Errorf("want %s named, got %v", field, err)
		}
	}
	for cause, keys := range map[string]map[string]string{
		`"pod.yaml" is missing`: {"pod.yml": valid},
		"defines that pod too":  {"pod.yaml": valid, "second-pod.yaml": valid},
		"the same file":         {"pod.yaml": valid, "etcd-pod.yaml": valid},
	} {
		if err := check(keys); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("want %s, got %v", cause, err)
		}
	}
}
