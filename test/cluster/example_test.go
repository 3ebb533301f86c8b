package cluster_test

import (
	"context"
	"fmt"

	"github.com/keelson-project/keelson/test/cluster"
)

// In a test, ForTest does the starting and stopping.
func Example() {
	ctx := context.Background()
	c, err := cluster.Start(ctx, cluster.Options{
		Nodes:  3,
		CRDs:   []cluster.CRD{cluster.KubeScheduler},
		Images: []cluster.Image{{Ref: "localhost/scheduler:1", Programs: []string{"kube-scheduler"}}},
	})
	if err != nil {
		fmt.Println(err)
		return
	}
	defer func() { fmt.Println(c.Stop()) }()

	fmt.Println(c.Node("n2").PowerOff(ctx))
	fmt.Println(c.Run(ctx, "kubectl", "get", "nodes"))
}
