package plan

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/keelson-project/keelson/api"
)

func (p *planner) majority() int { return len(p.members)/2 + 1 }

// steadyTime is how long a pod must stay ready to be believed.
func (p *planner) steadyTime() time.Duration {
	if p.Policy.MinReady != nil {
		return *p.Policy.MinReady
	}
	return defaultSoak
}

// proven reports whether some member has been confirmed on a revision.
func (p *planner) proven(revision int32) bool {
	if revision == p.Latest {
		return p.provenLatest
	}
	return slices.ContainsFunc(p.members, func(m *member) bool { return m.Status.CurrentRevision >= revision })
}

func (p *planner) soak(revision int32) time.Duration {
	if p.Policy.MinReady == nil && p.proven(revision) {
		return 0
	}
	return p.steadyTime()
}

// evidence is the report of the installer that would act, if it is ready to.
func (m *member) evidence() (report api.Report, staged bool) {
	if m.installer == nil || m.installer.Permitted || m.installer.Report.Phase != api.PhaseStaged {
		return api.Report{}, false
	}
	return m.installer.Report, true
}

// down needs the kubelet to agree with the installer, whose few quick probes can all fall in one leader election.
func (m *member) down() bool {
	report, _ := m.evidence()
	return report.Health == api.HealthDown && !m.Mirror.Ready
}

// gate says why a member may not be swapped now, or returns nil. It takes the
// member called ignored as serving, for a look ahead past the swap under way.
func (p *planner) gate(m, ignored *member) *Wait {
	report, _ := m.evidence()
	if report.InPlace {
		return nil // nothing restarts
	}
	down := m.down()
	if wait := p.halt(m, ignored, down); wait != nil || down {
		return wait
	}
	if wait := p.quorum(m, ignored); wait != nil {
		return wait
	}
	if p.Rival != "" {
		return &Wait{Cause: p.Rival + " is being rolled out on these nodes", Remedy: "its turn ends"}
	}
	if m.Veto != "" && ignored == nil {
		return m.vetoed()
	}
	return nil
}

func (m *Member) vetoed() *Wait {
	return &Wait{Cause: "the operator refuses: " + m.Veto, Remedy: "that ends"}
}

// halt keeps a revision from spreading while it is in doubt on another member.
func (p *planner) halt(m, ignored *member, down bool) *Wait {
	if m.job.revision != p.Latest || !m.behind || p.shows(&m.Member, p.Latest) {
		return nil
	}
	for _, other := range p.allUnsteady() {
		if other == m || other == ignored {
			continue
		}
		// The cure for a member that lacks its peers is to start them.
		if down && (p.awaitsQuorum(other) || p.serving < p.majority() && !p.reachable(&other.Member)) {
			continue
		}
		return haltedBy(other, p.Latest)
	}
	return nil
}

func (p *planner) unsteady(m *member) bool {
	switch {
	case m.operandFailed(p.Latest):
		return true
	case !p.reachable(&m.Member):
		// The revision itself may be what silenced its first node.
		return p.trying(m) && !p.proven(p.Latest)
	case m.behind:
		return p.trying(m) && (m.doubt != "" || !p.proven(p.Latest))
	case m.Mirror.Revision != p.Latest:
		return false
	case !m.Mirror.Ready:
		return true
	}
	return (m.Mirror.Restarts > 0 || p.Policy.MinReady != nil) && !p.passed(m.Recalled.MirrorSince, p.steadyTime())
}

// namedDoubts keeps the waits of hundreds of nodes within one API object.
const namedDoubts = 5

// quorum applies the rule for stopping a member that may be serving.
func (p *planner) quorum(m, ignored *member) *Wait {
	floor := p.majority()
	if p.Policy.MinAvailable != nil {
		floor = *p.Policy.MinAvailable
	}
	others, inDoubt := len(p.members)-1, len(p.doubtful)
	if m.doubt != "" {
		inDoubt--
	}
	if ignored != nil && ignored != m && ignored.doubt != "" {
		inDoubt--
	}
	serving := others - inDoubt
	if inDoubt == 0 || serving >= floor {
		return nil
	}
	var doubts []string
	for _, other := range p.doubtful {
		if len(doubts) == namedDoubts && inDoubt > namedDoubts {
			doubts = append(doubts, fmt.Sprintf("and %d more", inDoubt-namedDoubts))
			break
		}
		if other != m && other != ignored {
			doubts = append(doubts, other.name()+" ("+string(other.doubt)+")")
		}
	}
	return &Wait{
		Cause:  fmt.Sprintf("stopping it would leave %d of %d serving; in doubt: %s", serving, len(p.members), strings.Join(doubts, ", ")),
		Remedy: fmt.Sprintf("%d of the others serve", min(floor, others)),
	}
}
