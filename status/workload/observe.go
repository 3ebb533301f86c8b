package workload

import (
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	appslisters "k8s.io/client-go/listers/apps/v1"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/utils/ptr"

	"github.com/keelson-project/keelson/status"
)

// Listers are a Tracker's only way to the API. Their caches must have synced.
type Listers struct {
	// Each may be nil if no workload is of its kind.
	Deployments appslisters.DeploymentLister
	DaemonSets  appslisters.DaemonSetLister
	// Namespaces may be nil. A missing namespace then reads as missing workloads.
	Namespaces corelisters.NamespaceLister
}

// An observation is a Deployment or DaemonSet in the terms that they share.
type observation struct {
	// missing or unreadable is set if there is nothing else to say.
	missing, unreadable error

	uid                                types.UID
	generation, observedGeneration     int64
	desired, updated, available, total int32
	// ownDeadline means that the workload's controller judges a stall, and sets stalled.
	ownDeadline, stalled bool
}

func (l Listers) observe(w Workload) observation {
	seen, err := l.get(w)
	switch {
	case err == nil:
		return seen
	case !apierrors.IsNotFound(err):
		return observation{unreadable: status.WithReason(ReasonInternalError, fmt.Errorf("reading %s: %w", w, err))}
	}
	if l.Namespaces != nil {
		if _, err := l.Namespaces.Get(w.Namespace); apierrors.IsNotFound(err) {
			return observation{missing: status.Terminal(ReasonNoNamespace, fmt.Errorf("the namespace of %s does not exist", w))}
		}
	}
	reason := map[string]string{kindDeployment: ReasonNoDeployment, kindDaemonSet: ReasonNoDaemonSet}[w.Kind]
	return observation{missing: status.Terminal(reason, fmt.Errorf("%s does not exist", w))}
}

func (l Listers) get(w Workload) (observation, error) {
	switch {
	case w.Kind == kindDeployment && l.Deployments != nil:
		d, err := l.Deployments.Deployments(w.Namespace).Get(w.Name)
		if err != nil {
			return observation{}, err
		}
		return observeDeployment(d), nil
	case w.Kind == kindDaemonSet && l.DaemonSets != nil:
		d, err := l.DaemonSets.DaemonSets(w.Namespace).Get(w.Name)
		if err != nil {
			return observation{}, err
		}
		return observeDaemonSet(d), nil
	}
	return observation{}, errors.New("there is no lister for its kind")
}

func observeDeployment(d *appsv1.Deployment) observation {
	seen := observation{
		uid: d.UID, generation: d.Generation, observedGeneration: d.Status.ObservedGeneration, ownDeadline: true,
		desired: ptr.Deref(d.Spec.Replicas, 1), updated: d.Status.UpdatedReplicas, available: d.Status.AvailableReplicas, total: d.Status.Replicas,
	}
	for _, c := range d.Status.Conditions {
		seen.stalled = seen.stalled || (c.Type == appsv1.DeploymentProgressing && c.Reason == ReasonDeadlineExceeded)
	}
	return seen
}

func observeDaemonSet(d *appsv1.DaemonSet) observation {
	desired := d.Status.DesiredNumberScheduled
	return observation{
		uid: d.UID, generation: d.Generation, observedGeneration: d.Status.ObservedGeneration,
		desired: desired, updated: min(d.Status.UpdatedNumberScheduled, desired), available: d.Status.NumberAvailable, total: desired,
	}
}
