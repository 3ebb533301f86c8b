package sim

import (
	"slices"
	"time"

	operatorv1 "github.com/openshift/api/operator/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/installer/plan"
	retention "github.com/keelson-project/keelson/revision"
)

// cacheLag is how long the real controller waits for its own writes to show.
const cacheLag = 5 * time.Second

// An operator is the shell around the planner, with caches that can each fall behind.
type operator struct {
	skew time.Duration
	// It does nothing before pausedUntil, and is gone at deposedAt.
	pausedUntil, deposedAt instant

	resourceStale, podsStale, nodesStale instant
	resource                             resource
	podSerial, nodeSerial                int
	cached                               map[string]*cachedNode

	// It waits for its caches to reach its own writes.
	wroteResource, wrotePods int
	wroteAt                  instant

	memory  plan.Memory
	dirty   bool
	wake    instant
	pending []func()
	// snapshot is reused from pass to pass.
	snapshot plan.Snapshot
}

type cachedNode struct {
	node    *node
	pods    nodePods
	view    plan.Node
	beat    plan.Heartbeat
	leaseAt instant
}

func (w *world) newOperator() *operator {
	o := &operator{deposedAt: never, wake: never, podSerial: -1, nodeSerial: -1, cached: map[string]*cachedNode{}}
	o.snapshot.Revisions = map[int32]plan.Revision{}
	if w.mishap(8) {
		o.skew = time.Duration(w.random.IntN(3)-1) * time.Hour
	}
	return o
}

func (o *operator) clock(now instant) time.Time { return epoch.Add(now + o.skew) }

func (w *world) stepOperator(o *operator) {
	if w.now >= o.deposedAt || !w.due(o.pausedUntil) || !w.apiUp() {
		return
	}
	if len(o.pending) == 0 {
		w.refresh(o)
		caughtUp := o.resource.version >= o.wroteResource && (o.podSerial >= o.wrotePods || w.due(o.wroteAt+cacheLag))
		if caughtUp && (o.dirty || w.due(o.wake)) {
			w.sync(o)
		}
	}
	for len(o.pending) > 0 {
		if w.mishap(60) {
			w.failOver(o)
			return
		}
		step := o.pending[0]
		o.pending = o.pending[1:]
		step()
	}
}

// failOver replaces an operator at any step. The old one has crashed, or wakes later and carries on for a while.
func (w *world) failOver(o *operator) {
	next := w.newOperator()
	next.pausedUntil, o.pausedUntil = w.within(20*time.Second), w.within(time.Minute)
	if o.deposedAt = w.now; w.chance(2) {
		o.deposedAt = o.pausedUntil + 10*time.Second
	}
	w.log("FAULT the operator fails over; the old one returns: %t", o.deposedAt > w.now)
	w.operators = append(slices.DeleteFunc(slices.Clone(w.operators), func(old *operator) bool {
		return old != o && (old.deposedAt == never || old.deposedAt <= w.now)
	}), next)
	w.stir()
}

func (w *world) refresh(o *operator) {
	if w.due(o.resourceStale) && o.resource.version != w.api.resource.version {
		o.resource, o.dirty = w.api.resource, true
	}
	pods, nodes := w.due(o.podsStale) && o.podSerial != w.api.podSerial, w.due(o.nodesStale)
	for _, n := range w.nodes {
		c := o.cached[n.name]
		if c == nil {
			c = &cachedNode{node: n, leaseAt: -1}
			o.cached[n.name] = c
		}
		if pods {
			c.pods = n.pods
		}
		if nodes {
			c.view.Ready, c.view.Silent, c.view.Drained = !n.silent, n.silent, n.cordoned
		}
		if now := o.clock(w.now); nodes && c.leaseAt != n.leaseAt {
			o.dirty = o.dirty || now.Sub(c.beat.Renewed) >= plan.LeaseOverdue
			c.leaseAt, c.beat = n.leaseAt, c.beat.Next(epoch.Add(n.leaseAt+n.skew), now)
			c.view.Renewed = c.beat.Renewed
		}
	}
	if pods {
		o.podSerial, o.dirty = w.api.podSerial, true
	}
	if nodes && o.nodeSerial != w.api.nodeSerial {
		o.nodeSerial, o.dirty = w.api.nodeSerial, true
	}
}

func (w *world) observe(o *operator) *plan.Snapshot {
	s := &o.snapshot
	s.Now, s.Policy, s.Latest, s.Members = o.clock(w.now), w.policy, o.resource.latest, s.Members[:0]
	clear(s.Revisions)
	for _, status := range o.resource.nodes {
		for _, number := range []int32{s.Latest, status.CurrentRevision, status.TargetRevision} {
			if r := w.api.revisions[number]; r != nil {
				s.Revisions[number] = plan.Revision{Digest: r.digest, Allowance: api.ReadyTimeout + time.Minute}
			}
		}
		member := plan.Member{Status: status}
		if c := o.cached[status.NodeName]; c != nil {
			member.Node, member.Mirror = c.view, c.pods.mirror
			for _, pod := range c.pods.installers {
				view := plan.Installer{Pod: pod.name, Revision: pod.revision.number, Digest: pod.revision.digest, Retry: pod.retry, Started: pod.started}
				view.Report, view.Permitted = plan.Standing(pod.report, pod.permit, pod.exit)
				if pod.revision.quality == unpullable {
					view.Pulling, view.Problem = "operand", "image operand cannot be pulled"
				}
				member.Installers = append(member.Installers, view)
			}
		}
		s.Members = append(s.Members, member)
	}
	o.memory.Recall(s)
	return s
}

// sync decides, and queues the writes in the real controller's order.
func (w *world) sync(o *operator) {
	s := w.observe(o)
	d := plan.Decide(s)
	// A pass that writes is followed by another, and the Publisher would merge their reports.
	var wake time.Time
	if d.Grant == nil && len(d.Launch)+len(d.Remove) == 0 && sameNodes(o.resource.nodes, d.Nodes) || w.sampled() {
		wake = w.publish(o, s, &d)
	}
	o.dirty, o.wake = false, never
	for _, at := range []time.Time{d.Wake, wake} {
		if !at.IsZero() {
			o.wake = min(o.wake, w.now+at.Sub(s.Now))
		}
	}
	w.due(o.wake)

	if read := o.resource; d.Grant != nil || !sameNodes(read.nodes, d.Nodes) {
		o.pending = append(o.pending, func() { w.commit(o, read, &d) })
	}
	if g := d.Grant; g != nil {
		c := o.cached[g.Node]
		pod := c.pods.installers[slices.IndexFunc(c.pods.installers, func(p installerPod) bool { return p.name == g.Pod })]
		w.queuePodWrite(o, func() bool {
			if live := c.node.pods.find(pod.uid); live == nil || live.version != pod.version {
				return false
			}
			w.log("the operator permits %s: %+v", g.Pod, g.Permit)
			w.patchPod(c.node, pod.uid, func(pod *installerPod) { pod.permit = g.Permit })
			return true
		})
	}
	for _, launch := range d.Launch {
		n, r := o.cached[launch.Node].node, w.api.revisions[launch.Revision]
		w.queuePodWrite(o, func() bool { return w.create(n, r, launch.Retry) })
	}
	for _, status := range d.Nodes {
		for _, pod := range o.installersOn(status.NodeName) {
			if n := o.cached[status.NodeName].node; slices.Contains(d.Remove, pod.name) {
				w.queuePodWrite(o, func() bool { w.log("the operator deletes %s", pod.name); w.deletePod(n, pod.uid); return true })
			}
		}
	}
	if len(o.pending) == 0 {
		w.prune(o, s)
	}
}

func (o *operator) installersOn(node string) []installerPod {
	if c := o.cached[node]; c != nil {
		return c.pods.installers
	}
	return nil
}

func (w *world) commit(o *operator, read resource, d *plan.Decision) {
	if read.version != w.api.resource.version {
		o.pending, o.wroteResource = nil, read.version+1
		return
	}
	if !sameNodes(read.nodes, d.Nodes) {
		w.checkCommit(read.nodes, d.Nodes)
		w.store(read.latest, d.Nodes)
		o.wroteResource = w.api.resource.version
	}
	if w.mishap(30) {
		w.log("FAULT the reply to a commit is lost")
		o.pending, o.wroteResource, o.dirty = nil, 0, true
		w.stir()
	}
}

func (w *world) queuePodWrite(o *operator, write func() (done bool)) {
	o.pending = append(o.pending, func() {
		if write() && !w.mishap(30) {
			o.wrotePods, o.wroteAt = w.api.podSerial, w.now
		}
		o.wake = min(o.wake, w.now+cacheLag) // the real controller retries with backoff
		w.due(o.wake)
	})
}

func (w *world) create(n *node, r *revision, retry int) bool {
	name := api.Scope("").InstallerPod(r.number, retry, n.name)
	if slices.ContainsFunc(n.pods.installers, func(p installerPod) bool { return p.name == name }) {
		return false
	}
	w.log("the operator creates %s", name)
	w.updatePods(n, func(pods []installerPod) []installerPod {
		return append(pods, installerPod{name: name, uid: w.api.podSerial, version: w.api.podSerial, revision: r, retry: retry})
	})
	return true
}

// prune applies the real retention rule to the API, and to the disks that can be reached.
func (w *world) prune(o *operator, s *plan.Snapshot) {
	if len(w.api.revisions) <= int(w.limit) || slices.ContainsFunc(s.Members, func(m plan.Member) bool { return m.Status.TargetRevision != 0 }) {
		return
	}
	usage := retention.Usage{Latest: s.Latest, Nodes: o.resource.nodes, SucceededLimit: w.limit, FailedLimit: w.limit}
	for i := range s.Members {
		usage.InUse = append(usage.InUse, s.Members[i].Mirror.Revision)
		for _, installer := range s.Members[i].Installers {
			usage.InUse = append(usage.InUse, installer.Revision)
		}
	}
	keep := retention.Keep(usage)
	if w.sabotage == NoKeep {
		keep = []int32{s.Latest}
	}
	for number := int32(1); number <= s.Latest; number++ {
		if w.api.revisions[number] == nil || slices.Contains(keep, number) {
			continue
		}
		w.log("revision %d is pruned", number)
		w.checkPrune(o, number)
		delete(w.api.revisions, number)
		w.tally.Pruned++
		for _, n := range w.nodes {
			// The pruner itself spares what the node runs or would return to.
			n.directories = slices.DeleteFunc(n.directories, func(r *revision) bool {
				return r.number == number && w.connected(n) && number != n.manifest.number() && r != n.lastKnownGood
			})
		}
	}
}

func sameNodes(a, b []operatorv1.NodeStatus) bool {
	return slices.EqualFunc(a, b, func(a, b operatorv1.NodeStatus) bool {
		return a.CurrentRevision == b.CurrentRevision && a.TargetRevision == b.TargetRevision &&
			a.LastFailedRevision == b.LastFailedRevision && a.LastFailedTime == b.LastFailedTime
	})
}
