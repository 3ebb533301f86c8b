package content_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/keelson-project/keelson/internal/content"
)

func canonical(t *testing.T, text string) string {
	t.Helper()
	pod := &corev1.Pod{}
	if err := yaml.UnmarshalStrict([]byte(text), pod); err != nil {
		t.Fatal(err)
	}
	before := pod.DeepCopy()
	once := content.Canonical(pod)
	if diff := cmp.Diff(before, pod) + cmp.Diff(once, content.Canonical(once)); diff != "" {
		t.Errorf("%s: the argument changed, or a second pass changed the result: %s", text, diff)
	}
	encoded, err := yaml.Marshal(once)
	if err != nil {
		t.Fatal(err)
	}
	return string(encoded)
}

func container(fields string) string { return "spec: {containers: [{" + fields + "}]}" }
func volume(fields string) string    { return "spec: {volumes: [{" + fields + "}]}" }

func TestTwoWaysToWriteOnePodAreTheSame(t *testing.T) {
	for _, pair := range [][2]string{
		{"{}", "{metadata: {namespace: default, uid: u, creationTimestamp: '2020-01-01T00:00:00Z'}, status: {phase: Running}}"},
		{"{}", "metadata: {annotations: {kubernetes.io/config.hash: h, kubernetes.io/config.source: file}}"},
		{"{}", "spec: {nodeName: n1, dnsPolicy: ClusterFirst, restartPolicy: Always, schedulerName: default-scheduler, securityContext: {}}"},
		{"{}", "spec: {terminationGracePeriodSeconds: 30, enableServiceLinks: true, priority: 0, preemptionPolicy: PreemptLowerPriority}"},
		{"{}", "spec: {tolerations: [{operator: Exists, effect: NoExecute}]}"},
		{"spec: {priorityClassName: system-node-critical}", "spec: {priorityClassName: system-node-critical, priority: 2000001000}"},
		{"spec: {hostNetwork: true, initContainers: [{ports: [{containerPort: 1}]}]}",
			"spec: {hostNetwork: true, initContainers: [{ports: [{containerPort: 1, hostPort: 1, protocol: TCP}]}]}"},
		{container("image: 'host:5000/a'"), container("image: 'host:5000/a', imagePullPolicy: Always")},
		{container("image: 'a:latest@sha256:1'"), container("image: 'a:latest@sha256:1', imagePullPolicy: Always")},
		{container("image: 'a@sha256:1'"), container("image: 'a@sha256:1', imagePullPolicy: IfNotPresent")},
		{container(""), container("terminationMessagePath: /dev/termination-log, terminationMessagePolicy: File, securityContext: {}, args: []")},
		{container("startupProbe: {httpGet: {port: 1}}"),
			container("startupProbe: {httpGet: {port: 1, path: /, scheme: HTTP}, timeoutSeconds: 1, periodSeconds: 10, successThreshold: 1, failureThreshold: 3}")},
		{container("livenessProbe: {grpc: {port: 1}}"), container("livenessProbe: {grpc: {port: 1, service: ''}}")},
		{container("lifecycle: {preStop: {httpGet: {port: 1}}}"), container("lifecycle: {preStop: {httpGet: {port: 1, scheme: HTTP}}}")},
		{container("env: [{valueFrom: {fieldRef: {fieldPath: f}}}]"), container("env: [{valueFrom: {fieldRef: {fieldPath: f, apiVersion: v1}}}]")},
		{container("env: [{valueFrom: {resourceFieldRef: {}}}]"), container("env: [{valueFrom: {resourceFieldRef: {divisor: 1}}}]")},
		{container("resources: {limits: {cpu: 0.1, memory: 1073741824}}"),
			container("resources: {limits: {cpu: 100m, memory: 1Gi}, requests: {cpu: 100m, memory: 1024Mi}}")},
		{container("resources: {requests: {cpu: 0.0001, memory: 512M}}"), container("resources: {requests: {cpu: 1m, memory: 500000Ki}}")},
		{volume(""), volume("emptyDir: {}")},
		{volume("hostPath: {path: /a}"), volume("hostPath: {path: /a, type: ''}")},
		{volume("projected: {sources: [{downwardAPI: {items: [{fieldRef: {}}]}}]}"),
			volume("projected: {defaultMode: 420, sources: [{downwardAPI: {items: [{fieldRef: {apiVersion: v1}}]}}]}")},
	} {
		if diff := cmp.Diff(canonical(t, pair[0]), canonical(t, pair[1])); diff != "" {
			t.Errorf("%s: %s", pair[1], diff)
		}
	}
}

func TestPodsThatBehaveDifferentlyStayDifferent(t *testing.T) {
	for _, pair := range [][2]string{
		{"{}", "metadata: {namespace: kube-system}"},
		{"{}", "metadata: {annotations: {a: b}}"},
		{"{}", "spec: {terminationGracePeriodSeconds: 0}"},
		{"{}", "spec: {enableServiceLinks: false}"},
		{"{}", "spec: {securityContext: {runAsUser: 0}}"},
		{"{}", "spec: {priority: 2000001000}"},
		{"{}", "spec: {tolerations: [{operator: Exists}]}"},
		{"spec: {priorityClassName: system-node-critical}", "spec: {priorityClassName: system-node-critical, priority: 0}"},
		{container("image: a"), container("image: a, imagePullPolicy: IfNotPresent")},
		{container("image: 'a:1'"), container("image: 'a:1', imagePullPolicy: Always")},
		{container("ports: [{containerPort: 1}]"), container("ports: [{containerPort: 1, hostPort: 1}]")},
		{container("args: [a, b]"), container("args: [b, a]")},
		{container(""), container("readinessProbe: {}")},
		{container("resources: {limits: {cpu: 1}}"), container("resources: {limits: {cpu: 1}, requests: {cpu: 0}}")},
		{container("resources: {limits: {memory: 1G}}"), container("resources: {limits: {memory: 1Gi}}")},
		{container("resources: {limits: {memory: 1e30}}"), container("resources: {limits: {memory: 1}}")},
		{volume("hostPath: {path: /a}"), volume("hostPath: {path: /a, type: Directory}")},
	} {
		if canonical(t, pair[0]) == canonical(t, pair[1]) {
			t.Errorf("%s is taken for %s", pair[1], pair[0])
		}
	}
}
