// Package livecache watches a resource that the cluster may not serve.
package livecache

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/keelson-project/keelson/internal/notify"
	"github.com/keelson-project/keelson/status"
)

// retryDiscovery is the longest wait after a look that gave no answer.
const retryDiscovery = 5 * time.Second

// ErrAbsent means that the cluster says it does not serve the resource.
var ErrAbsent = errors.New("the resource is not served")

// Discovery is the part of client-go's discovery client that is needed here.
type Discovery interface {
	ServerResourcesForGroupVersion(groupVersion string) (*metav1.APIResourceList, error)
}

// A Cache holds the objects of one resource.
type Cache struct {
	Client                       dynamic.Interface
	Resource                     schema.GroupVersionResource
	Namespace                    string
	LabelSelector, FieldSelector string
	// Discovery, if set, is asked every Probe until the resource is served,
	// and again if it goes.
	Discovery Discovery
	Probe     time.Duration

	state atomic.Pointer[state]
}

type state struct {
	informer cache.SharedIndexInformer
	err      error
}

// Run fills the Cache until the context ends, and calls changed at each change.
func (c *Cache) Run(ctx context.Context, changed func()) {
	for ctx.Err() == nil {
		err := c.served()
		if err == nil {
			err = c.inform(ctx, changed)
		}
		delay := c.Probe
		if ctx.Err() == nil && !errors.Is(err, ErrAbsent) {
			klog.FromContext(ctx).Error(err, "Cannot tell whether a resource is served", "resource", c.Resource)
			err, delay = fmt.Errorf("%w: %w", status.ErrNotReady, err), min(delay, retryDiscovery)
		}
		c.state.Store(&state{err: err})
		select {
		case <-time.After(delay):
		case <-ctx.Done():
		}
	}
}

func (c *Cache) served() error {
	if c.Discovery == nil {
		return nil
	}
	list, err := c.Discovery.ServerResourcesForGroupVersion(c.Resource.GroupVersion().String())
	if err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	if err != nil || !slices.ContainsFunc(list.APIResources, func(r metav1.APIResource) bool { return r.Name == c.Resource.Resource }) {
		return ErrAbsent
	}
	return nil
}

// inform returns why the informer stopped.
func (c *Cache) inform(ctx context.Context, changed func()) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	informer := dynamicinformer.NewFilteredDynamicInformer(c.Client, c.Resource, c.Namespace, 0, nil, func(options *metav1.ListOptions) {
		options.LabelSelector, options.FieldSelector = c.LabelSelector, c.FieldSelector
	}).Informer()
	onError := func(ctx context.Context, reflector *cache.Reflector, err error) {
		if c.Discovery != nil && apierrors.IsNotFound(err) {
			stop(ErrAbsent)
			return
		}
		cache.DefaultWatchErrorHandler(ctx, reflector, err)
	}
	if err := errors.Join(informer.SetWatchErrorHandlerWithContext(onError), notify.OnInformer(ctx, informer, changed)); err != nil {
		return err
	}
	c.state.Store(&state{informer: informer})
	informer.RunWithContext(ctx)
	return context.Cause(ctx)
}

// List returns the cached objects, which must not be changed. Until it
// can, it fails with ErrAbsent or status.ErrNotReady.
func (c *Cache) List() ([]*unstructured.Unstructured, error) {
	current := c.state.Load()
	if current != nil && current.err != nil {
		return nil, current.err
	}
	if current == nil || !current.informer.HasSynced() {
		return nil, status.ErrNotReady
	}
	var objects []*unstructured.Unstructured
	for _, item := range current.informer.GetStore().List() {
		if object, ok := item.(*unstructured.Unstructured); ok {
			objects = append(objects, object)
		}
	}
	return objects, nil
}

// Named returns the object of a name, or nil.
func Named(objects []*unstructured.Unstructured, name string) *unstructured.Unstructured {
	for _, object := range objects {
		if object.GetName() == name {
			return object
		}
	}
	return nil
}
