package plan

import (
	"fmt"
	"strings"
)

// explain records why a member is not getting what it needs. It prefers causes
// that outlast an installer pod, so that a long stall keeps one message.
func (p *planner) explain(m *member) {
	if !m.behind && !m.isTarget() && (m.job.revision == 0 || m.job.inspect) {
		return
	}
	if wait := p.obstacle(m); wait != nil {
		wait.Node = m.name()
		p.decision.Waits = append(p.decision.Waits, *wait)
	}
}

func (p *planner) obstacle(m *member) *Wait {
	status := &m.Status
	switch {
	case !p.reachable(&m.Member):
		return &Wait{Cause: string(doubtLease), Remedy: "its kubelet is back, or the node is deleted"}
	case m.inFlight() && (m.installer == nil || m.installer.Permitted), p.decision.Grant != nil && m.isTarget():
		return &Wait{Cause: fmt.Sprintf("starting revision %d", max(status.TargetRevision, m.job.revision))}
	case m.behind && !p.usable(p.Latest):
		return &Wait{Cause: fmt.Sprintf("revision %d is not whole", p.Latest), Remedy: "its missing inputs exist"}
	case m.behind && p.stopped(m) != nil:
		return p.stopped(m)
	case m.Recalled.Refused != 0:
		return &Wait{Cause: m.Recalled.Blocked, Remedy: "that file is adopted or removed"}
	case m.Recalled.Blocked != "":
		return &Wait{Cause: m.Recalled.Blocked, Remedy: "that is removed on the node"}
	case m.installer != nil && m.installer.Problem != "":
		return &Wait{Cause: m.installer.Problem, Remedy: "the node can start it, or a new revision is made"}
	}
	// A node with nothing installed is down, and will say so.
	if _, staged := m.evidence(); staged || status.CurrentRevision != 0 || m.Mirror.Identity != "" {
		if wait := p.gate(m, p.lookPast(m)); wait != nil {
			return wait
		}
	}
	switch {
	case m.Veto != "":
		return m.vetoed()
	case status.LastFailedRevision == m.job.revision && m.job.revision != 0:
		return &Wait{Cause: strings.Join(status.LastFailedRevisionErrors, "; "), Remedy: "a retry succeeds"}
	}
	return nil // it is only waiting its turn
}
