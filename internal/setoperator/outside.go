package setoperator

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/api/v1alpha1"
	"github.com/keelson-project/keelson/controllers/operand"
	"github.com/keelson-project/keelson/internal/notify"
)

// outside watches, each by its name, the objects that do not carry a set's
// label. So the other pods and Secrets in the namespace never reach the operator.
type outside struct {
	operand *operand.Operand
	changed *notify.Signal
	// adopts says that a mirror pod may be of someone else's manifest.
	adopts bool

	mutex sync.Mutex
	// watch starts a watch that ends with the set's controllers.
	watch   func(key objectKey, example runtime.Object, transform cache.TransformFunc)
	watches map[objectKey]single
	pod     *corev1.ConfigMap
}

type objectKey struct {
	resource corev1.ResourceName
	name     string
}

type single struct {
	informer cache.SharedInformer
	stop     context.CancelFunc
}

func (s *outside) start(ctx context.Context, withInputs bool) {
	o := s.operand
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.watches = map[objectKey]single{}
	s.watch = func(key objectKey, example runtime.Object, transform cache.TransformFunc) {
		if _, watched := s.watches[key]; watched {
			return
		}
		ctx, stop := context.WithCancel(ctx)
		informer := cache.NewSharedInformer(cache.NewListWatchFromClient(
			o.Kube.CoreV1().RESTClient(), string(key.resource), o.Namespace, fields.OneTermEqualSelector(metav1.ObjectNameField, key.name)), example, 0)
		// Neither call can fail before the informer has started.
		_, _ = informer.SetTransform(transform), notify.OnInformer(ctx, informer, s.changed.Notify)
		go informer.RunWithContext(ctx)
		s.watches[key] = single{informer, stop}
	}
	s.watch(objectKey{corev1.ResourceConfigMaps, api.IntentConfigMap(o.Pod)}, &corev1.ConfigMap{}, slim)
	if !withInputs {
		return
	}
	for _, input := range o.Inputs.ConfigMaps[1:] {
		s.watch(objectKey{corev1.ResourceConfigMaps, input.Name}, &corev1.ConfigMap{}, asInput)
	}
	for _, input := range o.Inputs.Secrets {
		s.watch(objectKey{corev1.ResourceSecrets, input.Name}, &corev1.Secret{}, asInput)
	}
}

// asInput makes a ConfigMap literal unless it asks for tokens. It drops other
// labels and annotations, by which a deployment tool would take a copy for its own.
func asInput(object any) (any, error) {
	input, ok := object.(metav1.Object)
	if !ok {
		return object, nil
	}
	var annotations map[string]string
	if _, isConfigMap := object.(*corev1.ConfigMap); isConfigMap {
		annotations = map[string]string{api.AnnotationLiteral: "true"}
		if input.GetAnnotations()[api.AnnotationTokens] == "true" {
			annotations = map[string]string{api.AnnotationTokens: "true"}
		}
	}
	input.SetLabels(nil)
	input.SetAnnotations(annotations)
	return slim(object)
}

func (s *outside) setPod(pod *corev1.ConfigMap) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.pod = pod
}

// follow watches the mirror pods on these nodes, and no others.
func (s *outside) follow(nodes []v1alpha1.NodeStatus) {
	if !s.adopts {
		return
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	wanted := map[objectKey]bool{}
	for _, node := range nodes {
		key := objectKey{corev1.ResourcePods, api.MirrorPod(s.operand.Pod, node.Name)}
		wanted[key] = true
		s.watch(key, &corev1.Pod{}, slim)
	}
	for key, watch := range s.watches {
		if key.resource == corev1.ResourcePods && !wanted[key] {
			watch.stop()
			delete(s.watches, key)
		}
	}
}

// filled reports whether an object that is not found is really absent.
func (s *outside) filled() bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, watch := range s.watches {
		if !watch.informer.HasSynced() {
			return false
		}
	}
	return s.operand.Informers.Core().V1().Pods().Informer().HasSynced()
}

func (s *outside) ConfigMap(name string) (*corev1.ConfigMap, error) {
	s.mutex.Lock()
	pod := s.pod
	s.mutex.Unlock()
	if pod != nil && pod.Name == name {
		return pod, nil
	}
	return find[*corev1.ConfigMap](s, objectKey{corev1.ResourceConfigMaps, name})
}

func (s *outside) Secret(name string) (*corev1.Secret, error) {
	return find[*corev1.Secret](s, objectKey{corev1.ResourceSecrets, name})
}

func (s *outside) Pod(name string) (*corev1.Pod, error) {
	if !s.adopts {
		return s.operand.Pods().Get(name)
	}
	return find[*corev1.Pod](s, objectKey{corev1.ResourcePods, name})
}

func find[T runtime.Object](s *outside, key objectKey) (found T, err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if watch, watched := s.watches[key]; watched {
		if objects := watch.informer.GetStore().List(); len(objects) > 0 {
			return objects[0].(T), nil // the key's resource is T's
		}
	}
	return found, apierrors.NewNotFound(corev1.Resource(string(key.resource)), key.name)
}
