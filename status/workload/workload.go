// Package workload rolls the state of Deployments and DaemonSets up into a status.Result.
//
// A reconciler applies its workloads, hands them to [Tracker.Track], and
// reports what [Tracker.Check] returns whenever one of them changes. A workload
// that is rolling out is Progressing. One that loses pods after its rollout is
// Degraded instead.
package workload

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/keelson-project/keelson/status"
)

// The types of the conditions that a Tracker's Results set.
const (
	ConditionAvailable   = "WorkloadsAvailable"
	ConditionProgressing = "WorkloadsProgressing"
	ConditionDegraded    = "WorkloadsDegraded"
)

// The reasons for ConditionDegraded.
const (
	ReasonNoNamespace      = "NoNamespace"
	ReasonNoDeployment     = "NoDeployment"
	ReasonNoDaemonSet      = "NoDaemonSet"
	ReasonInternalError    = "InternalError"
	ReasonDeadlineExceeded = "ProgressDeadlineExceeded"
	ReasonPodsUnavailable  = "PodsUnavailable"
)

const (
	kindDeployment = "Deployment"
	kindDaemonSet  = "DaemonSet"
)

// Source returns the declaration under which to report a Tracker's Results.
func Source(rank int) status.Source {
	return status.Source{
		Name: "Workloads", Rank: rank,
		Degraded: ConditionDegraded, Progressing: ConditionProgressing, Conditions: []string{ConditionAvailable},
	}
}

// A Workload is a Deployment or DaemonSet to follow.
type Workload struct {
	status.Object
	// Generation is the least that counts. With that of the object which the
	// API returned for a write, a cache that lags cannot pass off the previous
	// rollout as this one.
	Generation int64
}

// Deployment returns the Workload for a Deployment.
func Deployment(d *appsv1.Deployment) Workload {
	return Workload{status.Object{Kind: kindDeployment, Namespace: d.Namespace, Name: d.Name}, d.Generation}
}

// DaemonSet returns the Workload for a DaemonSet.
func DaemonSet(d *appsv1.DaemonSet) Workload {
	return Workload{status.Object{Kind: kindDaemonSet, Namespace: d.Namespace, Name: d.Name}, d.Generation}
}

// A Set is all that one generation of an owner's spec was rendered into.
type Set struct {
	Workloads []Workload
	// Images are the containers' images, by a name of the caller's choice, for it to read back.
	Images map[string]string
	// Generation is the owner's.
	Generation int64
	// Version, if set, is the version "operator" that these workloads make up.
	Version string
}

func (s Set) clone() Set {
	s.Workloads, s.Images = slices.Clone(s.Workloads), maps.Clone(s.Images)
	return s
}
