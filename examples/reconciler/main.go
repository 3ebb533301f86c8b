// Command reconciler is a controller-runtime operator that reports through
// Keelson's status package, and uses nothing else of Keelson.
//
// It runs a Deployment for one Site (see crd.yaml), once a Secret of the Site's name exists.
package main

import (
	"context"
	"flag"
	"log"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/keelson-project/keelson/status"
	"github.com/keelson-project/keelson/status/customresource"
	"github.com/keelson-project/keelson/status/workload"
)

const (
	fieldManager = "site-operator"
	version      = "1.0.0"
)

func main() {
	var site types.NamespacedName
	flag.StringVar(&site.Namespace, "namespace", "default", "the Site's namespace")
	flag.StringVar(&site.Name, "name", "site", "the Site's name")
	flag.Parse()
	ctrl.SetLogger(klog.Background())
	if err := run(ctrl.SetupSignalHandler(), ctrl.GetConfigOrDie(), site); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, config *rest.Config, site types.NamespacedName) error {
	mgr, err := ctrl.NewManager(config, ctrl.Options{
		Cache:   cache.Options{DefaultNamespaces: map[string]cache.Config{site.Namespace: {}}},
		Client:  client.Options{Cache: &client.CacheOptions{Unstructured: true}},
		Metrics: server.Options{BindAddress: "0"},
	})
	if err != nil {
		return err
	}
	factory := informers.NewSharedInformerFactoryWithOptions(kubernetes.NewForConfigOrDie(config), 0, informers.WithNamespace(site.Namespace))
	deployments := factory.Apps().V1().Deployments()

	// A bad spec explains more than the pods that follow from it, so it ranks higher.
	var board status.Board
	r := &reconciler{
		client:    mgr.GetClient(),
		config:    board.Declare(status.Source{Name: "Config", Rank: 2, Progressing: "ConfigProgressing"}),
		workloads: board.Declare(workload.Source(1)),
		tracker:   &workload.Tracker{Listers: workload.Listers{Deployments: deployments.Lister()}},
	}
	factory.Start(ctx.Done())
	factory.WaitForCacheSync(ctx.Done())

	publisher := &status.Publisher{Board: &board, Resource: customresource.New(customresource.Options{
		Client: dynamic.NewForConfigOrDie(config), Resource: sites, Namespace: site.Namespace, Name: site.Name,
		FieldManager: fieldManager, OperatorVersion: version,
	})}
	if err := mgr.Add(manager.RunnableFunc(publisher.Run)); err != nil {
		return err
	}

	// The Site, its Secret and its Deployment share one name.
	toSite := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, object client.Object) []ctrl.Request {
		if object.GetName() != site.Name {
			return nil
		}
		return []ctrl.Request{{NamespacedName: site}}
	})
	if err := ctrl.NewControllerManagedBy(mgr).Named("site").
		Watches(newSite(), toSite).
		Watches(&corev1.Secret{}, toSite).
		WatchesRawSource(&source.Informer{Informer: deployments.Informer(), Handler: toSite}).
		Complete(r); err != nil {
		return err
	}
	return mgr.Start(ctx)
}
