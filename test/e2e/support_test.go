package e2e_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	operatorv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/test/cluster"
	"github.com/keelson-project/keelson/test/harness"
)

// stillness is how long a test watches for what must not happen. A swap that
// nothing held back would come in half of it.
const stillness = 8 * time.Second

// installed returns an operand that serves revision 1 everywhere, with no soak.
func installed(t *testing.T, env *harness.Env, spec harness.Spec) (*harness.Operand, *harness.Operator) {
	t.Helper()
	o := env.Deploy(t, spec)
	o.Settings.MinReady = new(time.Duration(0))
	operator := o.Run(harness.Keelson)
	o.AwaitRevision(1)
	return o, operator
}

// rerun replaces the operator with one that has the operand's present settings.
func rerun(o *harness.Operand, operator *harness.Operator) *harness.Operator {
	operator.Kill()
	return o.Run(harness.Keelson)
}

// awaitCondition waits until a condition is True and its message holds each text. "n10" does not hold "n1".
func awaitCondition(o *harness.Operand, conditionType string, texts ...string) operatorv1.OperatorCondition {
	return o.AwaitStatus(conditionType+" tells of "+strings.Join(texts, ", "), func(s harness.Status) bool {
		c := s.Condition(conditionType)
		return c.Status == operatorv1.ConditionTrue && !slices.ContainsFunc(texts, func(text string) bool {
			return !regexp.MustCompile(regexp.QuoteMeta(text) + `(\D|$)`).MatchString(c.Message)
		})
	}).Condition(conditionType)
}

func awaitHealthy(o *harness.Operand) {
	o.AwaitStatus("all is well", func(s harness.Status) bool {
		return len(s.Degraded()) == 0 && s.Condition(api.StaticPodsAvailable).Status == operatorv1.ConditionTrue &&
			s.Condition(api.NodeInstallerProgressing).Status == operatorv1.ConditionFalse
	})
}

func awaitOnlyOperands(o *harness.Operand) {
	o.Eventually("only the operands' pods remain", func() bool {
		return !slices.ContainsFunc(o.Pods(), func(pod corev1.Pod) bool { return pod.Labels[api.LabelApp] != o.Name })
	})
}

func awaitServing(o *harness.Operand, revision int32, nodes ...*cluster.Node) {
	o.Eventually("revision "+api.FormatRevision(revision)+" serves", func() bool {
		return !slices.ContainsFunc(nodes, func(node *cluster.Node) bool {
			status, err := o.Ask(node)
			return err != nil || !status.Ready || status.Revision != revision
		})
	})
}

// wantBoots checks the revision of each process that has answered on the nodes.
func wantBoots(t *testing.T, prober *harness.Prober, nodes []*cluster.Node, want ...int32) {
	t.Helper()
	timeline := prober.Timeline()
	for _, node := range nodes {
		if got := timeline.Boots(node.Name); !slices.Equal(got, want) {
			t.Errorf("%s ran revisions %v, want %v\n%s", node.Name, got, want, timeline)
		}
	}
}

func wantMostDown(t *testing.T, prober *harness.Prober, want int) {
	t.Helper()
	if timeline := prober.Timeline(); timeline.MostDown() != want {
		t.Errorf("%d were down at once, want %d\n%s", timeline.MostDown(), want, timeline)
	}
}

func wantNeverDegraded(t *testing.T, o *harness.Operand) {
	t.Helper()
	for _, status := range o.History() {
		if degraded := status.Degraded(); len(degraded) > 0 {
			t.Fatalf("Degraded: %+v", degraded)
		}
	}
}
