package setoperator

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/api/v1alpha1"
	"github.com/keelson-project/keelson/internal/podset"
	"github.com/keelson-project/keelson/status"
)

// A role is what the operator does for a set.
type role int

const (
	// roleNone is for a set that is on its way out.
	roleNone role = iota
	roleRefuse
	roleRoll
	roleRemove
)

// An assignment is the decision on one set.
type assignment struct {
	set     *entry
	role    role
	refusal error
	// finalizer says whether the set should have FinalizerRemovePods.
	finalizer bool
}

// key changes when the set's controllers must be started afresh.
func (a assignment) key() string { return fmt.Sprint(a.role, a.refusal, a.set.settings) }

// assign gives each pod name and manifest file to one set: the one that has made a revision, or else the oldest.
func assign(sets []*entry) []assignment {
	sets = slices.Clone(sets)
	slices.SortFunc(sets, func(a, b *entry) int {
		return cmp.Or(
			cmp.Compare(min(b.Status.LatestRevision, 1), min(a.Status.LatestRevision, 1)),
			a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	assignments, holders := make([]assignment, len(sets)), map[string]string{}
	for i, set := range sets {
		conflict := claim(holders, set)
		if conflict == nil && i >= api.MaxSets {
			conflict = status.Terminal("TooManySets", fmt.Errorf("a cluster may have %d StaticPodSets", api.MaxSets))
		}
		assignments[i] = assignOne(set, conflict)
	}
	return assignments
}

func claim(holders map[string]string, set *entry) error {
	claims := podset.NamesOf(set.StaticPodSet).Claims()
	for _, claim := range claims {
		if holder, taken := holders[claim]; taken {
			return status.Terminal("Conflict", fmt.Errorf("StaticPodSet %s already has %s: delete one of the two", holder, claim))
		}
	}
	for _, claim := range claims {
		holders[claim] = set.Name
	}
	return nil
}

func assignOne(set *entry, conflict error) assignment {
	removes := set.Spec.DeletionPolicy == v1alpha1.DeletionDelete && conflict == nil
	a := assignment{set: set, finalizer: removes, refusal: cmp.Or(conflict, status.Terminal("InvalidSpec", set.invalid))}
	switch {
	case set.deleting():
		orphans := slices.Contains(set.Finalizers, metav1.FinalizerOrphanDependents)
		a.finalizer, a.refusal = removes && set.finalized() && !orphans && set.Status.LatestRevision > 0, nil
		if a.finalizer {
			a.role = roleRemove
		}
	case a.refusal != nil:
		a.role = roleRefuse
	default:
		a.role = roleRoll
	}
	return a
}
