package e2e_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	operatorv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/test/cluster"
	"github.com/keelson-project/keelson/test/harness"
	"github.com/keelson-project/keelson/test/operand"
)

func badInputTouchesNoNode(t *testing.T, env *harness.Env) {
	o, _ := installed(t, env, harness.Spec{})
	prober := o.Probe()

	o.EditPod(func(pod *corev1.Pod) { pod.Spec.ServiceAccountName = "operand" })
	awaitCondition(o, api.RevisionControllerDegraded, "spec.serviceAccountName")
	// Only the API server's own validation knows of this one.
	o.EditPod(func(pod *corev1.Pod) {
		pod.Spec.ServiceAccountName, pod.Spec.Containers[0].ImagePullPolicy = "", "Sometimes"
	})
	awaitCondition(o, api.RevisionControllerDegraded, "spec.containers[0].imagePullPolicy")
	o.EditPod(func(pod *corev1.Pod) { pod.Spec.Containers[0].ImagePullPolicy = "" })
	must.Succeed(t, o.Env.Client.CoreV1().Secrets(o.Namespace).Delete(t.Context(), "secret-1", metav1.DeleteOptions{}))
	awaitCondition(o, api.RevisionControllerDegraded, "secrets/secret-1 is missing")
	if latest := o.Status().LatestAvailableRevision; latest != 1 {
		t.Errorf("bad input made revision %d", latest)
	}

	o.SetSecret("secret-1", harness.Data{"key": "back"})
	o.EditPod(func(pod *corev1.Pod) { pod.Spec.Containers[0].Image = "localhost/absent:1" })
	awaitCondition(o, api.NodeInstallerProgressing, "revision 2", "image localhost/absent:1 cannot be pulled")
	time.Sleep(stillness / 2)
	wantBoots(t, prober, o.Env.Nodes, 1)
	wantMostDown(t, prober, 0)

	o.EditPod(func(pod *corev1.Pod) { pod.Spec.Containers[0].Image = harness.OperandImage })
	o.AwaitRevision(3)
	wantBoots(t, prober, o.Env.Nodes, 1, 3)
}

// failedNode returns the node that has reverted a revision, and the others.
func failedNode(o *harness.Operand, revision int32) (failed *cluster.Node, others []*cluster.Node) {
	status := o.AwaitStatus("a node has reverted", func(s harness.Status) bool {
		return slices.ContainsFunc(s.NodeStatuses, func(n operatorv1.NodeStatus) bool { return n.LastFailedRevision == revision && n.LastFallbackCount > 0 })
	})
	for _, node := range o.Env.Nodes {
		if status.Node(node.Name).LastFailedRevision == revision {
			failed = node
		} else {
			others = append(others, node)
		}
	}
	return failed, others
}

func aBadRevisionTouchesOneNodeWhichGoesBack(t *testing.T, env *harness.Env) {
	const marker = "s3cr3t-marker-7f1c"
	o, operator := installed(t, env, harness.Spec{Secrets: map[string]harness.Data{"password": {"value": marker}}})
	o.EditSpec(func(spec *operatorv1.StaticPodOperatorSpec) {
		spec.LogLevel, spec.OperatorLogLevel = operatorv1.TraceAll, operatorv1.TraceAll
	})
	o.Settings.MinReady = nil
	operator = rerun(o, operator)
	prober, edited := o.Probe(), time.Now()

	o.SetConfig(operand.Config{Behavior: operand.Behavior{Crash: "unknown flag --bogus with " + marker}})
	failed, others := failedNode(o, 2)
	awaitServing(o, 1, failed)
	t.Logf("the old revision served again %s after the edit", time.Since(edited).Round(100*time.Millisecond))
	awaitCondition(o, api.NodeInstallerDegraded, failed.Name, "unknown flag --bogus")
	awaitCondition(o, api.NodeInstallerProgressing, "revision 2 is not steady on "+failed.Name)

	o.SetConfig(operand.Config{Behavior: operand.Behavior{FailAfter: 5 * time.Second}})
	if again, _ := failedNode(o, 3); again != failed {
		t.Errorf("revision 3 went to %s, not to %s which revision 2 had troubled", again.Name, failed.Name)
	}
	awaitServing(o, 1, failed)
	wantBoots(t, prober, others, 1)

	events, err := o.Env.Client.CoreV1().Events("").List(t.Context(), metav1.ListOptions{})
	must.Succeed(t, err)
	report, err := o.Env.Client.CoreV1().ConfigMaps(o.Namespace).Get(t.Context(), api.ReportConfigMap(o.Name), metav1.GetOptions{})
	must.Succeed(t, err)
	log, err := os.ReadFile(operator.LogFile)
	must.Succeed(t, err)
	for place, text := range map[string]string{
		"status": fmt.Sprint(o.History()), "events": events.String(), "the report": report.String(), "the operator's log": string(log),
	} {
		// A hex dump would break the marker in two.
		if strings.Contains(text, marker[:8]) || strings.Contains(text, marker[8:16]) {
			t.Errorf("a Secret's value is in %s", place)
		}
	}

	o.Settings.MinReady = new(time.Duration(0))
	rerun(o, operator)
	o.Roll("fixed")
	awaitHealthy(o)
	wantBoots(t, prober, others, 1, 4)
	wantMostDown(t, prober, 1)
}
