package certsyncpod

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/internal/discreet"
)

// recheckPeriod is how often the disk is compared with the cache, at no cost to the API.
const recheckPeriod = time.Minute

// A certificate is one object to keep on disk.
type certificate struct {
	api.Resource
	source *source
}

func (c certificate) String() string {
	return content.Object{Kind: c.source.kind, Name: c.Name}.String()
}

// A source is the watch on one kind. Its cache only tells when to look:
// what is written always comes from a live read.
type source struct {
	kind      content.Kind
	resources []api.Resource
	informer  cache.SharedIndexInformer
}

type watchable[List runtime.Object] interface {
	List(context.Context, metav1.ListOptions) (List, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}

func newInformer[List runtime.Object](client watchable[List], example runtime.Object) cache.SharedIndexInformer {
	return cache.NewSharedIndexInformer(&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return client.List(discreet.Context(ctx), options)
		},
		WatchFuncWithContext: client.Watch,
	}, example, recheckPeriod, nil)
}

// watch passes on each certificate that may have changed, until ctx ends.
func (s *source) watch(ctx context.Context, changed func(certificate)) error {
	if len(s.resources) == 0 {
		return nil
	}
	notify := func(object any) {
		name, _ := cache.DeletionHandlingObjectToName(object)
		if resource, ok := s.resource(name.Name); ok {
			changed(certificate{Resource: resource, source: s})
		}
	}
	if err := s.informer.SetTransform(s.trim); err != nil {
		return err
	}
	if _, err := s.informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: notify, DeleteFunc: notify, UpdateFunc: func(_, object any) { notify(object) },
	}); err != nil {
		return err
	}
	go s.informer.RunWithContext(ctx)
	go func() {
		// No event tells of an object that went while nobody watched.
		if cache.WaitForCacheSync(ctx.Done(), s.informer.HasSynced) {
			for _, resource := range s.resources {
				notify(&metav1.ObjectMeta{Name: resource.Name})
			}
		}
	}()
	return nil
}

// resource is optional only if every entry of that name is.
func (s *source) resource(name string) (resource api.Resource, listed bool) {
	required := slices.Contains(s.resources, api.Resource{Name: name})
	resource = api.Resource{Name: name, Optional: !required}
	return resource, slices.Contains(s.resources, resource)
}

// trim keeps every revision's copies, which share the namespace, out of memory.
func (s *source) trim(object any) (any, error) {
	if meta, ok := object.(metav1.Object); ok {
		if _, listed := s.resource(meta.GetName()); !listed {
			return &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{
				Namespace: meta.GetNamespace(), Name: meta.GetName(), ResourceVersion: meta.GetResourceVersion(),
			}}, nil
		}
	}
	return object, nil
}

func (c certificate) cached(namespace string) (object content.Object, found bool) {
	cached, _, _ := c.source.informer.GetStore().GetByKey(cache.NewObjectName(namespace, c.Name).String())
	switch cached := cached.(type) {
	case *corev1.ConfigMap:
		return content.FromConfigMap(c.Name, cached), true
	case *corev1.Secret:
		return content.FromSecret(c.Name, cached), true
	}
	return content.Object{}, false
}

// inputs asks for the certificate as optional, so that its absence is an answer and not an error.
func (c certificate) inputs() api.Inputs {
	one := []api.Resource{{Name: c.Name, Optional: true}}
	if c.source.kind == content.Secrets {
		return api.Inputs{Secrets: one}
	}
	return api.Inputs{ConfigMaps: one}
}
