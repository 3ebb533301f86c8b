package installer

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/installer/plan"
	"github.com/keelson-project/keelson/status"
	"github.com/keelson-project/keelson/status/nodereport"
)

// summarize posts the report, and returns the conditions and the next deadline.
func (c *controller) summarize(seen *observation, decision *plan.Decision) status.Result {
	conditions, wake := plan.Conditions(&seen.Snapshot, decision, seen.state.Raised)
	for i := range seen.Members {
		m := &seen.Members[i]
		c.operand.Report.Override(m.Status.NodeName, cmp.Or(m.Recalled.Blocked, m.Recalled.Drift))
	}
	c.operand.Report.Set(report(&seen.Snapshot, decision, conditions))

	result := status.Result{}.WithConditions(conditions...)
	deadlines := []time.Time{wake, decision.Wake}
	for _, veto := range c.vetoes {
		deadlines = append(deadlines, veto.until)
	}
	for _, deadline := range deadlines {
		if deadline.After(seen.Now) {
			result = result.Merge(status.RequeueAfter(max(-c.operand.Clock.Since(deadline), time.Millisecond)))
		}
	}
	return result
}

func report(s *plan.Snapshot, d *plan.Decision, conditions []metav1.Condition) nodereport.Report {
	mirrors := make(map[string]nodereport.Mirror, len(s.Members))
	for i := range s.Members {
		if m := &s.Members[i]; m.Mirror.Identity != "" {
			mirrors[m.Status.NodeName] = nodereport.Mirror{Revision: m.Mirror.Revision, FallbackFor: m.Mirror.FallbackFor, Message: m.Mirror.FallbackCause}
		}
	}
	waits := make(map[string]string, len(d.Waits))
	for _, wait := range d.Waits {
		waits[wait.Node] = wait.Explanation()
	}
	r := nodereport.Assemble(d.Nodes, mirrors)
	for i, node := range r.Nodes {
		r.Nodes[i].Wait = waits[node.Name]
	}
	r.Rollout.Progress = progress(s, d, conditions)
	return r
}

func progress(s *plan.Snapshot, d *plan.Decision, conditions []metav1.Condition) nodereport.Progress {
	p := nodereport.Progress{Latest: s.Latest, Total: len(s.Members), Paused: len(d.Behind) > 0 && len(d.Waits) == len(d.Behind)}
	if s.Latest == 0 {
		return p
	}
	p.Updated = p.Total - len(d.Behind)
	p.Paused = p.Paused && !slices.ContainsFunc(d.Waits, func(wait plan.Wait) bool { return !wait.Chosen })
	fatal := []string{api.NodeInstallerDegraded, api.InstallerPodPendingDegraded, api.InstallerPodWaitingDegraded}
	for _, condition := range conditions {
		if len(d.Behind) > 0 && condition.Status == metav1.ConditionTrue && slices.Contains(fatal, condition.Type) {
			p.Failure = cmp.Or(p.Failure, status.Bounded(condition.Message))
		}
	}
	return p
}
