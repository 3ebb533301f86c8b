package plan

import (
	"github.com/keelson-project/keelson/api"
)

func (m *Member) name() string { return m.Status.NodeName }

func (m *Member) isTarget() bool { return m.Status.TargetRevision != 0 }

func (i *Installer) foreign() bool { return i.Digest == "" }

func (i *Installer) running() bool { return !i.Report.Phase.Final() }

// swapping reports whether the installer may be changing its node right now.
func (i *Installer) swapping() bool { return i.running() && (i.Permitted || i.foreign()) }

// cutOff reports whether the installer ended without saying whether it swapped.
func (i *Installer) cutOff() bool { return i.Permitted && i.Report.Phase == api.PhaseFailed }

// waiting reports whether the installer has looked at its node and changed nothing.
func (i *Installer) waiting() bool {
	return !i.Permitted && (i.Report.Phase == api.PhaseStaged || i.Report.Phase == api.PhaseBlocked)
}

func (m *Member) find(match func(*Installer) bool) *Installer {
	for i := range m.Installers {
		if match(&m.Installers[i]) {
			return &m.Installers[i]
		}
	}
	return nil
}

func (m *Member) inFlight() bool { return m.find((*Installer).swapping) != nil }

func (m *Member) waitingAt(revision int32) *Installer {
	return m.find(func(i *Installer) bool { return i.Revision == revision && i.waiting() })
}

// witness returns a waiting installer that has looked at the node since any other could have changed it.
func (m *Member) witness() *Installer {
	return m.find(func(witness *Installer) bool {
		return witness.waiting() && m.find(func(other *Installer) bool {
			return other.Permitted && other.Revision > witness.Revision && !witness.Since.After(other.Since)
		}) == nil
	})
}

// contradicted reports whether the node's own evidence belies a ready mirror
// pod, which stays ready all through the old pod's shutdown.
func (m *Member) contradicted() bool {
	witness := m.witness()
	if witness == nil {
		return m.find((*Installer).cutOff) != nil
	}
	return witness.Report.Health == api.HealthDown || witness.Report.OnDisk != m.Mirror.Revision
}

// operandFailed reports whether a revision's pod has failed here and has not recovered.
func (m *Member) operandFailed(revision int32) bool {
	status := &m.Status
	// A fallback counts even when a later retry's installer failed on top of it.
	return status.LastFailedRevision == revision && status.CurrentRevision < revision &&
		(status.LastFailedReason != api.InstallerFailed || status.LastFallbackCount > 0)
}

// reverted reports whether the member's manifest should be a fallback, which differs from its revision's own.
func (m *Member) reverted() bool {
	return m.Mirror.FallbackFor != 0 || m.Status.LastFallbackCount > 0 && m.operandFailed(m.Status.LastFailedRevision)
}

// A doubt is why a member is not known to be serving. The zero doubt is none.
type doubt string

const (
	doubtLease    doubt = "its Lease is overdue"
	doubtReturned doubt = "its node has only just been heard from"
	doubtNode     doubt = "its node is not Ready"
	doubtDrained  doubt = "its node is cordoned with no guard"
	doubtSwapping doubt = "it is being restarted"
	doubtMissing  doubt = "its pod is missing"
	doubtUnready  doubt = "its pod is not ready"
)

func (p *planner) reachable(m *Member) bool { return p.now.Sub(m.Node.Renewed) < LeaseOverdue }

func (p *planner) doubt(m *Member) doubt {
	switch {
	case !p.reachable(m):
		return doubtLease
	case !m.Node.Ready:
		return doubtNode
	case m.Node.Drained:
		return doubtDrained
	case m.inFlight() || m.Mirror.Interim || p.lagging(m):
		return doubtSwapping
	case m.Mirror.Identity == "":
		return doubtMissing
	case !m.Mirror.Ready || m.contradicted():
		return doubtUnready
	case !p.passed(m.Recalled.BackSince, returnDelay):
		return doubtReturned
	}
	return ""
}

// behind reports whether a member lacks the latest revision. After the API is
// restored from a backup, a node can be behind with a higher number.
func (p *planner) behind(m *Member) bool {
	return m.Status.CurrentRevision < p.Latest || p.Latest > 0 && m.Mirror.Revision >= p.Latest && !p.shows(m, p.Latest)
}

// shows reports whether a member's mirror pod is of a revision. library-go's manifests have no digest to compare.
func (p *planner) shows(m *Member, revision int32) bool {
	known, ok := p.Revisions[revision]
	return m.Mirror.Revision == revision && (!ok || m.Mirror.Digest == "" || m.Mirror.Digest == known.Digest)
}

// lagging reports whether a mirror pod has yet to show how a failed swap ended.
func (p *planner) lagging(m *Member) bool {
	failed := m.Status.LastFailedRevision
	if !m.operandFailed(failed) || m.Mirror.FallbackFor == failed || m.witness() != nil ||
		m.Status.LastFailedReason == api.OperandFailed && m.Mirror.Revision == failed {
		return false
	}
	return !p.passed(m.Recalled.FailedAt, api.ReadyTimeout)
}
