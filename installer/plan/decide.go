package plan

import (
	"cmp"
	"slices"

	operatorv1 "github.com/openshift/api/operator/v1"

	"github.com/keelson-project/keelson/api"
)

type planner struct {
	*Snapshot
	timer
	survey
	members  []*member
	target   *member
	decision Decision
}

// A member is a Member with what one decision has worked out about it.
type member struct {
	Member
	doubt  doubt
	behind bool
	job    job
	// installer is the pod for the job, if there is one.
	installer *Installer
	served    bool
}

// Decide returns the next step of the rollout. It leaves the Snapshot as it was.
func Decide(s *Snapshot) Decision {
	p := newPlanner(s)
	for _, m := range p.members {
		p.recordOutcomes(m)
	}
	p.assess()
	queue := p.queue()
	p.advance(queue)
	p.stage(queue)
	p.decision.Turn = p.turn(queue)

	p.decision.Nodes = make([]operatorv1.NodeStatus, len(p.members))
	for i, m := range p.members {
		p.sweep(m)
		p.explain(m)
		p.decision.Nodes[i] = m.Status
		if m.served {
			p.decision.Served = append(p.decision.Served, m.name())
		}
		if m.behind {
			p.decision.Behind = append(p.decision.Behind, m.name())
		}
	}
	p.decision.Wake = p.wake
	return p.decision
}

func newPlanner(s *Snapshot) *planner {
	p := &planner{Snapshot: s, timer: timer{now: s.Now}, members: make([]*member, len(s.Members))}
	members := make([]member, len(s.Members))
	for i := range members {
		members[i].Member = s.Members[i]
		members[i].Installers = slices.Clone(s.Members[i].Installers)
		p.members[i] = &members[i]
	}
	return p
}

func (p *planner) assess() {
	for _, m := range p.members {
		m.doubt, m.behind = p.doubt(&m.Member), p.behind(&m.Member)
		p.count(m)
		if m.isTarget() {
			p.target = m
		}
	}
	for _, m := range p.members {
		m.job = p.assign(m)
		if m.job.revision == 0 {
			continue
		}
		digest, retry := p.Revisions[m.job.revision].Digest, NextRetry(&m.Status, m.job.revision)
		m.installer = m.find(func(i *Installer) bool {
			return i.Revision == m.job.revision && i.Digest == digest && i.Retry == retry
		})
	}
}

// queue orders the members that have a job and can be reached.
func (p *planner) queue() []*member {
	var queue []*member
	for _, m := range p.members {
		if m.job.revision != 0 && p.reachable(&m.Member) {
			queue = append(queue, m)
		}
	}
	if len(queue) > 0 {
		for _, m := range p.members {
			p.passed(m.Node.Renewed, LeaseOverdue) // silence raises no event
		}
	}
	slices.SortStableFunc(queue, func(a, b *member) int {
		return cmp.Or(cmp.Compare(a.urgency(), b.urgency()), cmp.Compare(a.Status.CurrentRevision, b.Status.CurrentRevision))
	})
	return queue
}

// urgency is lowest for the member that should go first, so that a rollout
// troubles as few members as it can.
func (m *member) urgency() int {
	switch {
	case m.isTarget():
		return 0
	case m.doubt != "" && m.doubt != doubtReturned:
		return 1
	case m.Status.LastFailedRevision > m.Status.CurrentRevision && m.Status.LastFailedReason != api.InstallerFailed:
		return 2
	}
	return 3
}

// advance permits at most one swap, and moves the target to it.
func (p *planner) advance(queue []*member) {
	target := p.target
	if target != nil && target.job.revision > target.Status.TargetRevision && !target.inFlight() {
		target.Status.TargetRevision = target.job.revision
	}
	free := target == nil || p.releasable(target)
	var awaited *member
	for _, m := range queue {
		if m != target && !free || awaited != nil && m.urgency() > awaited.urgency() {
			break
		}
		if p.ready(m) && p.gate(m, nil) == nil {
			p.grant(m)
			return
		}
		if awaited == nil && m != target && p.aboutToBeReady(m) {
			awaited = m
		}
	}
	if target != nil && free && !target.inFlight() && (target.job.revision == 0 || target.job.inspect && p.reachable(&target.Member)) {
		target.Status.TargetRevision, p.target = 0, nil
	}
}

// ready reports whether only the gate stands between a member and its swap.
func (p *planner) ready(m *member) bool {
	_, staged := m.evidence()
	return staged && !m.job.inspect && m.installer.Pulling == "" &&
		m.find(func(i *Installer) bool { return i.foreign() && i.running() }) == nil
}

func (p *planner) aboutToBeReady(m *member) bool {
	if m.job.inspect || m.Recalled.Blocked != "" || m.Status.LastFailedRevision == m.job.revision || p.ready(m) {
		return false
	}
	if m.installer == nil {
		return p.worthStaging(m)
	}
	return !m.installer.Permitted && m.installer.Problem == "" && !p.passed(m.installer.Since, stagingPatience)
}

// releasable reports whether another member may become the target. The target
// is the lasting record that its node may have been changed, so it is given up
// only once that node is accounted for, or counts as doubtful in any case.
func (p *planner) releasable(m *member) bool {
	if !p.reachable(&m.Member) {
		return true
	}
	if installer := m.find((*Installer).swapping); installer != nil {
		return installer.Report.Health == api.HealthDown && p.serving < p.majority() &&
			m.Mirror.Revision == installer.Revision && m.Mirror.Running && !m.Mirror.Ready &&
			p.passed(m.Recalled.MirrorSince, quorumPatience) && p.passed(installer.Since, quorumPatience)
	}
	return m.job.revision == 0 || m.witness() != nil && (!m.Mirror.Ready || !m.contradicted())
}

func (p *planner) grant(m *member) {
	if p.target != nil {
		p.target.Status.TargetRevision = 0
	}
	m.Status.TargetRevision, p.target = m.job.revision, m
	report := m.installer.Report
	p.decision.Grant = &Grant{
		Node: m.name(), Pod: m.installer.Pod, Revision: m.job.revision,
		Disrupts: !report.InPlace && !m.down(),
		Permit: api.Permit{
			Challenge: report.Challenge, Soak: p.soak(m.job.revision), RevertAcrossImages: p.Policy.RevertAcrossImages,
		},
	}
}
