package controllers_test

import (
	"context"

	"github.com/keelson-project/keelson/controllers"
	"github.com/keelson-project/keelson/controllers/operand"
	"github.com/keelson-project/keelson/revision"
)

// The Builder makes this.
var etcd *operand.Operand

// This is what the Builder's WithPruning comes to.
func ExampleNewPruning() {
	ctx := context.Background()
	pruning := controllers.NewPruning(etcd, revision.NewCatalog(etcd), controllers.Pruning{
		Command: []string{"etcd-operator", "prune"}, Prefix: etcd.PodConfigMap(),
	})
	etcd.Informers.Start(ctx.Done())
	pruning.Run(ctx, 1)
}
