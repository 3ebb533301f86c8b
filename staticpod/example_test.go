package staticpod_test

import (
	"context"
	"errors"
	"log"

	"github.com/openshift/library-go/pkg/operator/v1helpers"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/clock"

	"github.com/keelson-project/keelson/revision"
	"github.com/keelson-project/keelson/staticpod"
)

// An operator makes these from its rest.Config; see examples/scheduler.
var (
	kube     kubernetes.Interface
	operator v1helpers.StaticPodOperatorClient
)

func Example() {
	ctx := context.Background()
	namespaces := v1helpers.NewKubeInformersForNamespaces(kube, "etcd")
	cluster := informers.NewSharedInformerFactory(kube, 0)

	controllers, err := staticpod.NewBuilder(operator, kube, namespaces, cluster, nil, clock.RealClock{}).
		WithRevisionedResources("etcd", "etcd",
			[]revision.RevisionResource{{Name: "etcd-pod"}, {Name: "config"}},
			[]revision.RevisionResource{{Name: "peer-certs"}}).
		WithInstaller([]string{"etcd-operator", "installer"}).
		WithPruning([]string{"etcd-operator", "prune"}, "etcd-pod").
		ToControllers()
	if err != nil {
		log.Fatal(err)
	}
	namespaces.Start(ctx.Done())
	cluster.Start(ctx.Done())
	controllers.Start(ctx)
}

func ExampleBuilder_withSwapCheck() {
	var builder staticpod.Builder
	var leader func(context.Context) string

	builder.WithSwapCheck(func(ctx context.Context, node string, _ int32) error {
		if leader(ctx) == node {
			return errors.New("it is handing over leadership")
		}
		return nil
	})
}
