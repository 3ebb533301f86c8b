package certs

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/content"
)

// concurrentReads fits an API server's few dozen certificates into a permit's
// lifetime, also on a slow link.
const concurrentReads = 8

// Fetch reads the objects from the live API, one request each, and leaves out
// an optional one that is absent. Call it while holding the lock, with a deadline.
func Fetch(ctx context.Context, client corev1client.CoreV1Interface, namespace string, inputs api.Inputs) ([]content.Object, error) {
	configMaps, err := fetch(ctx, client.ConfigMaps(namespace).Get, content.FromConfigMap, inputs.ConfigMaps)
	if err != nil {
		return nil, err
	}
	secrets, err := fetch(ctx, client.Secrets(namespace).Get, content.FromSecret, inputs.Secrets)
	if err != nil {
		return nil, err
	}
	return append(configMaps, secrets...), nil
}

func fetch[T metav1.Object](
	ctx context.Context,
	get func(context.Context, string, metav1.GetOptions) (T, error),
	convert func(string, T) content.Object,
	resources []api.Resource,
) ([]content.Object, error) {
	found := make([]content.Object, len(resources))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrentReads)
	for i, resource := range resources {
		group.Go(func() error {
			live, err := get(ctx, resource.Name, metav1.GetOptions{})
			if err == nil {
				found[i] = convert(resource.Name, live)
			} else if !resource.Optional || !apierrors.IsNotFound(err) {
				return fmt.Errorf("reading %s: %w", resource.Name, err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(found, func(object content.Object) bool { return object.Name == "" }), nil
}
