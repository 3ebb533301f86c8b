package revision

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/controllers/operand"
	"github.com/keelson-project/keelson/internal/content"
)

// errIncomplete marks content that is not all there, as against a read that failed.
var errIncomplete = errors.New("incomplete")

type incomplete struct{ error }

func (incomplete) Is(target error) bool { return target == errIncomplete }

func incompletef(format string, args ...any) error { return incomplete{fmt.Errorf(format, args...)} }

// An item is an input, or a revision's copy of one.
type item struct {
	content.Object
	meta       *metav1.ObjectMeta
	secretType corev1.SecretType
	digest     string
}

// A reader gets objects from the cache or from the API.
type reader struct {
	configMap func(name string) (*corev1.ConfigMap, error)
	secret    func(name string) (*corev1.Secret, error)
}

func cached(o *operand.Operand) reader {
	return reader{configMap: o.ConfigMaps().Get, secret: o.Secrets().Get}
}

func live(ctx context.Context, o *operand.Operand) reader {
	return reader{
		configMap: func(name string) (*corev1.ConfigMap, error) {
			return o.Kube.CoreV1().ConfigMaps(o.Namespace).Get(ctx, name, metav1.GetOptions{})
		},
		secret: func(name string) (*corev1.Secret, error) {
			return o.Kube.CoreV1().Secrets(o.Namespace).Get(ctx, name, metav1.GetOptions{})
		},
	}
}

// get reads the object called stored as the input called name.
func (r reader) get(kind content.Kind, name, stored string) (item, error) {
	if kind == content.ConfigMaps {
		cm, err := r.configMap(stored)
		if err != nil {
			return item{}, err
		}
		return item{Object: content.FromConfigMap(name, cm), meta: &cm.ObjectMeta}, nil
	}
	secret, err := r.secret(stored)
	if err != nil {
		return item{}, err
	}
	return item{Object: content.FromSecret(name, secret), meta: &secret.ObjectMeta, secretType: secret.Type}, nil
}

// all reads every input under the name that stored gives it, and names each that is lacking.
func (r reader) all(inputs api.Inputs, stored func(name string) string) ([]item, error) {
	var items []item
	var lacking []error
	for kind, resource := range each(inputs) {
		found, err := r.get(kind, resource.Name, stored(resource.Name))
		switch {
		case apierrors.IsNotFound(err):
			if !resource.Optional {
				lacking = append(lacking, incompletef("%s/%s is missing", kind, stored(resource.Name)))
			}
		case err != nil:
			return nil, err
		case found.secretType == corev1.SecretTypeServiceAccountToken && len(found.Binary[corev1.ServiceAccountTokenKey]) == 0:
			lacking = append(lacking, incompletef("%s has no token yet", found))
		default:
			items = append(items, found)
		}
	}
	return items, errors.Join(lacking...)
}

func each(inputs api.Inputs) func(yield func(content.Kind, api.Resource) bool) {
	return func(yield func(content.Kind, api.Resource) bool) {
		for _, resource := range inputs.ConfigMaps {
			if !yield(content.ConfigMaps, resource) {
				return
			}
		}
		for _, resource := range inputs.Secrets {
			if !yield(content.Secrets, resource) {
				return
			}
		}
	}
}

// Missing returns an error that names each required input which the cache lacks, or nil.
func Missing(o *operand.Operand, inputs api.Inputs) error {
	_, err := sources(o, inputs)
	return err
}

// sources reads the inputs themselves.
func sources(o *operand.Operand, inputs api.Inputs) ([]item, error) {
	return reader{configMap: o.Find().ConfigMap, secret: o.Find().Secret}.all(inputs, func(name string) string { return name })
}
