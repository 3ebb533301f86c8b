package operand

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/keelson-project/keelson/api"
)

// The indexes keep the cost of a pass apart from the number of mirror pods and copies.
const byApp, byRevisionScope = "keelson.dev/app", "keelson.dev/revision-scope"

type caches struct {
	pods       corelisters.PodNamespaceLister
	configMaps corelisters.ConfigMapNamespaceLister
	secrets    corelisters.SecretNamespaceLister

	podIndex, configMapIndex cache.Indexer
}

func (o *Operand) cached() *caches {
	o.once.Do(func() {
		core := o.Informers.Core().V1()
		o.caches = caches{
			pods:       core.Pods().Lister().Pods(o.Namespace),
			configMaps: core.ConfigMaps().Lister().ConfigMaps(o.Namespace),
			secrets:    core.Secrets().Lister().Secrets(o.Namespace),
			podIndex: index(core.Pods().Informer(), byApp, func(pod metav1.Object) (string, bool) {
				app, labelled := pod.GetLabels()[api.LabelApp]
				return app, labelled
			}),
			configMapIndex: index(core.ConfigMaps().Informer(), byRevisionScope, func(cm metav1.Object) (string, bool) {
				scope, found := api.ScopeOfRevisionStatus(cm.GetName())
				return string(scope), found
			}),
		}
	})
	return &o.caches
}

func index(informer cache.SharedIndexInformer, name string, keyOf func(metav1.Object) (string, bool)) cache.Indexer {
	// It fails only where another operand in the namespace has added the same.
	_ = informer.GetIndexer().AddIndexers(cache.Indexers{name: func(object any) ([]string, error) {
		if key, indexed := keyOf(object.(metav1.Object)); indexed { // both kinds have metadata
			return []string{key}, nil
		}
		return nil, nil
	}})
	return informer.GetIndexer()
}

func lookUp[T metav1.Object](indexer cache.Indexer, name, key, namespace string) (found []T) {
	objects, _ := indexer.ByIndex(name, key) // the index exists
	for _, object := range objects {
		if object := object.(T); object.GetNamespace() == namespace {
			found = append(found, object)
		}
	}
	return found
}

// Pods lists the cached pods in the operand's namespace.
func (o *Operand) Pods() corelisters.PodNamespaceLister { return o.cached().pods }

// ConfigMaps lists the cached ConfigMaps in the operand's namespace.
func (o *Operand) ConfigMaps() corelisters.ConfigMapNamespaceLister { return o.cached().configMaps }

// Secrets lists the cached Secrets in the operand's namespace.
func (o *Operand) Secrets() corelisters.SecretNamespaceLister { return o.cached().secrets }

// PodsOf returns the operand's pods of one kind, by name.
func (o *Operand) PodsOf(app api.App) []*corev1.Pod {
	pods := lookUp[*corev1.Pod](o.cached().podIndex, byApp, string(app), o.Namespace)
	pods = slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return !o.Scope.Holds(app, pod.Labels) })
	slices.SortFunc(pods, func(a, b *corev1.Pod) int { return strings.Compare(a.Name, b.Name) })
	return pods
}

// RevisionStatuses returns the ConfigMaps that may stand for the operand's revisions, in no order.
func (o *Operand) RevisionStatuses() []*corev1.ConfigMap {
	return lookUp[*corev1.ConfigMap](o.cached().configMapIndex, byRevisionScope, string(o.Scope), o.Namespace)
}
