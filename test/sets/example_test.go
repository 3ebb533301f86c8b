package sets_test

import (
	"testing"

	"github.com/keelson-project/keelson/test/cluster"
	"github.com/keelson-project/keelson/test/operand"
	"github.com/keelson-project/keelson/test/sets"
)

func Example() {
	_ = func(t *testing.T) {
		rig := sets.Start(t, cluster.Options{Nodes: 3})
		rig.RunOperator(t, "keelson")

		set := sets.OperandSet("web", 8000)
		rig.Configure(t, set, operand.Config{Value: "first"})
		rig.ApplySet(t, set)
		rig.AwaitRevision(t, "web", 1)
		t.Log(rig.Kubectl(t, "staticpod", "status", "web", "--namespace=kube-system"))
	}
}
