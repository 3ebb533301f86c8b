package setoperator

import (
	"bytes"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-project/keelson/api"
)

// A sharer has the cached copies of one input share the values that they have
// in common. Most of a revision is as in the one before, so that history costs
// only what has changed.
type sharer struct {
	mutex      sync.Mutex
	configMaps map[string]*corev1.ConfigMap
	secrets    map[string]*corev1.Secret
}

func newSharer() *sharer {
	return &sharer{configMaps: map[string]*corev1.ConfigMap{}, secrets: map[string]*corev1.Secret{}}
}

// transform is an informer's.
func (s *sharer) transform(object any) (any, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	switch next := object.(type) {
	case *corev1.ConfigMap:
		if last := exchange(s.configMaps, next); last != nil && last != next {
			share(next.Data, last.Data, func(a, b string) bool { return a == b })
			share(next.BinaryData, last.BinaryData, bytes.Equal)
		}
	case *corev1.Secret:
		if last := exchange(s.secrets, next); last != nil && last != next {
			share(next.Data, last.Data, bytes.Equal)
		}
	}
	return slim(object)
}

// exchange remembers a copy, and returns the one that was last seen of the same input.
func exchange[T metav1.Object](seen map[string]T, next T) (last T) {
	if input, isCopy := strings.CutSuffix(next.GetName(), "-"+next.GetLabels()[api.LabelRevisionOf]); isCopy {
		last, seen[input] = seen[input], next
	}
	return last
}

func share[V any](next, last map[string]V, equal func(a, b V) bool) {
	for key, value := range last {
		if own, has := next[key]; has && equal(own, value) {
			next[key] = value
		}
	}
}
