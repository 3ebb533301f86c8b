package installer

import (
	"strings"
	"time"

	operatorv1 "github.com/openshift/api/operator/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/installer/plan"
)

// announce tells of what a commit has changed for one member. OpenShift's own
// tests parse NodeCurrentRevisionChanged and MissingStaticPod.
func (c *controller) announce(seen *observation, member *plan.Member, after operatorv1.NodeStatus) {
	events, before, node := c.operand.Events, member.Status, after.NodeName
	if after.CurrentRevision != before.CurrentRevision {
		events.Eventf("NodeCurrentRevisionChanged", "Node %q went from revision %d to %d because static pod is ready",
			node, before.CurrentRevision, after.CurrentRevision)
	}
	if after.TargetRevision != before.TargetRevision && after.TargetRevision != 0 {
		events.Eventf("NodeTargetRevisionChanged", "Node %q goes from revision %d to %d", node, after.CurrentRevision, after.TargetRevision)
	}
	if after.LastFailedTime == nil || after.LastFailedTime.Equal(before.LastFailedTime) {
		return
	}
	failed := after.LastFailedRevision
	events.Warningf("InstallerPodFailed", "Revision %d failed on node %q (%s): %s",
		failed, node, after.LastFailedReason, strings.Join(after.LastFailedRevisionErrors, "; "))
	if after.LastFailedReason == api.OperandFailed && member.Mirror.Revision != failed {
		events.Eventf("MissingStaticPod",
			"static pod lifecycle failure - static pod: %q in namespace: %q for revision: %d on node: %q didn't show up, waited: %s",
			c.operand.Pod, c.operand.Namespace, failed, node, seen.Now.Sub(member.Recalled.MirrorSince).Round(time.Second))
	}
}
