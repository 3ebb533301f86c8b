package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/status"
)

const (
	// outageGrace is how long nothing may be seen to serve before that is believed.
	outageGrace = 10 * time.Second
	// crashGrace is how long an operand at rest may fail to start before it is Degraded.
	crashGrace = time.Minute
	// pendingGrace is how long an installer may fail to start before it is Degraded.
	pendingGrace = 5 * time.Minute
	// tolerated is how many failures of an installer are ordinary, as at a reboot.
	tolerated = 2
)

// ConditionTypes lists what Conditions returns.
func ConditionTypes() []string {
	return []string{
		api.StaticPodsAvailable, api.NodeInstallerProgressing, api.NodeInstallerDegraded, api.StaticPodsDegraded,
		api.MissingStaticPodDegraded, api.InstallerPodPendingDegraded, api.InstallerPodWaitingDegraded, api.InstallerPodNetworkingDegraded,
	}
}

type reporter struct {
	*Snapshot
	timer
	decision *Decision
	// decided is the members with their statuses as committed.
	decided []Member
	waits   map[string]Wait
	raised  func(conditionType string) bool
}

// Conditions says how a rollout stands once a Decision is committed, and when
// that would change though nothing else does. Raised tells which conditions are
// published as True: those stand while their cause lasts, whatever its age.
func Conditions(s *Snapshot, d *Decision, raised func(conditionType string) bool) (conditions []metav1.Condition, wake time.Time) {
	r := &reporter{Snapshot: s, timer: timer{now: s.Now}, decision: d, raised: raised, decided: slices.Clone(s.Members)}
	for i := range r.decided {
		r.decided[i].Status = d.Nodes[i]
	}
	r.waits = make(map[string]Wait, len(d.Waits))
	for _, wait := range d.Waits {
		r.waits[wait.Node] = wait
	}
	conditions = []metav1.Condition{
		r.available(), r.progressing(),
		r.degraded(api.NodeInstallerDegraded, r.failure),
		r.degraded(api.StaticPodsDegraded, r.unhealthy),
		r.degraded(api.MissingStaticPodDegraded, r.neverAppeared),
		r.degraded(api.InstallerPodPendingDegraded, r.installerPending),
		r.degraded(api.InstallerPodWaitingDegraded, r.installerWaiting),
		// Installers use the host's network.
		status.Condition(api.InstallerPodNetworkingDegraded, false, status.ReasonAsExpected, ""),
	}
	return conditions, r.wake
}

func (r *reporter) lasted(conditionType string, since time.Time, grace time.Duration) bool {
	return r.raised(conditionType) || r.passed(since, grace)
}

func (r *reporter) available() metav1.Condition {
	var absent []string
	for i := range r.Members {
		if m := &r.Members[i]; !m.Mirror.Ready || m.Node.Silent {
			absent = append(absent, m.name())
		}
	}
	// The message holds no count, which would cost two writes at each swap.
	if len(absent) < len(r.Members) || r.raised(api.StaticPodsAvailable) && r.excused() {
		return status.Condition(api.StaticPodsAvailable, true, status.ReasonAsExpected, "")
	}
	if len(absent) == 0 {
		return status.Condition(api.StaticPodsAvailable, false, "ZeroNodesActive", "no node is selected")
	}
	return status.Condition(api.StaticPodsAvailable, false, "ZeroNodesActive", "no pod is ready on "+strings.Join(absent, ", "))
}

// excused reports whether an outage is too young to believe, or is a lone member's permitted swap.
func (r *reporter) excused() bool {
	for i := range r.Members {
		m := &r.Members[i]
		if m.Node.Silent {
			continue
		}
		if installer := m.find((*Installer).swapping); installer != nil && len(r.Members) == 1 &&
			!r.passed(installer.Since, r.Revisions[installer.Revision].Allowance) {
			return true
		}
		if !r.passed(m.Recalled.UnreadySince, outageGrace) || len(r.Members) == 1 && !r.passed(m.Recalled.SwappedAt, outageGrace) {
			return true
		}
	}
	return false
}

func (r *reporter) progressing() metav1.Condition {
	behind, total := len(r.decision.Behind), len(r.Members)
	switch {
	case r.Latest == 0:
		return status.Condition(api.NodeInstallerProgressing, true, "AwaitingRevision", "there is no revision yet")
	case behind == 0:
		return status.Condition(api.NodeInstallerProgressing, false, "AllNodesAtLatestRevision",
			fmt.Sprintf("%d of %d nodes are at revision %d", total, total, r.Latest))
	}
	lines := []string{fmt.Sprintf("%d of %d nodes are at revision %d", total-behind, total, r.Latest)}
	for _, wait := range r.decision.Waits {
		lines = append(lines, wait.String())
	}
	return status.Condition(api.NodeInstallerProgressing, true, status.ReasonRollingOut, strings.Join(lines, "\n"))
}

// A complaint is one member's part in a Degraded condition. The zero complaint is none.
type complaint struct{ reason, message string }

func (r *reporter) degraded(conditionType string, examine func(m *Member) complaint) metav1.Condition {
	var reason string
	var lines []string
	for i := range r.decided {
		m := &r.decided[i]
		if found := examine(m); found.reason != "" {
			reason, lines = cmp.Or(reason, found.reason), append(lines, m.name()+": "+found.message)
		}
	}
	return status.Condition(conditionType, reason != "", cmp.Or(reason, status.ReasonAsExpected), strings.Join(lines, "\n"))
}

func (r *reporter) failure(m *Member) complaint {
	failed := m.Status.LastFailedRevision
	cause := strings.Join(m.Status.LastFailedRevisionErrors, "; ")
	switch {
	case m.Recalled.Refused == r.Latest && m.Status.CurrentRevision < r.Latest:
		return complaint{api.ReasonForeignManifest, m.Recalled.Blocked}
	case failed == 0 || failed != r.Latest || m.Status.CurrentRevision >= failed && m.Recalled.Drift == "":
		return complaint{}
	case m.Status.LastFailedReason == api.OperandFailedFallback:
		return complaint{api.OperandFailedFallback, fmt.Sprintf("revision %d failed and was reverted: %s", failed, cause)}
	case m.Status.LastFailedReason == api.OperandFailed:
		return complaint{api.OperandFailed, fmt.Sprintf("revision %d failed and is still in place: %s", failed, cause)}
	case m.Status.LastFailedCount > tolerated:
		return complaint{"InstallerPodFailed", fmt.Sprintf("revision %d cannot be installed: %s", failed, cause)}
	}
	return complaint{}
}

func (r *reporter) unhealthy(m *Member) complaint {
	lasted := func(grace time.Duration) bool {
		return r.lasted(api.StaticPodsDegraded, m.Recalled.UnreadySince, grace)
	}
	current := m.Status.CurrentRevision
	var found complaint
	switch {
	case m.inFlight():
		return complaint{} // its installer keeps the deadlines
	case m.Recalled.Drift != "":
		found = complaint{"Drift", fmt.Sprintf("the disk differs from revision %d: %s", current, m.Recalled.Drift)}
	case m.Mirror.Altered && m.Recalled.Unchecked && r.raised(api.StaticPodsDegraded):
		found = complaint{"Drift", fmt.Sprintf("the pod differs from revision %d", current)}
	case m.Mirror.Ready || current == 0:
		return complaint{}
	case m.Mirror.Problem != "" && lasted(crashGrace):
		found = complaint{"OperandFailing", m.Mirror.Problem}
	case m.Mirror.Identity == "" && lasted(api.ReadyTimeout):
		found = complaint{"OperandMissing", string(doubtMissing)}
	case m.Mirror.Identity != "" && lasted(max(api.ReadyTimeout, r.Revisions[current].Allowance)):
		found = complaint{"OperandNotReady", string(doubtUnready)}
	default:
		return complaint{}
	}
	if wait := r.waits[m.name()]; wait.Remedy != "" && current == r.Latest {
		found.message += "; the repair of " + wait.String()
	}
	return found
}

func (r *reporter) neverAppeared(m *Member) complaint {
	if r.Latest == 0 || m.Status.LastFailedReason != api.OperandFailed || !m.operandFailed(r.Latest) || m.Mirror.Revision == r.Latest {
		return complaint{}
	}
	return complaint{"MissingStaticPod", fmt.Sprintf("the manifest of revision %d was written, but its pod has not appeared", r.Latest)}
}

func (r *reporter) installerPending(m *Member) complaint {
	stuck := m.find(func(i *Installer) bool {
		return i.running() && !i.Started && i.Problem == "" && !m.Node.Silent && r.passed(i.Since, pendingGrace)
	})
	if stuck == nil {
		return complaint{}
	}
	return complaint{"InstallerPending", "pod " + stuck.Pod + " has not started"}
}

func (r *reporter) installerWaiting(m *Member) complaint {
	stuck := m.find(func(i *Installer) bool {
		return i.Problem != "" && r.lasted(api.InstallerPodWaitingDegraded, i.Since, pendingGrace)
	})
	if stuck == nil {
		return complaint{}
	}
	return complaint{"ContainerWaiting", stuck.Problem}
}
