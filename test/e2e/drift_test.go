package e2e_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/staticpod"
	"github.com/keelson-project/keelson/test/harness"
)

func anEditedManifestTakesEffectAndIsReportedAndRepairRestoresWhatIsLost(t *testing.T, env *harness.Env) {
	o, operator := installed(t, env, harness.Spec{})
	awaitOnlyOperands(o)
	edited, others := env.Nodes[0], env.Nodes[1:]
	prober := o.Probe()
	says := func(name string) func() bool {
		return func() bool { status, _ := o.Ask(edited); return status.Node == name && status.Ready }
	}

	manifest, err := os.ReadFile(o.ManifestPath(edited))
	must.Succeed(t, err)
	must.Succeed(t, staticpod.WriteFileAtomic(bytes.Replace(manifest, []byte("--node="+edited.Name), []byte("--node=by-hand"), 1), 0o600, o.ManifestPath(edited)))
	o.Eventually("the edit takes effect", says("by-hand"))
	awaitCondition(o, api.StaticPodsDegraded, edited.Name, "differs from revision 1")
	awaitOnlyOperands(o)
	if !says("by-hand")() {
		t.Error("the edit was undone")
	}

	o.Settings.Keelson.Repair = true
	rerun(o, operator)
	o.Eventually("the edit is undone", says(edited.Name))
	awaitHealthy(o)
	awaitOnlyOperands(o)
	wantBoots(t, prober, others, 1)

	lostFile := filepath.Join(o.RevisionPath(edited, 1), "configmaps", "config", "config.json")
	must.Succeed(t, os.Remove(lostFile))
	lost := time.Now()
	for _, node := range env.Nodes {
		must.Succeed(t, os.Remove(o.ManifestPath(node)))
	}
	o.Eventually("every operand has gone", func() bool { return prober.Timeline().MostDown() == len(env.Nodes) })
	awaitServing(o, 1, env.Nodes...)
	t.Logf("all served again after %s", time.Since(lost).Round(100*time.Millisecond))
	awaitOnlyOperands(o)
	awaitHealthy(o)
	if latest := o.Status().LatestAvailableRevision; latest != 1 {
		t.Errorf("the repair made revision %d", latest)
	}
}

func nodesThatLeaveAndRejoinAndRequestedChecksRestartNothing(t *testing.T, env *harness.Env) {
	o, _ := installed(t, env, harness.Spec{})
	first, prober := env.Nodes[0], o.Probe()
	label := func(roles string) {
		for _, node := range env.Nodes {
			patch := fmt.Appendf(nil, `{"metadata":{"labels":{%q:%s,%q:%[2]s}}}`, api.LabelMaster, roles, api.LabelControlPlane)
			_, err := o.Env.Client.CoreV1().Nodes().Patch(t.Context(), node.Name, types.MergePatchType, patch, metav1.PatchOptions{})
			must.Succeed(t, err)
		}
	}
	label("null")
	o.AwaitStatus("every node has left", func(s harness.Status) bool { return len(s.NodeStatuses) == 0 })
	label(`""`)
	if status := o.AwaitRevision(1); status.Node(first.Name).NodeUID == "" {
		t.Errorf("no node UID is recorded: %+v", status.NodeStatuses)
	}
	awaitOnlyOperands(o)

	// A healthy pod shows nothing of a lost file.
	lost := filepath.Join(o.RevisionPath(first, 1), "secrets", "secret-1")
	must.Succeed(t, os.RemoveAll(lost))
	o.SetConfigMap(api.IntentConfigMap(o.Name), harness.Data{api.IntentKey: "requests: {" + first.Name + ": Check}"})
	awaitCondition(o, api.StaticPodsDegraded, first.Name, "secret-1")
	awaitOnlyOperands(o)
	o.SetConfigMap(api.IntentConfigMap(o.Name), harness.Data{api.IntentKey: "requests: {" + first.Name + ": Repair}"})
	o.Eventually("the files are back", func() bool { entries, _ := os.ReadDir(lost); return len(entries) > 0 })
	awaitHealthy(o)
	wantBoots(t, prober, env.Nodes, 1)
}
