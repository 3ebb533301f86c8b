package operand_test

import (
	"fmt"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/controllers/operand"
)

func ExampleOperand_NewNodePod() {
	o := &operand.Operand{Namespace: "kube-system", Scope: "haproxy", Image: "operator"}
	pod := o.NewNodePod(operand.NodePod{
		Name: o.Scope.PrunerPod(7, "a"), Node: "a", App: api.AppPruner,
		Mounts: []operand.HostMount{{Name: "resources", Path: api.ResourceDir}},
	})
	fmt.Println(pod.Name, pod.Labels, pod.Spec.HostNetwork)
	// Output: haproxy-revision-pruner-7-a map[app:pruner keelson.dev/scope:haproxy] true
}
