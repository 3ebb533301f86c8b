package statustest

import (
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-project/keelson/status/internal/convert"
)

// A Status is one sighting of a published status, of whatever kind of
// resource. Fields that the kind lacks stay zero.
type Status struct {
	// Seen is when it was read. Zero means now.
	Seen                           time.Time
	Generation, ObservedGeneration int64
	Conditions                     []metav1.Condition

	LatestRevision int32
	Nodes          []operatorv1.NodeStatus

	ClusterOperator bool
	Versions        []configv1.OperandVersion
	Related         []configv1.ObjectReference
}

// OfOperator returns a sighting, now, of a static pod operator's status.
func OfOperator(generation int64, live *operatorv1.StaticPodOperatorStatus) Status {
	live = live.DeepCopy()
	return Status{
		Seen: time.Now(), Generation: generation, ObservedGeneration: live.ObservedGeneration,
		Conditions: convert.FromOperator(live.Conditions), LatestRevision: live.LatestAvailableRevision, Nodes: live.NodeStatuses,
	}
}

// OfClusterOperator returns a sighting, now, of a ClusterOperator's status.
func OfClusterOperator(live *configv1.ClusterOperatorStatus) Status {
	live = live.DeepCopy()
	return Status{
		Seen: time.Now(), ClusterOperator: true,
		Conditions: convert.FromClusterOperator(live.Conditions), Versions: live.Versions, Related: live.RelatedObjects,
	}
}

func (s Status) seen() time.Time {
	if s.Seen.IsZero() {
		return time.Now()
	}
	return s.Seen
}

func (s Status) version(name string) string {
	for _, version := range s.Versions {
		if version.Name == name {
			return version.Version
		}
	}
	return ""
}
