package revision

import (
	"maps"
	"slices"

	operatorv1 "github.com/openshift/api/operator/v1"
)

const defaultLimit = 5

// Usage is all that decides which revisions are kept.
type Usage struct {
	Latest int32
	Nodes  []operatorv1.NodeStatus
	// InUse lists the revisions that pods run or are installing, whatever the status says.
	InUse []int32
	// SucceededLimit and FailedLimit are as in the operator's spec: 0 is five, and below 0 is no limit.
	SucceededLimit, FailedLimit int32
}

// Keep returns, in order, the revisions up to the latest that must stay, in
// the API and on every node. Revisions above the latest always stay.
func Keep(u Usage) []int32 {
	window := func(limit int32) int32 {
		switch {
		case limit < 0 || len(u.Nodes) == 0:
			return u.Latest
		case limit == 0:
			return defaultLimit
		}
		return limit
	}
	succeeded, failed := window(u.SucceededLimit), window(u.FailedLimit)

	kept := map[int32]bool{}
	keep := func(last, count int32) {
		for n := min(last, u.Latest); n > max(last-count, 0); n-- {
			kept[n] = true
		}
	}
	keep(u.Latest, succeeded)
	for _, n := range u.InUse {
		keep(n, 1)
	}
	for _, node := range u.Nodes {
		keep(node.CurrentRevision, succeeded)
		keep(node.LastFailedRevision, failed)
		// What is still on its way may end as either.
		keep(node.TargetRevision, max(succeeded, failed))
		if node.CurrentRevision < u.Latest {
			keep(u.Latest, max(succeeded, failed))
		}
	}
	return slices.Sorted(maps.Keys(kept))
}
