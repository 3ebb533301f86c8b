package setoperator

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/controllers/loop"
	"github.com/keelson-project/keelson/controllers/operand"
	"github.com/keelson-project/keelson/status"
)

// removalRetry is how long a remover that failed stands before the next.
const removalRetry = 20 * time.Second

type remover struct {
	operand *operand.Operand
	pods    operand.PodWriter
	finish  func(context.Context) error
	// confirmed says that the deletion is known not to have asked for orphans.
	confirmed bool
}

// newRemover returns the controller that takes a deleted set's pod off each node, and then calls finish.
func newRemover(o *operand.Operand, finish func(context.Context) error) *loop.Controller {
	r := &remover{operand: o, pods: operand.PodWriter{Operand: o}, finish: finish}
	return loop.New(o, loop.Config{
		Source:    status.Source{Name: "Removal", Rank: 90, Progressing: "RemovalProgressing"},
		Informers: []cache.SharedInformer{o.Informers.Core().V1().Pods().Informer(), o.Nodes.Informer()},
		Sync:      r.sync,
	})
}

func (r *remover) sync(ctx context.Context, state operand.State) status.Result {
	o := r.operand
	if orphaned, err := r.orphaned(ctx, state); err != nil {
		return status.Fail(err)
	} else if orphaned {
		return status.Fail(r.finish(ctx))
	}
	intent, err := o.Intent()
	if err := cmp.Or(err, r.pods.CaughtUp()); err != nil {
		return status.Fail(err)
	}
	var result status.Result
	for _, node := range state.Status.NodeStatuses {
		if found, err := o.Nodes.Lister().Get(node.NodeName); err != nil || string(found.UID) != node.NodeUID {
			continue
		}
		if slices.Contains(intent.Held, node.NodeName) {
			result = result.Merge(status.Progress("%s is held: release it", node.NodeName))
		} else {
			result = result.Merge(r.clear(ctx, node.NodeName))
		}
	}
	if !result.Done() {
		return result
	}
	return status.Fail(r.finish(ctx))
}

// orphaned recognises `kubectl delete --cascade=orphan` by its lasting trace: the set no longer owns its revisions.
func (r *remover) orphaned(ctx context.Context, state operand.State) (bool, error) {
	if r.confirmed {
		return false, nil
	}
	o := r.operand
	latest, err := o.Kube.CoreV1().ConfigMaps(o.Namespace).Get(ctx, o.Scope.RevisionStatus(state.Status.LatestAvailableRevision), metav1.GetOptions{})
	gone := apierrors.IsNotFound(err)
	if err != nil && !gone {
		return false, err
	}
	r.confirmed = gone || len(latest.OwnerReferences) > 0
	return !r.confirmed, nil
}

// clear is done once the node's remover has succeeded. That pod is the record, and goes with the set.
func (r *remover) clear(ctx context.Context, node string) status.Result {
	o := r.operand
	waiting := status.Progress("the pod has yet to be removed from %s; if that node is gone for good, delete it", node)
	for _, pod := range o.PodsOf(api.AppInstaller) {
		if pod.Spec.NodeName == node {
			return waiting.Merge(status.Fail(r.pods.Stop(ctx, pod))) // it could put the manifest back
		}
	}
	pod, err := o.Pods().Get(o.Scope.RemoverPod(node))
	switch {
	case err != nil:
		return waiting.Merge(status.Fail(r.pods.Create(ctx, r.pod(node))))
	case pod.Status.Phase == corev1.PodSucceeded:
		return status.Result{}
	case pod.Status.Phase != corev1.PodFailed:
		return waiting
	}
	failed := status.Fail(status.Terminal("RemovalFailed", fmt.Errorf("removing the pod from %s: %s", node, operand.FailureOf(pod))))
	if remaining := removalRetry - o.Clock.Since(pod.CreationTimestamp.Time); remaining > 0 {
		return failed.Merge(status.RequeueAfter(remaining))
	}
	return failed.Merge(status.Fail(r.pods.Delete(ctx, pod)))
}

func (r *remover) pod(node string) *corev1.Pod {
	o := r.operand
	pod := o.NewNodePod(operand.NodePod{
		Name: o.Scope.RemoverPod(node), Node: node, App: api.AppRemover, Owners: []metav1.OwnerReference{*o.Owner},
		Command: []string{program, "node", "remove"},
		Args:    []string{operand.Flag(api.FlagStaticPodName, o.PodConfigMap()), operand.Flag(api.FlagScope, string(o.Scope))},
		Mounts: []operand.HostMount{
			{Name: "resources", Path: api.ResourceDir}, {Name: "manifests", Path: api.ManifestDir}, {Name: "lock", Path: api.LockDir},
		},
	})
	pod.Spec.ServiceAccountName = "" // a deletion in the foreground has taken the installers' away
	return pod
}
