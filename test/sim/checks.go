package sim

import (
	"slices"
	"time"

	operatorv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/installer/plan"
	"github.com/keelson-project/keelson/status"
	"github.com/keelson-project/keelson/status/statustest"
)

const (
	// blindWindow is the longest that a peer's own failure can go unknown: a
	// silence just too short to be overdue, its kubelet's next report, and a permit's life.
	blindWindow = plan.LeaseOverdue + statusPeriod + api.PermitLifetime + time.Second
	// faultsEnd is how long after the calm a fault can still be in force.
	faultsEnd = 2*time.Minute + time.Second
	// quietTime is how long all must stay as it is, once it is right.
	quietTime = 30 * time.Second
	// patience covers the two retries of a reverted revision.
	patience = 50 * time.Minute
)

type checks struct {
	restored  bool
	resizedAt instant

	board     *status.Board
	reporter  *status.Reporter
	reported  []metav1.Condition
	published statustest.Status

	mended     bool
	quietSince instant
	serial     int
}

// checkSwap judges a swap by the truth, not by what the operator believes.
func (w *world) checkSwap(n *node, r *revision) {
	w.tally.Swaps++
	if n.lastKnownGood == r {
		w.tally.Repairs++
	}
	if known := n.lastKnownGood; known != nil && known.number > r.number && n.manifest.revision == known &&
		!w.checks.restored && w.entry(n).CurrentRevision >= known.number {
		w.fail("%s went back from revision %d to %d", n.name, known.number, r.number)
	}
	if r.quality == unpullable {
		w.fail("%s was given an image that it cannot pull", n.name)
	}
	if !n.serving {
		return
	}
	var lost []string
	for _, peer := range w.nodes {
		if peer != n && !peer.serving && (peer.ourDoing || w.now-max(peer.lostAt, peer.endedAt) > blindWindow) {
			lost = append(lost, peer.name)
		}
	}
	if len(lost) > 0 && len(w.nodes)-1-len(lost) <= len(w.nodes)/2 && w.now-w.checks.resizedAt > api.PermitLifetime {
		w.fail("%s was stopped while %v of %d nodes were known not to serve", n.name, lost, len(w.nodes))
	}
	soaked := w.policy.MinReady == nil || *w.policy.MinReady > 0
	if r.quality != good && soaked && !w.checks.restored {
		if r.victim != nil && r.victim != n {
			w.fail("revision %d, which %s, reached %s after %s", r.number, r.quality, n.name, r.victim.name)
		}
		r.victim = n
	}
}

func (w *world) entry(n *node) operatorv1.NodeStatus {
	entries := w.api.resource.nodes
	return entries[slices.IndexFunc(entries, func(e operatorv1.NodeStatus) bool { return e.NodeName == n.name })]
}

func (w *world) checkCommit(before, after []operatorv1.NodeStatus) {
	for i := range after {
		if e := after[i]; w.tracing && !sameNodes(before[i:i+1], after[i:i+1]) {
			w.log("status %s: current %d, target %d, failed %d %s", e.NodeName, e.CurrentRevision, e.TargetRevision, e.LastFailedRevision, e.LastFailedReason)
		}
	}
	latest := w.api.resource.latest
	seen := epoch.Add(w.now)
	err := statustest.Checker{}.Change(
		statustest.Status{Seen: seen, LatestRevision: latest, Nodes: before}, statustest.Status{Seen: seen, LatestRevision: latest, Nodes: after})
	if err != nil {
		w.fail("%w", err)
	}
}

func (w *world) checkPrune(o *operator, number int32) {
	for _, n := range w.nodes {
		e := w.entry(n)
		// What a stale cache cannot know of is newer than all that it would prune.
		if e.CurrentRevision == number || e.TargetRevision == number && o.resource.version == w.api.resource.version {
			w.fail("revision %d was pruned while %s needs it", number, n.name)
		}
	}
}

func (w *world) checkDisks() {
	for _, n := range w.nodes {
		for _, needed := range []*revision{n.manifest.revision, n.lastKnownGood} {
			if needed != nil && !slices.ContainsFunc(n.directories, func(r *revision) bool { return r.number == needed.number }) {
				w.fail("%s lacks the files of revision %d", n.name, needed.number)
			}
		}
	}
}

// publish takes the conditions through the real status layer and its checker.
func (w *world) publish(o *operator, s *plan.Snapshot, d *plan.Decision) time.Time {
	c := &w.checks
	conditions, wake := plan.Conditions(s, d, func(conditionType string) bool {
		return meta.IsStatusConditionTrue(c.published.Conditions, conditionType)
	})
	// Like the real Publisher, it does not write every passing message.
	same := func(a, b metav1.Condition) bool { return a.Status == b.Status && a.Reason == b.Reason }
	if o.deposedAt != never || slices.Equal(conditions, c.reported) || slices.EqualFunc(conditions, c.reported, same) && !w.sampled() {
		return wake
	}
	if c.board == nil {
		c.board = &status.Board{}
		c.reporter = c.board.Declare(status.Source{Name: "Installer", Conditions: plan.ConditionTypes()})
	}
	c.reported = conditions
	c.reporter.Report(status.Result{}.WithConditions(conditions...))
	now := epoch.Add(w.now)
	summary := status.Summarize(c.board.Snapshot(), status.Published{Conditions: c.published.Conditions}, now)
	next := statustest.Status{Seen: now, Conditions: status.Overlay(c.published.Conditions, summary.Conditions, nil, now)}
	if err := (statustest.Checker{}).Change(c.published, next); err != nil {
		w.fail("%w", err)
	}
	for _, transition := range status.Transitions(c.published.Conditions, next.Conditions) {
		if transition.From != "" {
			w.log("%s=%s %s", transition.To.Type, transition.To.Status, transition.To.Message)
		}
	}
	c.published = next
	return wake
}

func (w *world) sampled() bool { return w.api.serial%64 == 0 }

// finished reports whether the run has converged and stayed quiet, and fails it if that takes too long.
func (w *world) finished() bool {
	c := &w.checks
	if w.now < w.calm+faultsEnd {
		return false
	}
	if !c.mended {
		c.mended = true
		w.mend()
	}
	if c.serial != w.api.serial {
		c.serial, c.quietSince = w.api.serial, w.now
	}
	problem := w.unconverged()
	if problem != "" && w.now > w.calm+patience {
		w.fail("the faults have stopped, but %s; conditions: %v", problem, c.reported)
	}
	return problem == "" && w.now-c.quietSince >= quietTime
}

// mend does what only a person can: replace a bad revision, or, with repair off, one whose manifest was lost.
func (w *world) mend() {
	drifted := slices.ContainsFunc(w.nodes, func(n *node) bool { return n.manifest.revision == nil || n.manifest.edited })
	// A node that lost a manifest which it never proved has nothing to be repaired from.
	unproven := slices.ContainsFunc(w.api.resource.nodes, func(e operatorv1.NodeStatus) bool { return e.LastFailedRevision > e.CurrentRevision })
	if w.api.revisions[w.api.resource.latest].quality != good || drifted && (!w.policy.Repair || unproven) || w.checks.restored && w.chance(2) {
		w.edit(good)
	}
}

func (w *world) unconverged() string {
	latest := w.api.revisions[w.api.resource.latest]
	for _, n := range w.nodes {
		switch e := w.entry(n); {
		case !n.serving || n.manifest.revision != latest:
			return n.name + " does not serve the latest revision"
		case e.CurrentRevision != latest.number || e.TargetRevision != 0:
			return n.name + " is not recorded as done"
		case len(n.pods.installers) > 0:
			return "an installer remains on " + n.name
		}
	}
	if i := slices.IndexFunc(w.checks.published.Conditions, status.Abnormal); i >= 0 {
		return w.checks.published.Conditions[i].Type + " is abnormal"
	}
	return ""
}
