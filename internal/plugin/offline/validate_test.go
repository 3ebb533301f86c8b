package offline_test

import (
	"testing"

	"github.com/keelson-project/keelson/internal/plugin/offline"
)

const proxySet = `apiVersion: keelson.dev/v1alpha1
kind: StaticPodSet
metadata: {name: proxy, creationTimestamp: null}
spec:
  minReadySeconds: 5
  nodeSelector:
  template:
    spec:
      containers:
        - name: proxy
          image: haproxy:3
          env: [{name: NODE, value: $(keelson.nodeName)}]
          ports: [{containerPort: 53}, {containerPort: 53, protocol: UDP}]
          resources: {requests: {cpu: 100m, memory: 1000000}}
          readinessProbe: {tcpSocket: {port: 53}}
          volumeMounts: [{name: config, mountPath: /config}]
      volumes:
        - {name: config, configMap: {name: config, items: [{key: proxy.cfg, path: a.cfg}]}}
        - {name: tls, secret: {secretName: tls, items: [{key: tls.key, path: key}]}}
`

const proxy = proxySet + `---
apiVersion: v1
kind: ConfigMap
metadata: {name: config, namespace: kube-system, annotations: {keelson.dev/tokens: "true"}}
data: {proxy.cfg: bind $(keelson.nodeIP)}
---
apiVersion: v1
kind: Secret
metadata: {name: tls, namespace: kube-system}
stringData: {tls.key: hush}
`

func TestASoundSetIsValidWithNoWarning(t *testing.T) {
	if got := run(offline.NewValidate, proxy); got != (result{out: "staticpodset/proxy is valid\n"}) {
		t.Errorf("got %+v", got)
	}
}

func TestEachFaultIsNamed(t *testing.T) {
	const setting = "minReadySeconds: 5"
	for _, c := range []struct{ from, to, cause string }{
		{"image:", "imag:", `unknown field "spec.template.spec.containers[0].imag"`},
		{"    spec:\n", "    metadata: {uid: a}\n    spec:\n", `unknown field "spec.template.metadata.uid"`},
		{"data: {proxy", "date: {proxy", `unknown field "date"`},
		{"kind: StaticPodSet", "kind: StaticPodset", `kind is "StaticPodset"`},
		{"v1alpha1", "v1", `apiVersion is "keelson.dev/v1"`},
		{"name: proxy,", "name: a.b,", "metadata.name"},
		{setting, "minReadySeconds: -1", "spec.minReadySeconds should be greater than or equal to 0"},
		{setting, "deletionPolicy: Keep", "spec.deletionPolicy should be one of [Orphan Delete]"},
		{setting, "revisionHistoryLimit: 0", "spec.revisionHistoryLimit must be -1"},
		{setting, "guard: {}", "spec.guard"},
		{"cpu: 100m", "cpu: 0.1", "requests.cpu must be a whole number or in quotes"},
		{"cpu: 100m", "cpu: ' 1'", "resources.requests.cpu"},
		{"env: [", "env: [{name: NODE}, ", "env[1]: Duplicate value"},
		{"keelson.nodeName", "keelson.nodename", "$(keelson.nodename) is no token"},
		{"keelson.nodeIP", "keelson.ip", `configmaps/config: key "proxy.cfg": $(keelson.ip) is no token`},
		{"key: proxy.cfg", "key: other", `configmaps/config has no key "other"`},
		{"tls.key: hush", "other: hush", `secrets/tls has no key "tls.key"`},
		{"path: a.cfg", "path: ../a.cfg", "must be relative"},
		{"---\n", "---\n" + proxySet + "---\n", "has the manifest proxy.yaml too"},
		{proxySet, "", "found no StaticPodSet and no Pod"},
	} {
		wantRefusal(t, run(offline.NewValidate, edit(t, proxy, c.from, c.to)), c.cause)
	}
}

func TestADoubtIsAWarning(t *testing.T) {
	for _, c := range []struct{ from, to, warning string }{
		{"readinessProbe", "livenessProbe", "has no readinessProbe"},
		{`tokens: "true"`, `tokens: "no"`, "replaced only with the annotation"},
		{"{name: tls, namespace: kube-system}", "{name: tls}", "secrets/tls names no namespace"},
		{"{name: tls, namespace: kube-system}", "{name: tls, namespace: other}", "Not checked: secrets/tls in kube-system"},
		{"kind: Secret\nmetadata: {name: tls", `kind: Role` + "\nmetadata: {name: \"a\\e[2J\"", `Not checked: role/a\x1b[2J`},
	} {
		got := run(offline.NewValidate, edit(t, proxy, c.from, c.to))
		if got.err != nil {
			t.Error(got.err)
		}
		wantText(t, got.notes, c.warning)
	}
}

func TestAPlainManifestMayNotReferToTheAPI(t *testing.T) {
	manifest := edit(t, sample(t, "web.yaml"), "hostPath: {path: /var/log}", "configMap: {name: a}")
	wantRefusal(t, run(offline.NewValidate, manifest), "spec.volumes[1].configMap")
}
