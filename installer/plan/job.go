package plan

import (
	"fmt"

	"github.com/keelson-project/keelson/api"
)

// A job is what a member needs an installer for. The zero job is none.
type job struct {
	revision int32
	// inspect asks only for the node's evidence.
	inspect bool
}

func (p *planner) usable(revision int32) bool {
	_, ok := p.Revisions[revision]
	return ok && revision <= p.Latest
}

func (p *planner) assign(m *member) job {
	status := &m.Status
	if m.behind && p.usable(p.Latest) && p.stopped(m) == nil {
		return job{revision: p.Latest}
	}
	// A swap that may have begun is seen through, whatever has stopped the rollout since.
	begun := status.TargetRevision
	if cutOff := m.find((*Installer).cutOff); cutOff != nil && begun == 0 {
		begun = cutOff.Revision
	}
	if begun != 0 {
		for _, revision := range []int32{max(begun, status.CurrentRevision), status.CurrentRevision, p.Latest} {
			if p.usable(revision) {
				return p.unfinished(m, revision)
			}
		}
	}
	if m.Held || m.served || m.inFlight() || !p.usable(status.CurrentRevision) {
		return job{}
	}
	return p.upkeep(m)
}

func (p *planner) unfinished(m *member, revision int32) job {
	if revision == m.Status.CurrentRevision && p.wantsRepair(m) {
		return job{revision: revision}
	}
	installer := m.waitingAt(revision)
	return job{revision: revision, inspect: m.Held || installer == nil || !installer.Report.InPlace}
}

// upkeep looks after the revision that a member already has.
func (p *planner) upkeep(m *member) job {
	current := m.Status.CurrentRevision
	switch {
	case m.Mirror.Revision > current, m.Status.LastFailedRevision > current && m.Status.LastFailedReason == api.OperandFailed:
		return job{} // the node was left on a newer revision, and going back is not known to help
	case m.Request != "" && m.Recalled.Refused == current && m.waitingAt(current) != nil:
		m.served = true // someone else's manifest is never repaired away, now or when it is next moved
	case p.wantsRepair(m):
		return job{revision: current}
	case m.Request != "":
		m.served = m.waitingAt(current) != nil
		if m.served {
			return job{}
		}
		return job{revision: current, inspect: true}
	case p.checkDue(m):
		return job{revision: current, inspect: true}
	}
	return job{}
}

// checkDue has a disk looked at when its pod changes or fails, and ever more rarely while anything is amiss.
func (p *planner) checkDue(m *member) bool {
	recalled := &m.Recalled
	switch {
	case recalled.Blocked != "" && p.Policy.Repair && (!m.Mirror.Ready || m.Mirror.Altered):
		return true // an installer waits on the node, to repair it as soon as the block ends
	case m.Mirror.Ready && recalled.Unchecked:
		return p.passed(recalled.MirrorSince, checkDelay)
	case recalled.Unchecked:
		return p.passed(recalled.UnreadySince, checkDelay)
	case !m.Mirror.Ready || recalled.Blocked != "" || recalled.Drift != "":
		return p.passed(recalled.CheckedAt, min(max(recalled.CheckedAt.Sub(recalled.MirrorSince), firstRecheck), rarestRecheck))
	}
	return false
}

func (p *planner) wantsRepair(m *member) bool {
	if m.Held {
		return false
	}
	if m.Recalled.Drift == "" {
		return m.Mirror.Rejected && !m.Recalled.Unchecked
	}
	return p.Policy.Repair || m.Request == api.RequestRepair
}

// stopped says why a member gets no rollout until a person or a new revision steps in.
func (p *planner) stopped(m *member) *Wait {
	switch {
	case m.Held:
		return &Wait{Cause: "it is held", Remedy: "release the node", Chosen: true}
	case p.Policy.Paused:
		return &Wait{Cause: "the rollout is paused", Remedy: "resume it", Chosen: true}
	case m.operandFailed(p.Latest):
		if !p.retryDue(m, p.Latest) {
			return &Wait{Cause: fmt.Sprintf("revision %d failed there", p.Latest), Remedy: "make a revision that works"}
		}
		return nil
	case p.Policy.Canary > 0 && p.othersTouched(m) >= p.Policy.Canary:
		return &Wait{Cause: "the canary is complete", Remedy: "resume the rollout", Chosen: true}
	}
	if p.shows(&m.Member, p.Latest) {
		return nil // confirming it there spreads nothing
	}
	for _, other := range p.failed {
		if !p.awaitsQuorum(other) {
			return haltedBy(other, p.Latest)
		}
	}
	return nil
}

// trying reports whether a member may have swapped to the latest revision, and is not yet confirmed on it.
func (p *planner) trying(m *member) bool {
	return m.behind && (p.shows(&m.Member, p.Latest) ||
		m.find(func(i *Installer) bool { return i.Revision == p.Latest && (i.cutOff() || i.Permitted && i.running()) }) != nil)
}

// awaitsQuorum reports whether a member cannot prove the latest revision until
// its peers are back: its pod runs but needs them, or the gate denies it its retry.
func (p *planner) awaitsQuorum(m *member) bool {
	return p.serving < p.majority() && p.shows(&m.Member, p.Latest) && m.Mirror.Running ||
		m.operandFailed(p.Latest) && p.retryDue(m, p.Latest) && p.quorum(m, nil) != nil
}

func haltedBy(m *member, revision int32) *Wait {
	return &Wait{
		Cause:  fmt.Sprintf("revision %d is not steady on %s", revision, m.name()),
		Remedy: "that pod stays ready, or a new revision is made",
	}
}
