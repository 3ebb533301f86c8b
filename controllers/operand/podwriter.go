package operand

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
)

// cacheLag bounds the wait for a write to show, in case its event never comes.
const cacheLag = 5 * time.Second

// A PodWriter changes pods, and knows whether the cache shows its changes yet.
// A controller that waits for that neither repeats a write nor forgets one.
type PodWriter struct {
	Operand *Operand

	// before holds each written pod's earlier version, or "" if it had none.
	before  map[string]string
	written time.Time
}

// CaughtUp returns ErrStale until the cache shows every write.
func (w *PodWriter) CaughtUp() error {
	for name, before := range w.before {
		var cached string
		if pod, err := w.Operand.Pods().Get(name); err == nil {
			cached = pod.ResourceVersion
		}
		if cached == before && w.Operand.Clock.Since(w.written) < cacheLag {
			return ErrStale
		}
		delete(w.before, name)
	}
	return nil
}

func (w *PodWriter) expect(name, before string) {
	if w.before == nil {
		w.before = map[string]string{}
	}
	w.before[name], w.written = before, w.Operand.Clock.Now()
}

// Create creates a pod.
func (w *PodWriter) Create(ctx context.Context, pod *corev1.Pod) error {
	if _, err := w.Operand.Kube.CoreV1().Pods(pod.Namespace).Create(ctx, pod, metav1.CreateOptions{}); err != nil {
		return fmt.Errorf("creating pod %s: %w", pod.Name, err)
	}
	w.expect(pod.Name, "")
	return nil
}

// Annotate sets an annotation, if the pod is still as it was cached.
func (w *PodWriter) Annotate(ctx context.Context, pod *corev1.Pod, key, value string) error {
	patch, err := json.Marshal(metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{
		ResourceVersion: pod.ResourceVersion, Annotations: map[string]string{key: value},
	}})
	if err != nil {
		return err
	}
	if _, err := w.Operand.Kube.CoreV1().Pods(pod.Namespace).Patch(ctx, pod.Name, types.MergePatchType, patch, metav1.PatchOptions{}); err != nil {
		return fmt.Errorf("annotating pod %s: %w", pod.Name, err)
	}
	w.expect(pod.Name, pod.ResourceVersion)
	return nil
}

// Delete frees a pod's name at once. Its kubelet stops whatever still runs.
func (w *PodWriter) Delete(ctx context.Context, pod *corev1.Pod) error {
	return w.delete(ctx, pod, ptr.To[int64](0))
}

// Stop deletes a pod, which stays in view until it has really ended.
func (w *PodWriter) Stop(ctx context.Context, pod *corev1.Pod) error {
	return w.delete(ctx, pod, nil)
}

func (w *PodWriter) delete(ctx context.Context, pod *corev1.Pod, grace *int64) error {
	if pod.DeletionTimestamp != nil && (grace == nil || ptr.Deref(pod.DeletionGracePeriodSeconds, 0) == 0) {
		return nil
	}
	err := w.Operand.Kube.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{
		GracePeriodSeconds: grace, Preconditions: metav1.NewUIDPreconditions(string(pod.UID)),
	})
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("deleting pod %s: %w", pod.Name, err)
	}
	w.expect(pod.Name, pod.ResourceVersion)
	return nil
}
