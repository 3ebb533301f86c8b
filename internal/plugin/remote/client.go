// Package remote is the kubectl plugin's access to the API. It uses no
// discovery, and leaves out what is optional if the user may not read it.
package remote

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	clientcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/keelson-project/keelson/api/v1alpha1"
)

// concurrentReads bounds the requests of one step.
const concurrentReads = 16

// A Client reads and steers static pods.
type Client struct {
	Core clientcorev1.CoreV1Interface
	Sets dynamic.ResourceInterface
	// Namespace is the context's. If Confined, the user named it, and no other is looked at.
	Namespace string
	Confined  bool
}

// New makes no request.
func New(kubeconfig clientcmd.ClientConfig) (*Client, error) {
	namespace, confined, err := kubeconfig.Namespace()
	if err != nil {
		return nil, err
	}
	config, err := kubeconfig.ClientConfig()
	if err != nil {
		return nil, err
	}
	config.QPS = -1
	config.ContentType = runtime.ContentTypeProtobuf
	connection, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	core, err := clientcorev1.NewForConfigAndClient(config, connection)
	if err != nil {
		return nil, err
	}
	custom, err := dynamic.NewForConfigAndClient(config, connection)
	if err != nil {
		return nil, err
	}
	return &Client{Core: core, Sets: custom.Resource(v1alpha1.Resource), Namespace: namespace, Confined: confined}, nil
}

// unavailable reports whether an object is absent, or not for this user to see.
func unavailable(err error) bool { return apierrors.IsNotFound(err) || apierrors.IsForbidden(err) }

// set returns nil for one that is unavailable.
func (c *Client) set(ctx context.Context, name string) (*v1alpha1.StaticPodSet, error) {
	object, err := c.Sets.Get(ctx, name, metav1.GetOptions{})
	if unavailable(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	set := &v1alpha1.StaticPodSet{}
	return set, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, set)
}

// AllSets returns none if the cluster has no such kind, or the user may not list it.
func (c *Client) AllSets(ctx context.Context) ([]v1alpha1.StaticPodSet, error) {
	objects, err := c.Sets.List(ctx, metav1.ListOptions{})
	if unavailable(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var list v1alpha1.StaticPodSetList
	err = runtime.DefaultUnstructuredConverter.FromUnstructured(objects.UnstructuredContent(), &list)
	return list.Items, err
}
