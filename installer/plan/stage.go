package plan

// stage starts installers for the next few members.
func (p *planner) stage(queue []*member) {
	room := stageAhead
	for _, m := range queue {
		if m.installer == nil {
			if room == 0 || !p.worthStaging(m) || !p.launchDue(m) || m.nameTaken() {
				continue
			}
			p.decision.Launch = append(p.decision.Launch, Launch{
				Node: m.name(), Revision: m.job.revision, Retry: NextRetry(&m.Status, m.job.revision),
			})
		}
		if room > 0 && !p.stuck(m) {
			room--
		}
	}
}

func (p *planner) launchDue(m *member) bool {
	if m.job.inspect {
		return p.installerDue(m, m.job.revision)
	}
	return p.retryDue(m, m.job.revision)
}

func (m *member) nameTaken() bool {
	retry := NextRetry(&m.Status, m.job.revision)
	return m.find(func(i *Installer) bool { return i.Revision == m.job.revision && i.Retry == retry }) != nil
}

// worthStaging spares the API while the gate is shut on grounds that no evidence from the node could change.
func (p *planner) worthStaging(m *member) bool {
	return m.doubt != "" || m.isTarget() || m.job.inspect || p.gate(m, p.lookPast(m)) == nil
}

// lookPast names the member whose swap is under way, or else m, so that a gate
// can be asked what it will say when m's turn comes.
func (p *planner) lookPast(m *member) *member {
	if p.target != nil && p.reachable(&p.target.Member) {
		return p.target
	}
	return m
}

// stuck reports whether a member's installer should not keep others from being staged.
func (p *planner) stuck(m *member) bool {
	if m.Recalled.Blocked != "" {
		return true
	}
	if m.installer == nil {
		return false
	}
	if p.ready(m) {
		return p.gate(m, p.lookPast(m)) != nil || m.Veto != ""
	}
	return m.installer.Permitted && !m.isTarget() || !m.installer.Permitted && p.passed(m.installer.Since, stagingPatience)
}
