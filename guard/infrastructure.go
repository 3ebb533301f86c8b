package guard

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	configclient "github.com/openshift/client-go/config/clientset/versioned"
	configinformers "github.com/openshift/client-go/config/informers/externalversions"
	configv1informers "github.com/openshift/client-go/config/informers/externalversions/config/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
)

// NewIsSingleNodePlatformFn returns a function that tells whether OpenShift's
// Infrastructure describes a control plane of one node. Its answer is not valid
// until the informer has synced.
//
// It does not itself ask the factory for the informer; WatchInfrastructure does,
// and the Builder calls that. A cluster without the API then counts as having
// several nodes, which is safe: a budget over one guard holds up no drain.
func NewIsSingleNodePlatformFn(infrastructures configv1informers.InfrastructureInformer) func() (singleNode, valid bool, err error) {
	return func() (singleNode, valid bool, err error) {
		informer := infrastructures.Informer()
		if !informer.HasSynced() {
			return false, false, nil
		}
		infrastructure, err := infrastructures.Lister().Get("cluster")
		if optional, ok := informer.(*optionalInformer); ok && err != nil && optional.absent.Load() {
			return false, true, nil
		}
		if err != nil {
			return false, true, err
		}
		topology := infrastructure.Status.ControlPlaneTopology
		if topology == "" {
			return false, true, errors.New(`infrastructure "cluster" has no status.controlPlaneTopology`)
		}
		return topology == configv1.SingleReplicaTopologyMode, true, nil
	}
}

// WatchInfrastructure gives the factory an Infrastructure informer that syncs,
// empty, on a cluster without that API, and then asks no more. Call it before
// the factory starts. An informer that the factory has already is kept.
func WatchInfrastructure(factory configinformers.SharedInformerFactory) {
	factory.InformerFor(&configv1.Infrastructure{}, newOptionalInformer)
}

type optionalInformer struct {
	cache.SharedIndexInformer
	client configclient.Interface
	absent atomic.Bool
}

func newOptionalInformer(client configclient.Interface, resync time.Duration) cache.SharedIndexInformer {
	o := &optionalInformer{client: client}
	source := cache.ToListWatcherWithWatchListSemantics(&cache.ListWatch{ListWithContextFunc: o.list, WatchFuncWithContext: o.watch}, client)
	o.SharedIndexInformer = cache.NewSharedIndexInformer(source, &configv1.Infrastructure{}, resync,
		cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc})
	return o
}

func (o *optionalInformer) list(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	list, err := o.client.ConfigV1().Infrastructures().List(ctx, options)
	// Nobody grants rights to an API that is not there, so absence may read as Forbidden.
	if (apierrors.IsNotFound(err) || apierrors.IsForbidden(err)) && len(o.GetStore().ListKeys()) == 0 && o.undiscovered() {
		o.absent.Store(true)
		return &configv1.InfrastructureList{}, nil
	}
	return list, err
}

// watch stays silent where the API is absent, so that an idle operator makes no request.
func (o *optionalInformer) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	if o.absent.Load() {
		return watch.NewProxyWatcher(make(chan watch.Event)), nil
	}
	return o.client.ConfigV1().Infrastructures().Watch(ctx, options)
}

func (o *optionalInformer) undiscovered() bool {
	served, err := o.client.Discovery().ServerResourcesForGroupVersion(configv1.GroupVersion.String())
	if err != nil {
		return apierrors.IsNotFound(err)
	}
	return !slices.ContainsFunc(served.APIResources, func(r metav1.APIResource) bool { return r.Name == "infrastructures" })
}
