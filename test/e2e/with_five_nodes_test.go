package e2e_test

import (
	"testing"
	"time"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/installer/plan"
	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/test/harness"
	"github.com/keelson-project/keelson/test/operand"
)

func TestOneDeadNodeInFiveBlocksNothingAndCatchesUp(t *testing.T) {
	o, _ := installed(t, harness.Options{Nodes: 5, PlainKubernetes: true}, harness.Spec{})
	dead, living := o.Env.Nodes[0], o.Env.Nodes[1:]
	must.Succeed(t, dead.PowerOff(t.Context()))
	time.Sleep(plan.LeaseOverdue)
	prober := o.Probe()

	o.SetConfig(operand.Config{Value: "second"})
	o.AwaitRevision(2, "n2", "n3", "n4", "n5")
	awaitCondition(o, api.NodeInstallerProgressing, "n1 waits: its Lease is overdue")
	wantBoots(t, prober, living, 1, 2)

	must.Succeed(t, dead.PowerOn(t.Context()))
	o.AwaitRevision(2)
	awaitServing(o, 2, dead)
	wantMostDown(t, prober, 2)
}
