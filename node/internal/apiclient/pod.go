package apiclient

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/klog/v2"
)

// A Pod follows one pod with a single watch. Unlike an informer it makes no
// list, and knows when it has lost the API.
type Pod struct {
	client  *Client
	name    types.NamespacedName
	changed chan struct{}

	mu   sync.Mutex
	pod  *corev1.Pod
	live bool
}

// WatchPod follows a pod until ctx ends.
func (c *Client) WatchPod(ctx context.Context, name types.NamespacedName) *Pod {
	p := &Pod{client: c, name: name, changed: make(chan struct{}, 1)}
	go func() {
		for pause := firstPause; ctx.Err() == nil; pause = min(2*pause, longestPause) {
			if err := p.watch(ctx); err != nil {
				klog.V(4).InfoS("Cannot watch", "pod", name, "err", err)
			}
			p.set(nil, false)
			select {
			case <-ctx.Done():
			case <-time.After(pause):
			}
		}
	}()
	return p
}

func (p *Pod) watch(ctx context.Context) error {
	lifetime, end := context.WithCancel(ctx)
	defer end()
	var events watch.Interface
	err := p.client.Once(ctx, firstDeadline, func(attempt context.Context) (err error) {
		// The deadline is for the answer to begin, not for it to end.
		defer context.AfterFunc(attempt, end)()
		events, err = p.client.Pods(p.name.Namespace).Watch(lifetime, metav1.ListOptions{
			FieldSelector: fields.OneTermEqualSelector(metav1.ObjectNameField, p.name.Name).String(),
			// Asked for the very latest, a server may stay silent until some pod next changes.
			ResourceVersion: "0",
		})
		return err
	})
	if err != nil {
		return err
	}
	defer events.Stop()
	p.set(nil, true)
	for event := range events.ResultChan() {
		pod, ok := event.Object.(*corev1.Pod)
		if !ok {
			break
		}
		if event.Type == watch.Deleted {
			pod = nil
		}
		p.set(pod, true)
	}
	return nil
}

func (p *Pod) set(pod *corev1.Pod, live bool) {
	p.mu.Lock()
	p.pod, p.live = pod, live
	p.mu.Unlock()
	select {
	case p.changed <- struct{}{}:
	default:
	}
}

// Get returns the pod, which is nil if it is absent or the API does not answer.
func (p *Pod) Get() (pod *corev1.Pod, live bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.pod, p.live
}

// Changed wakes one waiter when Get may have a new answer.
func (p *Pod) Changed() <-chan struct{} { return p.changed }

// Annotate patches the pod with the annotations in meta. A UID or
// resourceVersion there is a precondition.
func (p *Pod) Annotate(ctx context.Context, meta metav1.ObjectMeta) error {
	patch, err := json.Marshal(metav1.PartialObjectMetadata{ObjectMeta: meta})
	if err != nil {
		return Permanent(err)
	}
	_, err = p.client.Pods(p.name.Namespace).Patch(ctx, p.name.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	return err
}
