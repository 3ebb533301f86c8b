package e2e_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/staticpod"
	"github.com/keelson-project/keelson/test/harness"
)

func TestAnEditedManifestTakesEffectAndIsReportedAndRepairRestoresWhatIsLost(t *testing.T) {
	o, operator := installed(t, harness.Options{}, harness.Spec{})
	awaitOnlyOperands(o)
	edited, others := o.Env.Nodes[0], o.Env.Nodes[1:]
	prober := o.Probe()
	says := func(name string) func() bool {
		return func() bool { status, _ := o.Ask(edited); return status.Node == name && status.Ready }
	}

	manifest, err := os.ReadFile(o.ManifestPath(edited))
	must(t, err)
	must(t, staticpod.WriteFileAtomic(bytes.Replace(manifest, []byte("--node=n1"), []byte("--node=by-hand"), 1), 0o600, o.ManifestPath(edited)))
	o.Eventually("the edit takes effect", says("by-hand"))
	awaitCondition(o, api.StaticPodsDegraded, "n1", "differs from revision 1")
	awaitOnlyOperands(o)
	if !says("by-hand")() {
		t.Error("the edit was undone")
	}

	o.Settings.Keelson.Repair = true
	rerun(o, operator)
	o.Eventually("the edit is undone", says("n1"))
	awaitHealthy(o)
	awaitOnlyOperands(o)
	wantBoots(t, prober, others, 1)

	lostFile := filepath.Join(o.RevisionPath(edited, 1), "configmaps", "config", "config.json")
	must(t, os.Remove(lostFile))
	lost := time.Now()
	for _, node := range o.Env.Nodes {
		must(t, os.Remove(o.ManifestPath(node)))
	}
	o.Eventually("every operand has gone", func() bool { return prober.Timeline().MostDown() == len(o.Env.Nodes) })
	awaitServing(o, 1, o.Env.Nodes...)
	t.Logf("all served again after %s", time.Since(lost).Round(100*time.Millisecond))
	awaitOnlyOperands(o)
	awaitHealthy(o)
	if latest := o.Status().LatestAvailableRevision; latest != 1 {
		t.Errorf("the repair made revision %d", latest)
	}
}
