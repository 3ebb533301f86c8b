package plan

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/keelson-project/keelson/api"
)

// Memory dates what it sees by the operator's clock, and keeps what departed
// installers found. Losing it only lengthens a wait or repeats a check. The
// zero Memory is ready to use.
type Memory struct {
	members map[string]*recollection
}

type recollection struct {
	Recalled
	mirror     Mirror
	installers []Installer
	// overdue starts true, since a node may have come back just before the operator started.
	overdue  bool
	failedAt time.Time
	// trusted is the pod whose manifest is known to match the disk.
	trusted string
	// current is the revision that Drift is about.
	current int32
	// checked is the pod's state at the last look at the disk.
	checked podState
	// adopt trusts the next healthy pod, which an installer has just put there.
	adopt bool
}

type podState struct {
	identity string
	ready    bool
	valid    bool
}

// Recall fills in each member's Recalled and each installer's Since.
func (memory *Memory) Recall(s *Snapshot) {
	if memory.members == nil {
		memory.members = map[string]*recollection{}
	}
	for i := range s.Members {
		m := &s.Members[i]
		r := memory.members[m.Status.NodeName]
		if r == nil {
			r = &recollection{Recalled: Recalled{MirrorSince: s.Now, UnreadySince: s.Now}, mirror: m.Mirror, overdue: true, adopt: true}
			memory.members[m.Status.NodeName] = r
		}
		r.date(m, s.Now)
		r.recallDisk(m, s.Now)
		m.Recalled = r.Recalled
	}
	if len(memory.members) > len(s.Members) {
		staying := make(map[string]*recollection, len(s.Members))
		for i := range s.Members {
			staying[s.Members[i].name()] = memory.members[s.Members[i].name()]
		}
		memory.members = staying
	}
}

func (r *recollection) date(m *Member, now time.Time) {
	if r.mirror.Ready {
		r.UnreadySince = now
	}
	if r.mirror != m.Mirror {
		r.mirror, r.MirrorSince = m.Mirror, now
	}

	if slices.ContainsFunc(r.installers, func(i Installer) bool { return i.swapping() }) {
		r.SwappedAt = now
	}

	overdue := now.Sub(m.Node.Renewed) >= LeaseOverdue
	if r.overdue && !overdue {
		r.BackSince = cmp.Or(m.Node.Steady, m.Node.Renewed)
	}
	r.overdue = overdue

	if failed := m.Status.LastFailedTime; failed != nil && !failed.Time.Equal(r.failedAt) {
		r.failedAt, r.FailedAt = failed.Time, failed.Time
		if failed.After(now) {
			r.FailedAt = now
		}
	}

	for i := range m.Installers {
		installer := &m.Installers[i]
		installer.Since = now
		for _, seen := range r.installers {
			if seen.Pod == installer.Pod && seen.Report == installer.Report && seen.Permitted == installer.Permitted {
				installer.Since = seen.Since
			}
		}
	}
	r.installers = append(r.installers[:0], m.Installers...)
}

func (r *recollection) recallDisk(m *Member, now time.Time) {
	state := podState{identity: m.Mirror.Identity, ready: m.Mirror.Ready, valid: true}
	if r.current != m.Status.CurrentRevision {
		r.current, r.Drift, r.checked = m.Status.CurrentRevision, "", podState{}
	}
	for i := range m.Installers {
		installer := &m.Installers[i]
		switch report := installer.Report; {
		case installer.Permitted:
			r.Blocked, r.Refused, r.Drift, r.checked, r.adopt = "", 0, "", podState{}, true
		case installer.waiting():
			if r.Blocked, r.Refused, r.CheckedAt = "", 0, now; report.Phase == api.PhaseBlocked {
				r.Blocked = report.Message
			}
			if report.Reason == api.ReasonForeignManifest {
				r.Refused = installer.Revision
			}
			if installer.Revision == m.Status.CurrentRevision {
				r.Drift, r.checked, r.trusted, r.adopt = drift(m, installer), state, "", false
			}
		}
	}
	if r.checked == state && r.Drift == "" && r.Blocked == "" ||
		r.adopt && m.Mirror.Ready && !m.Mirror.Altered && m.Mirror.Revision == m.Status.CurrentRevision {
		r.trusted = m.Mirror.Identity
		r.adopt = r.adopt && m.inFlight()
	}
	healthy := m.Mirror.Ready && m.Mirror.Identity == r.trusted
	if healthy {
		r.checked = podState{} // the next failure is a new one
	}
	r.Unchecked = !healthy && r.checked != state
}

// drift says how a node's disk differs from the revision that it should hold.
func drift(m *Member, installer *Installer) string {
	switch report := installer.Report; {
	case report.OnDisk != 0 && report.OnDisk != installer.Revision:
		return fmt.Sprintf("the manifest is of revision %d", report.OnDisk)
	case report.Drift != "":
		return report.Drift
	case report.InPlace, report.OnDisk != 0 && m.reverted():
		return ""
	case report.OnDisk == 0:
		return "the manifest is missing or has no revision"
	default:
		return "the manifest has been changed"
	}
}
