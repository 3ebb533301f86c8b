package plan

import (
	"slices"
	"time"

	"github.com/keelson-project/keelson/api"
)

// fallbackPatience is how long other operands wait for a reverted pod to be back.
const fallbackPatience = time.Minute

// A Turn is an operand's claim on the nodes that it shares with others.
type Turn int

// The claims. Either of the last two makes the operand the others' Rival.
const (
	TurnNone Turn = iota
	// TurnPreparing spares the others from staging installers that would only wait.
	TurnPreparing
	// TurnDisrupting says that a member which served may not be serving, because of the rollout.
	TurnDisrupting
)

func (p *planner) turn(queue []*member) Turn {
	if grant := p.decision.Grant; grant != nil && grant.Disrupts || slices.ContainsFunc(p.members, p.disrupted) {
		return TurnDisrupting
	}
	if len(queue) > 0 && queue[0].doubt == "" && p.aboutToBeReady(queue[0]) && p.gate(queue[0], nil) == nil {
		return TurnPreparing
	}
	return TurnNone
}

func (p *planner) disrupted(m *member) bool {
	if !p.reachable(&m.Member) {
		return false // a dead node would hold the others up for ever
	}
	if installer := m.find((*Installer).swapping); installer != nil {
		return !installer.Report.InPlace && installer.Report.Health != api.HealthDown
	}
	if m.isTarget() {
		return m.Status.CurrentRevision != 0 && !p.releasable(m)
	}
	return m.reverted() && m.doubt != "" && !p.passed(m.Recalled.FailedAt, fallbackPatience)
}
