package clusteroperator

import (
	"cmp"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-project/keelson/status"
	"github.com/keelson-project/keelson/status/internal/convert"
)

// ReasonWaiting is that of each condition until the operator has reported.
const ReasonWaiting = "WaitingForOperator"

// A Builder edits a copy of a ClusterOperator's status. Every edit is idempotent.
type Builder struct {
	status configv1.ClusterOperatorStatus
	now    time.Time
	// set is laid over the conditions only at the end, so that a status that
	// is changed and changed back keeps its time.
	set []metav1.Condition
}

// NewBuilder starts from a status, which may be empty. Now is the time of any transition.
func NewBuilder(existing configv1.ClusterOperatorStatus, now time.Time) *Builder {
	return &Builder{status: *existing.DeepCopy(), now: now}
}

// WithConditions sets conditions. A transition time moves only with the status.
func (b *Builder) WithConditions(conditions ...metav1.Condition) *Builder {
	b.set = append(b.set, conditions...)
	return b
}

// WithWaiting says that the operator is starting, unless there are conditions already.
func (b *Builder) WithWaiting() *Builder {
	if len(b.status.Conditions)+len(b.set) > 0 {
		return b
	}
	const message = "waiting for the operator to report"
	return b.WithConditions(
		status.Condition(status.Available, false, ReasonWaiting, message),
		status.Condition(status.Progressing, true, ReasonWaiting, message),
		status.Condition(status.Degraded, false, ReasonWaiting, ""))
}

// WithVersions sets versions by name.
func (b *Builder) WithVersions(versions ...status.Version) *Builder {
	for _, version := range versions {
		if b.Version(version.Name) != version.Version {
			b.WithoutVersion(version.Name)
			b.status.Versions = append(b.status.Versions, configv1.OperandVersion(version))
		}
	}
	return b
}

// WithoutVersion removes the version of a name.
func (b *Builder) WithoutVersion(name string) *Builder {
	b.status.Versions = slices.DeleteFunc(b.status.Versions, func(v configv1.OperandVersion) bool { return v.Name == name })
	return b
}

// Version returns the version of a name, or "".
func (b *Builder) Version(name string) string {
	for _, version := range b.status.Versions {
		if version.Name == name {
			return version.Version
		}
	}
	return ""
}

// WithRelated adds related objects.
func (b *Builder) WithRelated(objects ...configv1.ObjectReference) *Builder {
	b.status.RelatedObjects = append(b.status.RelatedObjects, objects...)
	return b
}

// WithoutRelated removes related objects.
func (b *Builder) WithoutRelated(objects ...configv1.ObjectReference) *Builder {
	b.status.RelatedObjects = slices.DeleteFunc(b.status.RelatedObjects, func(o configv1.ObjectReference) bool { return slices.Contains(objects, o) })
	return b
}

// Status returns a copy of the status, with versions and related objects sorted and unique.
func (b *Builder) Status() configv1.ClusterOperatorStatus {
	built := *b.status.DeepCopy()
	existing := convert.FromClusterOperator(built.Conditions)
	built.Conditions = convert.ToClusterOperator(status.Overlay(existing, b.set, nil, b.now))

	slices.SortStableFunc(built.Versions, func(a, b configv1.OperandVersion) int { return cmp.Compare(a.Name, b.Name) })
	built.Versions = slices.CompactFunc(built.Versions, func(a, b configv1.OperandVersion) bool { return a.Name == b.Name })
	slices.SortFunc(built.RelatedObjects, func(a, b configv1.ObjectReference) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Resource, b.Resource), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	built.RelatedObjects = slices.Compact(built.RelatedObjects)
	return built
}
