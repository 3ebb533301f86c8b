package nodereport

import "fmt"

// A Rollout joins what two controllers know, of which either may be ahead.
type Rollout struct {
	Inputs   Inputs   `json:"inputs"`
	Progress Progress `json:"progress"`
}

// Inputs is the word of the controller that makes revisions.
type Inputs struct {
	// Revision holds, or is about to hold, what the inputs now ask for.
	Revision int32 `json:"revision"`
	// Generation is that of the StaticPodSet that was read, or 0.
	Generation int64 `json:"generation,omitempty"`
	// Refusal says why that revision cannot be made.
	Refusal string `json:"refusal,omitempty"`
}

// Progress is the word of the controller that installs them.
type Progress struct {
	Latest int32 `json:"latest"`
	// Updated counts the nodes, of Total, that have been confirmed on Latest.
	Updated int `json:"updated"`
	Total   int `json:"total"`
	// Paused says that each node which is behind waits for an administrator.
	Paused bool `json:"paused,omitempty"`
	// Failure says why Latest will not reach every node unless someone steps in.
	Failure string `json:"failure,omitempty"`
}

// A State is a rollout in one word.
type State string

// The states.
const (
	Progressing State = "Progressing"
	Paused      State = "Paused"
	Failed      State = "Failed"
	Complete    State = "Complete"
)

// State says how the rollout stands, and why. A failure no longer counts once a newer revision is on its way.
func (r Rollout) State() (State, string) {
	p := r.Progress
	count := fmt.Sprintf("%d of %d nodes are at revision %d", p.Updated, p.Total, p.Latest)
	switch {
	case r.Inputs.Refusal != "":
		return Failed, r.Inputs.Refusal
	case r.Inputs.Revision == 0:
		return Progressing, "the operator has yet to read the inputs"
	case r.Inputs.Revision != p.Latest:
		return Progressing, fmt.Sprintf("revision %d is being made", max(r.Inputs.Revision, p.Latest))
	case p.Failure != "":
		return Failed, p.Failure
	case p.Total == 0:
		return Progressing, "no node is selected"
	case p.Updated == p.Total:
		return Complete, count
	case p.Paused:
		return Paused, count
	}
	return Progressing, count
}
