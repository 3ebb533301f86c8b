package clusteroperator_test

import (
	"context"
	"fmt"
	"log"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/keelson-project/keelson/status"
	"github.com/keelson-project/keelson/status/clusteroperator"
)

// One Monitor shows the Board on one ClusterOperator, and a labelled CSV on another.
func ExampleMonitor() {
	ctx := context.Background()
	config, err := rest.InClusterConfig()
	if err != nil {
		log.Fatal(err)
	}
	monitor := clusteroperator.NewMonitor(clusteroperator.Options{
		Client: dynamic.NewForConfigOrDie(config), Discovery: discovery.NewDiscoveryClientForConfigOrDie(config),
		Name: "catalog", Related: []configv1.ObjectReference{{Resource: "namespaces", Name: "catalog"}},
		Others: []string{"catalog-server"},
	})
	go clusteroperator.CSVs{Namespace: "catalog"}.Follow(ctx, monitor)

	var board status.Board
	board.Declare(status.Source{Name: "Catalog"}).Report(status.Result{})
	publisher := &status.Publisher{Board: &board, Others: []status.Destination{monitor}}
	log.Print(publisher.Run(ctx))
}

// lastWord stands in for a Monitor, and keeps the latest Mutator.
type lastWord struct{ clusteroperator.Mutator }

func (l *lastWord) Send(_, _ string, mutator clusteroperator.Mutator) { l.Mutator = mutator }

func ExampleOutcomes() {
	syncs := make(chan error, 3)
	for range cap(syncs) {
		syncs <- nil
	}
	close(syncs)
	var sent lastWord
	clusteroperator.Outcomes{Name: "catalog", WarmUp: 3, Versions: []status.Version{{Name: "operator", Version: "4.20"}}}.
		Follow(context.Background(), &sent, syncs)

	builder := clusteroperator.NewBuilder(configv1.ClusterOperatorStatus{}, time.Now()).WithWaiting()
	sent.Mutator(builder)
	for _, condition := range builder.Status().Conditions {
		fmt.Println(condition.Type, condition.Status)
	}
	fmt.Println(builder.Status().Versions)
	// Output:
	// Available True
	// Progressing False
	// Degraded False
	// [{operator 4.20}]
}
