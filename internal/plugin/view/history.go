package view

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/keelson-project/keelson/internal/terminal"
	"github.com/keelson-project/keelson/status/nodereport"
)

// A Revision is one line of a history.
type Revision struct {
	Number  int32     `json:"revision"`
	Created time.Time `json:"created,omitzero"`
	Outcome Outcome   `json:"outcome,omitempty"`
	Reason  string    `json:"reason,omitempty"`
	UndoTo  int32     `json:"undoTo,omitempty"`
	// Nodes are those that run it now.
	Nodes []string `json:"nodes,omitempty"`
}

// An Outcome is what became of a revision. It is empty where nothing tells.
type Outcome string

// The outcomes.
const (
	// OutcomeGood was confirmed on every node or, once replaced, on most.
	OutcomeGood   Outcome = "good"
	OutcomeFailed Outcome = "failed"
	// OutcomeAbandoned was replaced before most nodes had been confirmed on it.
	OutcomeAbandoned  Outcome = "abandoned"
	OutcomeUnfinished Outcome = "unfinished"
	OutcomeDraft      Outcome = "draft"
)

// History lists the kept revisions, oldest first.
func (s Snapshot) History() []Revision {
	nodes, history := s.nodes(), make([]Revision, len(s.Revisions))
	for i, stored := range s.Revisions {
		history[i] = s.describe(stored, nodes)
	}
	return history
}

func (s Snapshot) describe(stored Stored, nodes []Node) Revision {
	revision := Revision{
		Number: stored.Number, Created: stored.Created.UTC(), Outcome: s.outcome(stored),
		Reason: terminal.Line(stored.Reason), UndoTo: stored.UndoTo,
	}
	for _, node := range nodes {
		if node.Active == stored.Number {
			revision.Nodes = append(revision.Nodes, node.Name)
		}
	}
	return revision
}

func (s Snapshot) outcome(stored Stored) Outcome {
	confirmed := 0
	for _, node := range s.Report.Nodes {
		if node.LastKnownGood == stored.Number {
			confirmed++
		}
	}
	next, replaced := s.Revision(stored.Number + 1)
	switch total := len(s.Report.Nodes); {
	case stored.Draft:
		return OutcomeDraft
	case s.failed(stored.Number):
		return OutcomeFailed
	case total > 0 && confirmed == total, replaced && (next.LastGood == stored.Number || 2*confirmed > total):
		return OutcomeGood
	case replaced && next.Recorded():
		return OutcomeAbandoned
	case !replaced && stored.Number == s.Latest():
		return OutcomeUnfinished
	}
	return ""
}

func (s Snapshot) failed(number int32) bool {
	progress := s.Report.Rollout.Progress
	next, _ := s.Revision(number + 1)
	return next.AfterFailure || progress.Latest == number && progress.Failure != "" ||
		slices.ContainsFunc(s.Report.Nodes, func(n nodereport.Node) bool { return n.Failure.Revision == number })
}

// UndoTarget returns the last revision that was good and whose content is not the latest's.
func (s Snapshot) UndoTarget() (int32, error) {
	latest, ok := s.Revision(s.Latest())
	if !ok {
		return 0, errors.New("there is no revision to undo")
	}
	// Going back from a good revision is not what someone means whose edit was turned down.
	if refusal := s.Report.Rollout.Inputs.Refusal; refusal != "" && s.outcome(latest) == OutcomeGood {
		return 0, fmt.Errorf("the last change made no revision, and every node still has revision %d: %s", latest.Number, refusal)
	}
	for at := latest; ; {
		number := at.LastGood
		if number == 0 && !at.Recorded() {
			number = s.Previous(at.Number)
		}
		if number == 0 || number >= at.Number {
			return 0, fmt.Errorf("no revision before %d was good and has other content", latest.Number)
		}
		if at, ok = s.Revision(number); !ok {
			return 0, fmt.Errorf("the last good revision, %d, is no longer kept", number)
		}
		if (at.Digest == "" || at.Digest != latest.Digest) && !s.failed(number) {
			return number, nil
		}
	}
}
