package sim

import (
	"maps"
	"slices"
	"strconv"
	"time"

	operatorv1 "github.com/openshift/api/operator/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/installer/plan"
)

// quality is how a revision's pod behaves.
type quality string

const (
	good       quality = "good"
	crashes    quality = "crashes on start"
	failsLater quality = "fails 5 s after turning ready"
	neverReady quality = "never turns ready"
	unpullable quality = "has an image that cannot be pulled"
)

type revision struct {
	number  int32
	digest  string
	quality quality
	// victim is the serving node that a bad revision was first swapped onto.
	victim *node
}

// resource is the operator's resource. Its nodes are replaced, never changed.
type resource struct {
	version int
	latest  int32
	nodes   []operatorv1.NodeStatus
}

// installerPod is the API's side of an installer.
type installerPod struct {
	name         string
	uid, version int
	revision     *revision
	retry        int
	started      bool
	report       api.Report
	permit       api.Permit
	// exit is the termination message, once the kubelet has sent it.
	exit api.Report
}

// nodePods is what the pod watch shows of one node. Its installers are replaced, never changed.
type nodePods struct {
	mirror     plan.Mirror
	installers []installerPod
}

type apiServer struct {
	downUntil instant
	resource  resource
	revisions map[int32]*revision
	// serial numbers every write, podSerial the last to a pod, and nodeSerial the last to a Node.
	serial, podSerial, nodeSerial int
	backup                        *backup
}

type backup struct {
	resource  resource
	revisions map[int32]*revision
}

func (w *world) apiUp() bool { return w.due(w.api.downUntil) }

func (w *world) write() int {
	w.stir()
	w.api.serial++
	return w.api.serial
}

func (w *world) store(latest int32, nodes []operatorv1.NodeStatus) {
	w.api.resource = resource{version: w.write(), latest: latest, nodes: nodes}
}

func (w *world) edit(q quality) {
	r := &revision{number: w.api.resource.latest + 1, digest: strconv.Itoa(w.write()), quality: q}
	w.api.revisions[r.number] = r
	w.store(r.number, w.api.resource.nodes)
	w.log("revision %d is made: %s", r.number, q)
}

// updatePods gives change a copy of a node's installer pods.
func (w *world) updatePods(n *node, change func([]installerPod) []installerPod) {
	w.api.podSerial = w.write()
	n.pods.installers = change(slices.Clone(n.pods.installers))
}

func (w *world) patchPod(n *node, uid int, change func(*installerPod)) {
	w.updatePods(n, func(pods []installerPod) []installerPod {
		if i := slices.IndexFunc(pods, func(p installerPod) bool { return p.uid == uid }); i >= 0 {
			change(&pods[i])
			pods[i].version = w.api.podSerial
		}
		return pods
	})
}

func (w *world) deletePod(n *node, uid int) {
	w.updatePods(n, func(pods []installerPod) []installerPod {
		return slices.DeleteFunc(pods, func(p installerPod) bool { return p.uid == uid })
	})
}

func (p *nodePods) find(uid int) *installerPod {
	for i := range p.installers {
		if p.installers[i].uid == uid {
			return &p.installers[i]
		}
	}
	return nil
}

// restore puts the API back to its backup, after an outage that outlasts every installer.
func (w *world) restore() {
	saved := w.api.backup
	if saved == nil {
		w.api.backup = &backup{resource: w.api.resource, revisions: maps.Clone(w.api.revisions)}
		return
	}
	w.log("FAULT the API is restored to revision %d", saved.resource.latest)
	w.api.downUntil, w.api.backup, w.api.revisions = w.now+90*time.Second, nil, saved.revisions
	var entries []operatorv1.NodeStatus
	for _, n := range w.nodes {
		entry := operatorv1.NodeStatus{NodeName: n.name}
		if i := slices.IndexFunc(saved.resource.nodes, func(e operatorv1.NodeStatus) bool { return e.NodeName == n.name }); i >= 0 {
			entry = saved.resource.nodes[i]
		}
		entries, n.processes = append(entries, entry), nil
		w.updatePods(n, func([]installerPod) []installerPod { return nil })
	}
	w.store(saved.resource.latest, entries)
	w.operators, w.checks = []*operator{w.newOperator()}, checks{restored: true}
}
