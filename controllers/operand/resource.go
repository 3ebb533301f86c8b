package operand

import (
	"context"
	"errors"
	"slices"

	operatorv1 "github.com/openshift/api/operator/v1"
	"github.com/openshift/library-go/pkg/operator/management"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// ErrStale says that a cache does not yet show the operator's own last write.
var ErrStale = errors.New("a cache is behind")

// Outdated reports whether an error says only that a decision must be made again, on newer state.
func Outdated(err error) bool { return errors.Is(err, ErrStale) || apierrors.IsConflict(err) }

// A Resource is the operator's custom resource, where rollout decisions are kept.
type Resource interface {
	// Watch has changed called, until the context ends, whenever Read or the
	// operand's Outside may give another answer.
	Watch(ctx context.Context, changed func()) error
	// Read returns the cached resource, a NotFound error, or ErrStale.
	Read() (State, error)
	// Commit stores the progress if the resource is still as it was read, and
	// fails with a conflict if not. It returns the progress as stored.
	Commit(ctx context.Context, read State, next Progress) (Progress, error)
}

// State is the operator's resource at one moment. It is not to be changed.
type State struct {
	Spec            *operatorv1.StaticPodOperatorSpec
	Status          *operatorv1.StaticPodOperatorStatus
	ResourceVersion string
	// Generation is set where the resource itself holds the pod.
	Generation int64
	// Inherited is the highest revision that an earlier resource left running. The first is numbered above it.
	Inherited int32
}

// Progress is the part of the status that rollout decisions rest on.
type Progress struct {
	Latest int32
	Nodes  []operatorv1.NodeStatus
}

// Progress returns a copy that may be changed and committed.
func (s State) Progress() Progress {
	return Progress{Latest: s.Status.LatestAvailableRevision, Nodes: slices.Clone(s.Status.NodeStatuses)}
}

// SameNodes compares entries without reflection, which would be most of a pass over hundreds of nodes.
func SameNodes(a, b []operatorv1.NodeStatus) bool {
	return slices.EqualFunc(a, b, func(a, b operatorv1.NodeStatus) bool {
		return a.NodeName == b.NodeName && a.NodeUID == b.NodeUID &&
			a.CurrentRevision == b.CurrentRevision && a.TargetRevision == b.TargetRevision &&
			a.LastFailedRevision == b.LastFailedRevision && a.LastFailedReason == b.LastFailedReason &&
			a.LastFailedCount == b.LastFailedCount && a.LastFallbackCount == b.LastFallbackCount &&
			a.LastFailedTime.Equal(b.LastFailedTime) && slices.Equal(a.LastFailedRevisionErrors, b.LastFailedRevisionErrors)
	})
}

// Managed reports whether the operator may change anything.
func (s State) Managed() bool { return management.IsOperatorManaged(s.Spec.ManagementState) }

// Raised reports whether a condition is published as True. A controller that
// has just started keeps such a condition for as long as its cause lasts,
// instead of timing the cause afresh.
func (s State) Raised(conditionType string) bool {
	return slices.ContainsFunc(s.Status.Conditions, func(c operatorv1.OperatorCondition) bool {
		return c.Type == conditionType && c.Status == operatorv1.ConditionTrue
	})
}
