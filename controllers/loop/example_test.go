package loop_test

import (
	"context"

	"k8s.io/client-go/tools/cache"

	"github.com/keelson-project/keelson/controllers/loop"
	"github.com/keelson-project/keelson/controllers/operand"
	"github.com/keelson-project/keelson/status"
)

// The Builder makes this.
var o *operand.Operand

// A controller wakes on its informers, and whatever it returns becomes its conditions.
func Example() {
	controller := loop.New(o, loop.Config{
		Source:    status.Source{Name: "Mirrors", Progressing: "MirrorsProgressing"},
		Informers: []cache.SharedInformer{o.Informers.Core().V1().Pods().Informer()},
		Sync: func(_ context.Context, state operand.State) (result status.Result) {
			for _, node := range state.Status.NodeStatuses {
				if o.Mirror(node.NodeName) == nil {
					result = result.Merge(status.Progress("%s has no pod yet", node.NodeName))
				}
			}
			return result
		},
	})
	controller.Run(context.Background(), 1)
}
