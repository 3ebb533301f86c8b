package sim

import (
	"slices"
	"time"

	operatorv1 "github.com/openshift/api/operator/v1"
)

// A fault strikes a node, or the operator, until an instant.
type fault struct {
	name   string
	weight int
	strike func(w *world, n *node, o *operator, until instant)
}

func faults() []fault {
	return []fault{
		{"a good edit", 6, func(w *world, _ *node, _ *operator, _ instant) { w.edit(good) }},
		{"a bad edit", 3, func(w *world, _ *node, _ *operator, _ instant) {
			w.edit([]quality{crashes, failsLater, neverReady, unpullable}[w.random.IntN(4)])
		}},
		{"a power cut", 3, func(w *world, n *node, _ *operator, until instant) { w.powerOff(n, until) }},
		{"a partition", 2, func(_ *world, n *node, _ *operator, until instant) { n.cutUntil = until }},
		{"a full disk", 1, func(_ *world, n *node, _ *operator, until instant) { n.fullUntil = until }},
		{"a hold file", 1, func(_ *world, n *node, _ *operator, until instant) { n.blockedUntil = until }},
		{"a sick operand", 2, func(_ *world, n *node, _ *operator, until instant) { n.sickUntil = until }},
		{"no room for pods", 1, func(_ *world, n *node, _ *operator, until instant) { n.crowdedUntil = until }},
		{"a drain", 1, func(_ *world, n *node, _ *operator, until instant) { n.cordonedUntil = until }},
		{"a lost manifest", 1, func(_ *world, n *node, _ *operator, _ instant) { n.tamper(manifest{}) }},
		{"an edited manifest", 1, func(_ *world, n *node, _ *operator, _ instant) {
			if m := n.manifest; m.revision != nil {
				m.edited = true
				n.tamper(m)
			}
		}},
		{"killed installers", 1, func(_ *world, n *node, _ *operator, _ instant) {
			for _, p := range n.processes {
				p.kill()
			}
		}},
		{"deleted installers", 1, func(w *world, n *node, _ *operator, _ instant) {
			w.updatePods(n, func([]installerPod) []installerPod { return nil })
		}},
		{"an API outage", 1, func(w *world, _ *node, _ *operator, until instant) { w.api.downUntil = until }},
		{"a backup or its restoring", 1, func(w *world, _ *node, _ *operator, _ instant) { w.restore() }},
		{"a new operator", 2, func(w *world, _ *node, o *operator, _ instant) { w.failOver(o) }},
		{"a stale cache of the resource", 1, func(_ *world, _ *node, o *operator, until instant) { o.resourceStale = until }},
		{"a stale cache of pods", 1, func(_ *world, _ *node, o *operator, until instant) { o.podsStale = until }},
		{"a stale cache of nodes", 1, func(_ *world, _ *node, o *operator, until instant) { o.nodesStale = until }},
		{"a change of nodes", 1, func(w *world, n *node, _ *operator, _ instant) { w.changeNodes(n) }},
	}
}

var weighted = func() (all []fault) {
	for _, f := range faults() {
		all = append(all, slices.Repeat([]fault{f}, f.weight)...)
	}
	return all
}()

func (w *world) injectFaults() {
	if w.nextFault >= w.calm || !w.due(w.nextFault) {
		return
	}
	w.nextFault = w.within(25*time.Second) + time.Millisecond
	w.stir()
	if !w.apiUp() && w.chance(2) {
		return
	}
	f, n, until := weighted[w.random.IntN(len(weighted))], w.nodes[w.random.IntN(len(w.nodes))], w.within(90*time.Second)
	w.log("FAULT %s (%s, until %.1fs)", f.name, n.name, until.Seconds())
	f.strike(w, n, w.operators[len(w.operators)-1], until)
	w.tally.Faults++
}

// tamper changes a manifest by hand. That ends its revision's trial with no verdict, so another node may have one.
func (n *node) tamper(next manifest) {
	if r := n.manifest.revision; r != nil && r.victim == n {
		r.victim = nil
	}
	n.manifest = next
}

// changeNodes removes a node, adds one, or both.
func (w *world) changeNodes(gone *node) {
	if len(w.nodes) > 1 && w.chance(2) {
		w.nodes = slices.DeleteFunc(slices.Clone(w.nodes), func(n *node) bool { return n == gone })
		w.store(w.api.resource.latest, slices.DeleteFunc(slices.Clone(w.api.resource.nodes), func(e operatorv1.NodeStatus) bool {
			return e.NodeName == gone.name
		}))
		w.log("%s is removed", gone.name)
		w.checks.resizedAt = w.now
		for _, r := range w.api.revisions {
			if r.victim == gone {
				r.victim = nil
			}
		}
	}
	if len(w.nodes) < 7 && w.chance(2) {
		w.addNode()
		w.checks.resizedAt = w.now
	}
}
