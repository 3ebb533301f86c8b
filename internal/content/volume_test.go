package content_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/content"
)

var node = content.Tokens{Revision: 7, Node: "a", NodeIP: "10.0.0.1", Image: "operator:2"}

func delimited(t *testing.T, key, spec string) content.Manifest {
	t.Helper()
	pod := "{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {" + spec + "}}"
	manifests, err := content.Manifests(content.Object{Name: "p-pod", Delimited: true, Text: map[string]string{api.PodKey: pod, key: pod}}, node, "d")
	if err != nil {
		t.Fatal(err)
	}
	return manifests[len(manifests)-1]
}

func TestDelimitedTokensLeaveOtherTextAlone(t *testing.T) {
	object := content.Object{Kind: content.ConfigMaps, Name: "c", Delimited: true, Text: map[string]string{
		"k": "$(keelson.nodeName) $(keelson.nodeIP):$(keelson.revision) $(NODE_NAME) REVISION ${keelson.nodeIP}",
	}}
	files, err := object.Files(node)
	if want := "a 10.0.0.1:7 $(NODE_NAME) REVISION ${keelson.nodeIP}"; err != nil || string(files["k"]) != want {
		t.Errorf("got %q, %v", files["k"], err)
	}
	if _, err := object.Files(content.Tokens{Revision: 7, Node: "a"}); err == nil {
		t.Error("an unknown address became empty text")
	}
	plain := object
	if plain.Delimited = false; plain.Digest() == object.Digest() {
		t.Error("turning tokens on would make no revision")
	}
}

func TestOnlyAMonitorGetsTheOperatorsImage(t *testing.T) {
	spec := "containers: [{name: c, image: " + api.OperatorImage + "}]"
	for key, want := range map[string]string{api.PodKey: api.OperatorImage, "p" + api.MonitorPodSuffix: node.Image} {
		if got := delimited(t, key, spec).Pod.Spec.Containers[0].Image; got != want {
			t.Errorf("%s has image %s", key, got)
		}
	}
}

func TestAVolumeBecomesAReadOnlyDirectoryOfTheRevision(t *testing.T) {
	m := delimited(t, api.PodKey, `containers: [{name: c, volumeMounts: [{name: v, mountPath: /v}, {name: data, mountPath: /data}]}],
		volumes: [{name: v, secret: {secretName: s}}, {name: data, emptyDir: {}}]`)
	volume, mounts := m.Pod.Spec.Volumes[0], m.Pod.Spec.Containers[0].VolumeMounts
	if volume.Secret != nil || volume.HostPath.Path != api.ResourceDir+"/p-pod-7/volumes/v" || !mounts[0].ReadOnly || mounts[1].ReadOnly {
		t.Errorf("rendered %v", m.Pod.Spec)
	}
}

func TestAVolumesFiles(t *testing.T) {
	const mounted = "volumeMounts: [{name: v, mountPath: /v}]"
	for _, c := range []struct{ pod, second, source, want string }{
		{want: "0:0 [{a a -rw-r--r--} {b b -rw-r--r--}]"},
		{source: "defaultMode: 0400, items: [{key: a, path: x/./y}, {key: b, path: z, mode: 0755}]", want: "0:0 [{a x/y -r--------} {b z -rwxr-xr-x}]"},
		{pod: "runAsUser: 5, fsGroup: 6", source: "defaultMode: 0400", want: "5:6 [{a a -r--r-----} {b b -r--r-----}]"},
		{pod: "runAsUser: 5", second: mounted + ", securityContext: {runAsUser: 7}", want: "0:0"},
		{pod: "runAsUser: 5", second: "securityContext: {runAsUser: 7}", want: "5:0"},
		{source: "optional: true, items: [{key: absent, path: x}]", want: "0:0 []"},
		{source: "items: [{key: absent, path: x}]", want: `has no key "absent"`},
		{source: "items: [{key: a, path: x/../../y}]", want: "must be relative"},
		{source: "items: [{key: a, path: /y}]", want: "must be relative"},
		{source: "items: [{key: a, path: x}, {key: b, path: x/y}]", want: "clashes"},
		{source: "defaultMode: 644", want: "octal"},
	} {
		volume := delimited(t, api.PodKey, fmt.Sprintf(
			"securityContext: {%s}, containers: [{name: c, %s}, {name: d, %s}], volumes: [{name: v, configMap: {name: cm, %s}}]",
			c.pod, mounted, c.second, c.source)).Volumes[0]
		files, err := volume.Files([]string{"a", "b"})
		if got := fmt.Sprint(volume.UID, ":", volume.GID, files, err); !strings.Contains(got, c.want) {
			t.Errorf("%+v gave %s", c, got)
		}
	}
}
