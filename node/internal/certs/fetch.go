package certs

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/content"
)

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
	var objects []content.Object
	for _, resource := range resources {
		live, err := get(ctx, resource.Name, metav1.GetOptions{})
		if resource.Optional && apierrors.IsNotFound(err) {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", resource.Name, err)
		}
		objects = append(objects, convert(resource.Name, live))
	}
	return objects, nil
}
