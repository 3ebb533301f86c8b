package simnode_test

import (
	"context"
	"log"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/test/cluster"
	"github.com/keelson-project/keelson/test/simnode"
)

func Example() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	c, err := cluster.Start(ctx, cluster.Options{})
	if err != nil {
		log.Print(err)
		return
	}
	kubelets := simnode.Start(ctx, c.Client)
	err = kubelets.Add(300, map[string]string{api.LabelControlPlane: ""})
	// An operator can now roll out to 300 nodes.
	log.Print(err, kubelets.Err(), c.Stop())
}
