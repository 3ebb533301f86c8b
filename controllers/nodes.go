package controllers

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"strings"
	"time"

	operatorv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/controllers/loop"
	"github.com/keelson-project/keelson/controllers/operand"
	"github.com/keelson-project/keelson/status"
)

// rebootAllowance is how long a node may be away before that is Degraded.
const rebootAllowance = 5 * time.Minute

type nodesController struct {
	operand *operand.Operand
	// away holds when each node that is not Ready was first seen so.
	away map[string]time.Time
	// noUIDs is set once the CRD has been seen to drop nodeUID.
	noUIDs bool
}

// NewNodes returns the controller that keeps one status entry for each selected node.
func NewNodes(o *operand.Operand) *loop.Controller {
	c := &nodesController{operand: o}
	return loop.New(o, loop.Config{
		Source:    status.Source{Name: "NodeController", Rank: 60, Degraded: api.NodeControllerDegraded},
		Informers: []cache.SharedInformer{o.Nodes.Informer()},
		Sync:      c.sync,
	})
}

// nodeEntries returns the entries that the nodes should have. A node replaced
// under its old name loses its entry first, and gets a new one in the next
// pass, since the CRD lets no entry's revision go down.
func nodeEntries(entries []operatorv1.NodeStatus, nodes []*corev1.Node, withUIDs bool) []operatorv1.NodeStatus {
	uids := make(map[string]string, len(nodes))
	for _, node := range nodes {
		if uids[node.Name] = ""; withUIDs {
			uids[node.Name] = string(node.UID)
		}
	}
	var next []operatorv1.NodeStatus
	for _, entry := range entries {
		uid, selected := uids[entry.NodeName]
		delete(uids, entry.NodeName)
		if entry.NodeUID = cmp.Or(entry.NodeUID, uid); selected && (uid == "" || entry.NodeUID == uid) {
			next = append(next, entry)
		}
	}
	for _, node := range nodes {
		if uid, isNew := uids[node.Name]; isNew {
			next = append(next, operatorv1.NodeStatus{NodeName: node.Name, NodeUID: uid})
		}
	}
	return next
}

func (c *nodesController) sync(ctx context.Context, state operand.State) status.Result {
	nodes, progress := c.operand.SelectedNodes(), state.Progress()
	if len(nodes) > api.MaxNodes {
		return status.Fail(status.Terminal("TooManyNodes",
			fmt.Errorf("%d nodes are selected, and the limit is %d: none joins or leaves until the selector is narrowed", len(nodes), api.MaxNodes)))
	}
	before := progress.Nodes
	if progress.Nodes = nodeEntries(before, nodes, !c.noUIDs); !operand.SameNodes(before, progress.Nodes) {
		stored, err := c.operand.Resource.Commit(ctx, state, progress)
		if err != nil {
			return status.Fail(err)
		}
		c.noUIDs = len(stored.Nodes) > 0 && stored.Nodes[0].NodeUID == ""
		c.announce("MasterNodeRemoved", "Node %s has left the rollout", before, stored.Nodes)
		c.announce("MasterNodeObserved", "Node %s has joined the rollout", stored.Nodes, before)
	}
	return c.readiness(nodes, state.Raised(api.NodeControllerDegraded))
}

func (c *nodesController) announce(reason, format string, these, butNot []operatorv1.NodeStatus) {
	known := map[string]bool{}
	for _, entry := range butNot {
		known[entry.NodeName] = true
	}
	for _, entry := range these {
		if !known[entry.NodeName] {
			c.operand.Events.Eventf(reason, format, entry.NodeName)
		}
	}
}

func (c *nodesController) readiness(nodes []*corev1.Node, raised bool) status.Result {
	const reason = "MasterNodesReady"
	now, away := c.operand.Clock.Now(), map[string]time.Time{}
	var result status.Result
	var names []string
	degraded := false
	for _, node := range nodes {
		if operand.NodeReady(node) == corev1.ConditionTrue {
			continue
		}
		away[node.Name], names = cmp.Or(c.away[node.Name], now), append(names, node.Name)
		remaining := away[node.Name].Add(rebootAllowance).Sub(now)
		degraded, result = degraded || raised || remaining <= 0, result.Merge(status.RequeueAfter(remaining))
	}
	message := "every node is Ready"
	if len(names) > 0 {
		message = "not Ready: " + strings.Join(names, ", ")
	}
	if !maps.Equal(away, c.away) {
		c.operand.Events.Event("MasterNodesReadyChanged", message)
	}
	c.away = away
	return result.WithConditions(status.Condition(api.NodeControllerDegraded, degraded, reason, message))
}
