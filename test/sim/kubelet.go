package sim

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	operatorv1 "github.com/openshift/api/operator/v1"

	"github.com/keelson-project/keelson/installer/plan"
)

const (
	leasePeriod  = 10 * time.Second
	statusPeriod = 10 * time.Second
	// nodeGrace is how long the control plane takes to give up on a silent node.
	nodeGrace = 50 * time.Second
)

// A manifest is a file's content. Any difference makes another pod.
type manifest struct {
	revision    *revision
	fallbackFor int32
	attempt     int
	edited      bool
}

func (m manifest) number() int32 {
	if m.revision == nil {
		return 0
	}
	return m.revision.number
}

type staticPod struct {
	manifest  manifest
	identity  string
	startedAt instant
	// endsAt is when its shutdown is over, once that has begun.
	endsAt   instant
	rejected bool
	reboots  int32
}

type node struct {
	name string
	skew time.Duration
	// grace is how long its operand takes to stop.
	grace time.Duration

	// Each fault lasts until its instant.
	offUntil, cutUntil, fullUntil, blockedUntil, sickUntil, crowdedUntil, cordonedUntil instant

	manifest      manifest
	lastKnownGood *revision
	directories   []*revision
	// servedAtSwap is the record that lets a later installer revert.
	servedAtSwap bool

	pod       *staticPod
	parkedTil instant
	seenAPI   bool
	processes []*process

	nextLease, leaseAt, statusDue instant
	wasConnected, cordoned        bool
	silent                        bool
	pods                          nodePods

	serving bool
	// lostAt is when it stopped serving, and ourDoing whether a swap did that.
	lostAt   instant
	ourDoing bool
	// endedAt is when its last shutdown ends. Until then nothing in the API shows one that a person began.
	endedAt instant
}

func (w *world) addNode() {
	n := &node{name: "n" + strconv.Itoa(w.write()), nextLease: w.within(leasePeriod), leaseAt: w.now, lostAt: -time.Hour}
	if w.chance(4) {
		n.skew = time.Duration(w.random.IntN(3)-1) * time.Hour
	}
	if w.chance(4) {
		n.grace = w.within(45*time.Second) - w.now
	}
	w.nodes = append(w.nodes, n)
	w.store(w.api.resource.latest, append(slices.Clone(w.api.resource.nodes), operatorv1.NodeStatus{NodeName: n.name}))
}

func (w *world) on(n *node) bool { return w.due(n.offUntil) }

func (w *world) connected(n *node) bool { return w.on(n) && w.due(n.cutUntil) && w.apiUp() }

func (w *world) stepKubelet(n *node) {
	connected := w.connected(n)
	if connected && !n.wasConnected {
		n.statusDue, n.seenAPI = w.within(statusPeriod), true
	}
	n.wasConnected = connected
	if w.on(n) {
		w.runPod(n)
	}
	if w.due(n.nextLease) {
		if n.nextLease = w.now + leasePeriod; connected {
			n.leaseAt = w.now
		}
		w.due(n.nextLease)
	}
	silent, cordoned := w.now-n.leaseAt > nodeGrace, !w.due(n.cordonedUntil)
	if (silent != n.silent || cordoned != n.cordoned) && w.apiUp() {
		n.silent, n.cordoned, w.api.nodeSerial = silent, cordoned, w.write()
	}

	mirror := w.mirrorOf(n)
	serving := mirror.Ready && w.on(n) && n.pod.endsAt == 0
	if serving != n.serving {
		if n.serving, n.lostAt = serving, w.now; serving {
			n.ourDoing = false
		}
		w.log("%s serving %t", n.name, serving)
		w.stir()
	}
	// The mirror of a pod that is shutting down is left as it was.
	if connected && w.due(n.statusDue) && (n.pod == nil || n.pod.endsAt == 0) {
		if mirror.ReadyStamp = n.pods.mirror.ReadyStamp; mirror != n.pods.mirror {
			if mirror.Ready != n.pods.mirror.Ready {
				mirror.ReadyStamp = epoch.Add(w.now + n.skew).Unix()
			}
			n.pods.mirror, w.api.podSerial = mirror, w.write()
		}
	}
}

// runPod stops a pod whose manifest has changed, and starts its successor once it has wholly ended.
func (w *world) runPod(n *node) {
	if pod := n.pod; pod != nil && (pod.manifest != n.manifest || pod.endsAt != 0) {
		if !n.seenAPI {
			return // until then a kubelet deletes nothing
		}
		if pod.endsAt == 0 {
			pod.endsAt = w.now + n.grace + time.Millisecond
			n.endedAt = pod.endsAt
		}
		if !w.due(pod.endsAt) {
			return
		}
		if n.pod, n.parkedTil = nil, w.within(time.Second); w.chance(8) {
			n.parkedTil = w.within(5*time.Second) + 10*time.Second // the nudge was ignored
		}
	}
	if n.pod == nil && n.manifest.revision != nil && w.due(n.parkedTil) {
		m := n.manifest
		n.pod = &staticPod{
			manifest: m, startedAt: w.now, rejected: w.now < n.crowdedUntil,
			identity: fmt.Sprint(m.revision.digest, "/", m.fallbackFor, m.attempt, m.edited),
		}
		w.stir()
	}
}

// failedStarts follows the kubelet's backoff roughly, and stops counting where nothing depends on it.
func (w *world) failedStarts(pod *staticPod) (failures int32, running bool) {
	var lifetime time.Duration
	switch pod.manifest.revision.quality {
	case failsLater:
		lifetime = 6 * time.Second
	case crashes:
	default:
		return 0, true
	}
	start := pod.startedAt
	for _, pause := range []time.Duration{time.Second, 10 * time.Second, 20 * time.Second} {
		if !w.due(start + lifetime) {
			return failures, true
		}
		if failures, start = failures+1, start+lifetime+pause; !w.due(start) {
			break
		}
	}
	return failures, false
}

func (w *world) running(n *node) bool {
	if n.pod == nil || n.pod.rejected || n.pod.endsAt != 0 || !w.on(n) {
		return false
	}
	_, running := w.failedStarts(n.pod)
	return running
}

func (w *world) hasQuorum(n *node) bool {
	if !w.quorate || len(w.nodes) == 1 {
		return true
	}
	if !w.due(n.cutUntil) {
		return false
	}
	voters := 0
	for _, peer := range w.nodes {
		if w.running(peer) && w.due(peer.cutUntil) && peer.pod.manifest.revision.quality != neverReady {
			voters++
		}
	}
	return voters > len(w.nodes)/2
}

// mirrorOf is what the kubelet would report now.
func (w *world) mirrorOf(n *node) plan.Mirror {
	pod := n.pod
	if pod == nil {
		return plan.Mirror{}
	}
	r := pod.manifest.revision
	failures, _ := w.failedStarts(pod)
	mirror := plan.Mirror{
		Identity: pod.identity, Revision: r.number, Digest: r.digest, Altered: pod.manifest.edited, FallbackFor: pod.manifest.fallbackFor,
		Running: w.running(n), Rejected: pod.rejected, Restarts: failures + pod.reboots,
	}
	mirror.Ready = mirror.Running && r.quality != neverReady && w.due(pod.startedAt+time.Second) && w.due(n.sickUntil) && w.hasQuorum(n)
	if failures > 0 && !mirror.Ready {
		mirror.Problem = "container operand exited with code 1"
	}
	return mirror
}

func (w *world) powerOff(n *node, until instant) {
	n.offUntil, n.seenAPI, n.wasConnected = until, false, false
	for _, p := range n.processes {
		p.kill()
	}
	if n.pod != nil && n.pod.manifest == n.manifest {
		n.pod = &staticPod{manifest: n.manifest, identity: n.pod.identity, startedAt: until, reboots: n.pod.reboots + 1}
	} else {
		n.pod = nil
	}
}
