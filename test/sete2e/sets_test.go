package sete2e

import (
	"sync"
	"testing"

	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/test/cluster"
	"github.com/keelson-project/keelson/test/sets"
)

func TestSets(t *testing.T) {
	cluster.Require(t)
	example, err := cluster.Build(t.Context(), "scheduler-operator", "github.com/keelson-project/keelson/examples/scheduler")
	must.Succeed(t, err)
	rig := sets.Start(t, cluster.Options{Nodes: 6, CRDs: []cluster.CRD{cluster.KubeScheduler}})
	leader := rig.RunOperator(t, "first", "--listen="+leaderAddress)

	// Sets that share a node take turns, so the scenarios are spread out.
	n := rig.Nodes
	var running sync.WaitGroup
	for i, each := range []struct {
		name  string
		nodes []*cluster.Node
		test  func(scene)
	}{
		{"a non-root pod reads its volumes", n[:1], readVolumes},
		{"undo across a new volume but not a changed Secret", n[:1], undoAcrossVolumes},
		{"the example operator", n[:1], func(s scene) { runExampleOperator(s, example) }},
		{"several sets take turns", n[1:4], takeTurns},
		{"guards allow one eviction", n[1:4], guardDrains},
		{"two sets claim one manifest", n[4:5], claimTwice},
		{"a foreign manifest is left alone", n[4:5], leaveForeign},
		{"adoption stops at a difference", n[4:6], adoptUpToDifference},
		{"a lost manifest is repaired", n[4:5], repairOwn},
		{"deletion", n[5:6], deleteSet},
		{"a namespace without rights", n[5:6], lackRights},
		{"kubectl waits for an edit", n[:1], waitForEdit},
		{"a revert by hand holds", n[5:6], revertByHand},
		{"an installer reaches only its own", n[4:6], confineInstallers},
	} {
		// t.Parallel would run only as many as there are cores.
		running.Go(func() {
			t.Run(each.name, func(t *testing.T) { each.test(scene{T: t, rig: rig, nodes: each.nodes, port: 9000 + 10*i}) })
		})
	}
	running.Wait()
	t.Run("the operator", func(t *testing.T) { runOperators(scene{T: t, rig: rig, nodes: n[:1], port: 8000}, leader) })
}
