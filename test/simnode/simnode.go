// Package simnode simulates kubelets on a real API server, for sizes that one
// machine cannot run.
//
// A simulated node has a Node, a Lease and mirror pods, and no disk or
// processes. Its installers trade reports for permits as real ones do. Every
// pod starts at once and stays healthy, so what is left to measure is the
// operator and the API server.
package simnode

import (
	"context"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"

	"github.com/keelson-project/keelson/api"
)

// Kubelets are all the simulated nodes of a cluster.
type Kubelets struct {
	client kubernetes.Interface
	tasks  *errgroup.Group
	// ctx ends every task.
	ctx context.Context

	mu sync.Mutex
	// addresses holds each node's IP by its name.
	addresses map[string]string
	// running holds the latest version of each pod that has been started.
	running map[types.UID]chan *corev1.Pod
	// installed holds what would be on the disks, by the mirror pod's name.
	installed map[types.NamespacedName]*corev1.Pod
}

// Start returns Kubelets with no nodes yet. They run until the context ends or
// a request fails. The client needs every right, and no rate limit.
func Start(ctx context.Context, client kubernetes.Interface) *Kubelets {
	k := &Kubelets{
		client: client, addresses: map[string]string{},
		running: map[types.UID]chan *corev1.Pod{}, installed: map[types.NamespacedName]*corev1.Pod{},
	}
	k.tasks, k.ctx = errgroup.WithContext(ctx)
	pods := coreinformers.NewFilteredPodInformer(client, metav1.NamespaceAll, 0, nil, func(options *metav1.ListOptions) {
		options.LabelSelector = fmt.Sprintf("%s in (%s, %s)", api.LabelApp, api.AppInstaller, api.AppPruner)
	})
	// This cannot fail before the informer has started.
	_, _ = pods.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: k.observe, UpdateFunc: func(_, pod any) { k.observe(pod) }, DeleteFunc: k.forget,
	})
	k.spawn(func() error { pods.RunWithContext(k.ctx); return nil })
	return k
}

// Err returns why the kubelets have stopped, or nil while they run.
func (k *Kubelets) Err() error { return context.Cause(k.ctx) }

func (k *Kubelets) spawn(task func() error) {
	k.tasks.Go(func() error {
		// The operator may delete a pod at any moment.
		if err := task(); !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
			return err
		}
		return nil
	})
}

func (k *Kubelets) observe(object any) {
	pod := object.(*corev1.Pod) // the informer holds nothing else
	k.mu.Lock()
	defer k.mu.Unlock()
	switch updates, started := k.running[pod.UID]; {
	case k.addresses[pod.Spec.NodeName] == "":
	case pod.DeletionTimestamp != nil:
		k.spawn(func() error { return k.remove(pod) })
	case started:
		select {
		case <-updates:
		default:
		}
		updates <- pod
	default:
		updates = make(chan *corev1.Pod, 1)
		k.running[pod.UID] = updates
		if pod.Labels[api.LabelApp] == string(api.AppPruner) {
			k.spawn(func() error { return k.exit(pod, 0) })
		} else {
			k.spawn(installer{k, pod, updates}.run)
		}
	}
}

func (k *Kubelets) forget(object any) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if pod, ok := object.(*corev1.Pod); ok && k.running[pod.UID] != nil {
		close(k.running[pod.UID])
		delete(k.running, pod.UID)
	}
}
