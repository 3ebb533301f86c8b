package installer

import (
	"context"
	"maps"
	"slices"
	"sync"

	operatorv1 "github.com/openshift/api/operator/v1"

	"github.com/keelson-project/keelson/installer/plan"
	"github.com/keelson-project/keelson/internal/notify"
)

// Turns has operands that share a node roll one after the other, so that they
// disrupt one node at a time between them. The zero Turns is ready.
type Turns struct {
	mutex sync.Mutex
	// holders has the nodes of each operand that is taking its turn.
	holders  map[string][]operatorv1.NodeStatus
	released notify.Signal
}

// Presume gives an operand the turn if its record shows a swap, until its
// controller knows better. Call it for every operand before any controller runs.
func (t *Turns) Presume(operand string, nodes []operatorv1.NodeStatus) {
	if slices.ContainsFunc(nodes, func(node operatorv1.NodeStatus) bool { return node.TargetRevision != 0 }) {
		t.mutex.Lock()
		defer t.mutex.Unlock()
		t.hold(operand, nodes)
	}
}

// Release ends an operand's turn.
func (t *Turns) Release(operand string) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.release(operand)
}

func (t *Turns) hold(operand string, nodes []operatorv1.NodeStatus) {
	if t.holders == nil {
		t.holders = map[string][]operatorv1.NodeStatus{}
	}
	t.holders[operand] = nodes
}

func (t *Turns) release(operand string) {
	if _, held := t.holders[operand]; held {
		delete(t.holders, operand)
		t.released.Notify()
	}
}

// decide plans a step and takes the turn that it needs, with no other operand's step in between.
func (t *Turns) decide(operand string, s *plan.Snapshot) plan.Decision {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	s.Rival = t.rival(operand, s.Members)
	decision := plan.Decide(s)
	if decision.Turn == plan.TurnNone {
		t.release(operand)
	} else {
		t.hold(operand, decision.Nodes)
	}
	return decision
}

func (t *Turns) rival(operand string, members []plan.Member) string {
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(t.holders)), func(holder string) bool { return holder == operand })
	if len(others) == 0 {
		return ""
	}
	own := make(map[string]bool, len(members))
	for i := range members {
		own[members[i].Status.NodeName] = true
	}
	for _, other := range others {
		if slices.ContainsFunc(t.holders[other], func(node operatorv1.NodeStatus) bool { return own[node.NodeName] }) {
			return other
		}
	}
	return ""
}

func (t *Turns) watch(ctx context.Context, wake func()) { t.released.Subscribe(ctx, wake) }
