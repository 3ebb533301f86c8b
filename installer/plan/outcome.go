package plan

import (
	"slices"
	"time"

	operatorv1 "github.com/openshift/api/operator/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-project/keelson/api"
)

// recordOutcomes moves what a member's installers have to say into its status.
func (p *planner) recordOutcomes(m *member) {
	for i := range m.Installers {
		installer := &m.Installers[i]
		if installer.foreign() {
			continue // an installer of ours will look at what it left
		}
		if p.stalled(m, installer) {
			installer.Report = api.Report{Phase: api.PhaseFailed, Message: "the installer stopped making progress"}
			p.remove(installer)
		}
		switch installer.Report.Phase {
		case api.PhaseConfirmed:
			p.confirm(m, installer)
		case api.PhaseFailed:
			p.fail(m, installer, api.InstallerFailed)
		case api.PhaseOperandFailed:
			p.fail(m, installer, api.OperandFailed)
		case api.PhaseReverted:
			p.fail(m, installer, api.OperandFailedFallback)
		case api.PhaseStaged, api.PhaseBlocked, api.PhaseUnattended:
		}
	}
	// A startup monitor can revert with no installer left to tell of it.
	failed, status := m.Mirror.FallbackFor, &m.Status
	known := status.LastFailedRevision > failed || status.LastFailedRevision == failed && status.LastFallbackCount > 0
	if failed > status.CurrentRevision && failed <= p.Latest && !known && !m.inFlight() {
		p.record(m, failed, api.OperandFailedFallback, m.Mirror.FallbackCause)
	}
}

func (p *planner) stalled(m *member, installer *Installer) bool {
	if !installer.running() || !installer.Started || !p.reachable(&m.Member) {
		return false
	}
	limit := installerMargin
	if installer.Permitted {
		limit += p.Revisions[installer.Revision].Allowance + p.steadyTime()
	}
	return p.passed(installer.Since, limit)
}

func (p *planner) confirm(m *member, installer *Installer) {
	status := &m.Status
	if revision, ok := p.Revisions[installer.Revision]; ok && revision.Digest != installer.Digest || installer.Revision > p.Latest {
		return // made for an API that has since been restored from a backup
	}
	status.CurrentRevision = max(status.CurrentRevision, installer.Revision)
	if status.TargetRevision == installer.Revision {
		status.TargetRevision = 0
	}
	if status.LastFailedRevision == installer.Revision {
		clearFailure(status)
	}
	m.served = m.Request != ""
}

// recordable reports whether an installer's failure is news that the status has room for.
func (p *planner) recordable(m *member, installer *Installer) bool {
	status := &m.Status
	return installer.Retry == NextRetry(status, installer.Revision) &&
		installer.Revision >= status.LastFailedRevision && installer.Revision <= p.Latest
}

func (p *planner) fail(m *member, installer *Installer, reason string) {
	if p.recordable(m, installer) {
		p.record(m, installer.Revision, reason, Describe(installer.Report.Reason, installer.Report.Message))
	}
}

func (p *planner) record(m *member, revision int32, reason, cause string) {
	status := &m.Status
	// The failure of a retry's installer must not hide that the operand failed, which halts the rollout.
	hidesOperandFailure := reason == api.InstallerFailed && m.operandFailed(revision)
	if status.LastFailedRevision != revision {
		clearFailure(status)
	}
	status.LastFailedRevision = revision
	status.LastFailedTime = &metav1.Time{Time: p.now}
	m.Recalled.FailedAt = p.now
	if !hidesOperandFailure {
		status.LastFailedReason = reason
		status.LastFailedRevisionErrors = []string{cause}
	}
	if reason == api.OperandFailedFallback {
		status.LastFallbackCount++
	} else {
		status.LastFailedCount++
	}
	if reason != api.InstallerFailed && status.TargetRevision == revision {
		status.TargetRevision = 0
	}
}

// Describe joins a reason and a message, of which either may be empty.
func Describe(reason, message string) string {
	if reason == "" || message == "" {
		return reason + message
	}
	return reason + ": " + message
}

func clearFailure(status *operatorv1.NodeStatus) {
	status.LastFailedRevision, status.LastFailedCount, status.LastFallbackCount = 0, 0, 0
	status.LastFailedReason, status.LastFailedTime, status.LastFailedRevisionErrors = "", nil, nil
}

// retryDue reports whether a revision may be tried on a member, given its failures there.
func (p *planner) retryDue(m *member, revision int32) bool {
	status := &m.Status
	if status.LastFailedRevision != revision {
		return true
	}
	after := func(first, limit time.Duration, failures int) bool {
		return p.passed(m.Recalled.FailedAt, backoff(first, limit, failures))
	}
	switch status.LastFailedReason {
	case api.OperandFailedFallback:
		// Each retry is an outage on that node, so there are few.
		return status.LastFallbackCount < maxFallbacks && after(10*time.Minute, time.Hour, status.LastFallbackCount)
	case api.OperandFailed:
		// The pod was left in place. Only its recovery, or a new identity for the kubelet, can help.
		// A later pod shows that the record is from a backup.
		helps := m.Mirror.Revision >= revision && (m.Mirror.Ready || m.Mirror.Rejected || !p.shows(&m.Member, revision))
		return (helps || revision == status.CurrentRevision) && after(5*time.Second, 5*time.Minute, status.LastFailedCount)
	default:
		return p.installerDue(m, revision)
	}
}

// installerDue reports whether an installer may be started, if only to look at the node.
func (p *planner) installerDue(m *member, revision int32) bool {
	status := &m.Status
	return status.LastFailedRevision != revision ||
		p.passed(m.Recalled.FailedAt, backoff(time.Second, 5*time.Minute, status.LastFailedCount))
}

// sweep removes the installers that have no further use.
func (p *planner) sweep(m *member) {
	for i := range m.Installers {
		if installer := &m.Installers[i]; !p.useful(m, installer) {
			p.remove(installer)
		}
	}
}

func (p *planner) useful(m *member, installer *Installer) bool {
	switch {
	case installer.foreign():
		return installer.running() && installer.Revision == m.Status.TargetRevision
	case installer.swapping():
		// It can still revert, until a successor takes the node over.
		return m.find(func(other *Installer) bool { return other.Permitted && other.Revision > installer.Revision }) == nil
	case installer.cutOff():
		// It is the only record that the node may have been changed.
		succeeded := m.find(func(other *Installer) bool { return other.swapping() && other.Revision >= installer.Revision }) != nil
		return !succeeded && m.witness() == nil && (installer != m.installer || !p.passed(installer.Since, unrecordedBackoff))
	case installer != m.installer:
		return false
	case installer.Report.Phase == api.PhaseUnattended:
		// Staging it again could only time out again, while an image or another node is slow.
		return installer.Pulling != "" || p.target != nil && p.target != m && p.target.inFlight() && p.reachable(&p.target.Member) && m.doubt == ""
	case installer.Report.Phase == api.PhaseConfirmed:
		return false
	case installer.running():
		return true
	default:
		return !p.passed(installer.Since, unrecordedBackoff)
	}
}

func (p *planner) remove(installer *Installer) {
	if !slices.Contains(p.decision.Remove, installer.Pod) {
		p.decision.Remove = append(p.decision.Remove, installer.Pod)
	}
}
