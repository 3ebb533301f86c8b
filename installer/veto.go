package installer

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/keelson-project/keelson/installer/plan"
)

const (
	// checkTimeout leaves a permit time to reach its installer.
	checkTimeout = 3 * time.Second
	// vetoLifetime is how long a refusal stands before the check is asked again.
	vetoLifetime = 3 * time.Second
)

type veto struct {
	reason string
	until  time.Time
}

// vetoes holds the SwapCheck's recent refusals, by node.
type vetoes map[string]veto

func (v vetoes) standing(node string, now time.Time) string {
	if now.Before(v[node].until) {
		return v[node].reason
	}
	delete(v, node)
	return ""
}

// decide returns the next step that the operator's own check does not refuse.
func (c *controller) decide(ctx context.Context, s *plan.Snapshot) plan.Decision {
	for {
		decision := c.Turns.decide(c.operand.Pod, s)
		grant := decision.Grant
		if grant == nil || !grant.Disrupts || c.SwapCheck == nil {
			return decision
		}
		bounded, cancel := context.WithTimeout(ctx, checkTimeout)
		err := c.SwapCheck(bounded, grant.Node, grant.Revision)
		cancel()
		if err == nil {
			return decision
		}
		reason := cmp.Or(err.Error(), "no reason given")
		c.vetoes[grant.Node] = veto{reason: reason, until: c.operand.Clock.Now().Add(vetoLifetime)}
		s.Members[slices.IndexFunc(s.Members, func(m plan.Member) bool { return m.Status.NodeName == grant.Node })].Veto = reason
	}
}
