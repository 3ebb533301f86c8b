package installer

import (
	"slices"

	operatorv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/controllers/operand"
	"github.com/keelson-project/keelson/installer/plan"
	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/revision"
)

// An observation is a Snapshot with the objects that it was made from.
type observation struct {
	plan.Snapshot
	state      operand.State
	revisions  map[int32]revision.Revision
	installers map[string]*corev1.Pod
	// strays are installers on nodes that have left the rollout.
	strays []string
}

func (c *controller) observe(state operand.State, intent api.Intent, policy plan.Policy) *observation {
	o := c.operand
	policy.Paused, policy.Canary = policy.Paused || intent.Paused, intent.Canary
	seen := &observation{
		Snapshot: plan.Snapshot{
			Now: o.Clock.Now(), Policy: policy, Latest: state.Status.LatestAvailableRevision, Revisions: map[int32]plan.Revision{},
		},
		state: state, revisions: map[int32]revision.Revision{}, installers: map[string]*corev1.Pod{},
	}
	byNode := map[string][]*corev1.Pod{}
	for _, pod := range o.PodsOf(api.AppInstaller) {
		if _, ok := o.Scope.ParseInstallerPod(pod.Name); ok {
			seen.installers[pod.Name] = pod
			byNode[pod.Spec.NodeName] = append(byNode[pod.Spec.NodeName], pod)
		}
	}
	c.rendered.begin()
	seen.Members = make([]plan.Member, 0, len(state.Status.NodeStatuses))
	for _, status := range state.Status.NodeStatuses {
		for _, number := range []int32{seen.Latest, status.CurrentRevision, status.TargetRevision} {
			c.load(seen, number, status.NodeName)
		}
		member := c.observeMember(seen, status, byNode[status.NodeName])
		member.Held, member.Request = slices.Contains(intent.Held, status.NodeName), intent.Requests[status.NodeName]
		seen.Members = append(seen.Members, member)
		delete(byNode, status.NodeName)
	}
	for _, pods := range byNode {
		for _, pod := range pods {
			seen.strays = append(seen.strays, pod.Name)
		}
	}
	c.memory.Recall(&seen.Snapshot)
	return seen
}

// load adds a revision to the observation, if it is whole.
func (c *controller) load(seen *observation, number int32, node string) {
	if _, tried := seen.revisions[number]; tried || number == 0 {
		return
	}
	found, err := c.catalog.Get(number)
	if seen.revisions[number] = found; err != nil {
		return
	}
	view := plan.Revision{Digest: found.Digest, Allowance: api.ReadyTimeout}
	if pods := c.rendered.get(found, c.operand.Tokens(node)).pods; len(pods) > 0 {
		view.Allowance = content.GracePeriod(pods[0]) + max(api.ReadyTimeout, content.ProbeAllowance(pods[0]))
	}
	seen.Revisions[number] = view
}

func (c *controller) observeMember(seen *observation, status operatorv1.NodeStatus, installers []*corev1.Pod) plan.Member {
	o, name := c.operand, status.NodeName
	mirror := o.Mirror(name)
	member := plan.Member{Status: status, Mirror: viewMirror(mirror), Veto: c.vetoes.standing(name, seen.Now)}
	if node, err := o.Nodes.Lister().Get(name); err == nil {
		ready, beat := operand.NodeReady(node), c.leases.heartbeat(name)
		member.Node = plan.Node{
			Ready: ready == corev1.ConditionTrue, Silent: ready == corev1.ConditionUnknown,
			Renewed: beat.Renewed, Steady: beat.Steady, Drained: operand.Cordoned(node) && !c.guarded(name),
		}
	}
	if _, whole := seen.Revisions[status.CurrentRevision]; whole && mirror != nil && member.Mirror.Revision == status.CurrentRevision {
		member.Mirror.Altered = c.rendered.get(seen.revisions[status.CurrentRevision], o.Tokens(name)).alteredIn(mirror)
	}
	for _, pod := range installers {
		member.Installers = append(member.Installers, viewInstaller(pod, o.Scope, &status))
	}
	return member
}

// guarded reports whether a guard pod still keeps a node from being drained.
func (c *controller) guarded(node string) bool {
	guard, err := c.operand.Pods().Get(api.GuardPod(c.operand.Pod, node))
	return err == nil && guard.DeletionTimestamp == nil && !operand.Finished(guard)
}
