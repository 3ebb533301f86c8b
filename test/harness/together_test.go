package harness_test

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/test/harness"
)

func TestACaseGetsItsNodeInOrderWhateverTheLastOneDid(t *testing.T) {
	harness.RunTogether(t, harness.Options{Nodes: 1}, harness.Case{Nodes: 1, Test: harmsItsNode}, harness.Case{Nodes: 1, Test: findsItRepaired})
}

func harmsItsNode(t *testing.T, env *harness.Env) {
	node := env.Nodes[0]
	env.Deploy(t, harness.Spec{})
	for _, args := range [][]string{{"cordon", node.Name}, {"label", "node", node.Name, api.LabelMaster + "-"}} {
		_, err := env.Run(t.Context(), "kubectl", args...)
		must.Succeed(t, err)
	}
	must.Succeed(t, node.PowerOff(t.Context()))
}

func findsItRepaired(t *testing.T, env *harness.Env) {
	node := env.Nodes[0]
	live, err := env.Client.CoreV1().Nodes().Get(t.Context(), node.Name, metav1.GetOptions{})
	must.Succeed(t, err)
	if !node.Powered() || live.Spec.Unschedulable || !metav1.HasLabel(live.ObjectMeta, api.LabelMaster) {
		t.Errorf("the node is powered: %t, and has %+v and the labels %v", node.Powered(), live.Spec, live.Labels)
	}
}
