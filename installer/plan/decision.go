package plan

import (
	"time"

	operatorv1 "github.com/openshift/api/operator/v1"

	"github.com/keelson-project/keelson/api"
)

// A Decision is the next step. Nodes must be committed, against the state that
// the Snapshot was read from, before anything else is done. Before a Grant
// that holds even when Nodes is unchanged, for it fences off a stale operator.
type Decision struct {
	Nodes []operatorv1.NodeStatus
	Grant *Grant
	// Remove names installer pods to delete.
	Remove []string
	Launch []Launch
	// Served names the nodes whose Request is done.
	Served []string
	// Waits explains each member that needs something which it cannot get now.
	Waits []Wait
	// Behind names the members that lack the latest revision.
	Behind []string
	Turn   Turn
	// Wake is when to decide again though nothing has changed. Zero is never.
	Wake time.Time
}

// A Grant gives an installer its permit.
type Grant struct {
	Node, Pod string
	Revision  int32
	Permit    api.Permit
	// Disrupts says that the swap stops a pod which may be serving.
	Disrupts bool
}

// A Launch is an installer pod to create.
type Launch struct {
	Node     string
	Revision int32
	Retry    int
}

// A Wait says which node waits, on what, and what would release it.
type Wait struct {
	Node, Cause, Remedy string
	// Chosen says that an administrator asked for it.
	Chosen bool
}

// Explanation is the wait without its node.
func (w Wait) Explanation() string {
	if w.Remedy == "" {
		return w.Cause
	}
	return w.Cause + " (released when: " + w.Remedy + ")"
}

func (w Wait) String() string {
	if w.Remedy == "" {
		return w.Node + ": " + w.Cause
	}
	return w.Node + " waits: " + w.Explanation()
}
