package installer

import (
	"testing"
	"time"

	operatorv1 "github.com/openshift/api/operator/v1"

	"github.com/keelson-project/keelson/installer/plan"
)

// behind returns a healthy operand whose nodes lack its latest revision.
func behind(nodes ...string) *plan.Snapshot {
	s := &plan.Snapshot{Now: time.Now(), Latest: 2, Revisions: map[int32]plan.Revision{2: {Digest: "d"}}}
	for _, node := range nodes {
		s.Members = append(s.Members, plan.Member{
			Status: operatorv1.NodeStatus{NodeName: node, CurrentRevision: 1},
			Node:   plan.Node{Ready: true, Renewed: s.Now}, Mirror: plan.Mirror{Identity: "pod", Revision: 1, Ready: true},
		})
	}
	return s
}

func TestOnlyOperandsThatShareANodeWaitForEachOther(t *testing.T) {
	var turns Turns
	woken := 0
	turns.watch(t.Context(), func() { woken++ })
	stages := func(operand string, s *plan.Snapshot) bool { return len(turns.decide(operand, s).Launch) > 0 }

	turns.Presume("at-rest", []operatorv1.NodeStatus{{NodeName: "a"}})
	turns.Presume("etcd", []operatorv1.NodeStatus{{NodeName: "a"}, {NodeName: "b", TargetRevision: 2}})
	if stages("api", behind("a", "c")) || !stages("proxy", behind("x")) || woken != 0 {
		t.Fatal("a swap from before the operator's start does not hold exactly the operands on its nodes")
	}
	done := behind("a", "b")
	done.Latest = 1
	if stages("etcd", done); woken != 1 || !stages("api", behind("a", "c")) || stages("scheduler", behind("c")) {
		t.Fatalf("the turn did not pass to one other operand; %d wake-ups", woken)
	}
}
