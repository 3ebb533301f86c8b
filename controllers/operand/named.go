package operand

import corev1 "k8s.io/api/core/v1"

// Named finds, in a cache, the objects that an operand reads but does not make:
// its inputs, its intent and its mirror pods. Each method fails only with NotFound.
type Named interface {
	ConfigMap(name string) (*corev1.ConfigMap, error)
	Secret(name string) (*corev1.Secret, error)
	Pod(name string) (*corev1.Pod, error)
}

// Find returns the operand's Outside, or else its Informers.
func (o *Operand) Find() Named {
	if o.Outside != nil {
		return o.Outside
	}
	return informed{o}
}

type informed struct{ *Operand }

func (o informed) ConfigMap(name string) (*corev1.ConfigMap, error) { return o.ConfigMaps().Get(name) }
func (o informed) Secret(name string) (*corev1.Secret, error)       { return o.Secrets().Get(name) }
func (o informed) Pod(name string) (*corev1.Pod, error)             { return o.Pods().Get(name) }
