package plan

// A survey holds what each member's decision needs to know of all the others,
// so that a pass takes time in proportion to the members.
type survey struct {
	// serving counts the members that are not doubtful.
	serving int
	// touched counts those that have, or may have, the latest revision.
	touched int
	// failed are those on which the latest revision's pod has failed.
	doubtful, failed []*member
	// provenLatest says that one has been confirmed on it.
	provenLatest bool

	// unsteadyMembers is worked out on demand, since asking sets a deadline.
	unsteadyMembers []*member
	unsteadyKnown   bool
}

func (p *planner) count(m *member) {
	if m.doubt == "" {
		p.serving++
	} else {
		p.doubtful = append(p.doubtful, m)
	}
	if p.touches(m) {
		p.touched++
	}
	if m.operandFailed(p.Latest) {
		p.failed = append(p.failed, m)
	}
	p.provenLatest = p.provenLatest || m.Status.CurrentRevision >= p.Latest && !m.behind
}

func (p *planner) touches(m *member) bool { return !m.behind || p.trying(m) }

func (p *planner) othersTouched(m *member) int {
	if p.touches(m) {
		return p.touched - 1
	}
	return p.touched
}

func (p *planner) allUnsteady() []*member {
	if !p.unsteadyKnown {
		p.unsteadyKnown = true
		for _, m := range p.members {
			if p.unsteady(m) {
				p.unsteadyMembers = append(p.unsteadyMembers, m)
			}
		}
	}
	return p.unsteadyMembers
}
