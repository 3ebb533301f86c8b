package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/installer/plan"
	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/test/cluster"
	"github.com/keelson-project/keelson/test/harness"
	"github.com/keelson-project/keelson/test/operand"
)

func cordon(t *testing.T, o *harness.Operand, node *cluster.Node, cordoned bool) {
	t.Helper()
	patch := fmt.Appendf(nil, `{"spec":{"unschedulable":%t}}`, cordoned)
	_, err := o.Env.Client.CoreV1().Nodes().Patch(t.Context(), node.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	must.Succeed(t, err)
}

func nothingIsStoppedWhileAPeerIsDeadNotEvenADrainedMember(t *testing.T, env *harness.Env) {
	o, _ := installed(t, env, harness.Spec{})
	living, dead := env.Nodes[:2], env.Nodes[2]
	must.Succeed(t, dead.PowerOff(t.Context()))
	cordon(t, o, living[0], true)
	time.Sleep(plan.LeaseOverdue)
	prober := o.Probe()

	// The dead node and its mirror pod both still read Ready.
	o.SetConfig(operand.Config{Value: "second"})
	awaitCondition(o, api.NodeInstallerProgressing, living[0].Name+" waits", dead.Name+" (its Lease is overdue)", living[0].Name+" (its node is cordoned")
	time.Sleep(stillness)
	cordon(t, o, living[0], false)
	time.Sleep(stillness / 2)
	wantBoots(t, prober, living, 1)

	must.Succeed(t, dead.PowerOn(t.Context()))
	o.AwaitRevision(2)
	wantBoots(t, prober, living, 1, 2)
	wantMostDown(t, prober, 1)
	wantNeverDegraded(t, o)
}

func aFailingPeerGoesFirstAndTheRolloutEndsWhenItRecovers(t *testing.T, env *harness.Env) {
	o, _ := installed(t, env, harness.Spec{})
	healthy, sick := env.Nodes[:2], env.Nodes[2]
	o.Misbehave(sick, operand.Behavior{Unready: true})
	prober := o.Probe()
	o.Eventually("the peer is down", func() bool { return prober.Timeline().MostDown() == 1 })
	time.Sleep(3 * time.Second) // for its probe to fail three times

	o.SetConfig(operand.Config{Value: "second"})
	o.Eventually("the peer has the new revision", func() bool { status, _ := o.Ask(sick); return status.Revision == 2 })
	time.Sleep(stillness / 2)
	wantBoots(t, prober, healthy, 1)

	o.Misbehave(sick, operand.Behavior{})
	o.AwaitRevision(2)
	wantMostDown(t, prober, 1)
}

func aVetoAndAHoldFileEachStopARolloutWhichThenResumes(t *testing.T, env *harness.Env) {
	o, operator := installed(t, env, harness.Spec{})
	veto, held := filepath.Join(t.TempDir(), "veto"), env.Nodes[0]
	hold := held.Path(api.ResourceDir, api.HoldFile(o.Name))
	must.Succeed(t, os.WriteFile(veto, []byte("a defragmentation is under way"), 0o600))
	must.Succeed(t, os.WriteFile(hold, nil, 0o600))
	o.Settings.Keelson.VetoFile = veto
	rerun(o, operator)
	prober := o.Probe()

	o.SetConfig(operand.Config{Value: "second"})
	awaitCondition(o, api.NodeInstallerProgressing, env.Nodes[1].Name+" waits: the operator refuses: a defragmentation is under way", api.HoldFile(o.Name))
	wantBoots(t, prober, env.Nodes, 1)

	must.Succeed(t, os.Remove(veto))
	o.AwaitRevision(2, harness.Names(env.Nodes[1:])...)
	time.Sleep(stillness / 4)
	wantBoots(t, prober, env.Nodes[:1], 1)

	must.Succeed(t, os.Remove(hold))
	o.AwaitRevision(2)
	wantBoots(t, prober, env.Nodes, 1, 2)
	wantMostDown(t, prober, 1)
}

func oneDeadNodeInFiveBlocksNothingAndCatchesUp(t *testing.T, env *harness.Env) {
	o, _ := installed(t, env, harness.Spec{})
	dead, living := env.Nodes[0], env.Nodes[1:]
	must.Succeed(t, dead.PowerOff(t.Context()))
	time.Sleep(plan.LeaseOverdue)
	prober := o.Probe()

	o.SetConfig(operand.Config{Value: "second"})
	o.AwaitRevision(2, harness.Names(living)...)
	awaitCondition(o, api.NodeInstallerProgressing, dead.Name+" waits: its Lease is overdue")
	wantBoots(t, prober, living, 1, 2)

	must.Succeed(t, dead.PowerOn(t.Context()))
	o.AwaitRevision(2)
	awaitServing(o, 2, dead)
	wantMostDown(t, prober, 2)
}
