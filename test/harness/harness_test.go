package harness_test

import (
	"os"
	"testing"
	"time"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/test/harness"
	"github.com/keelson-project/keelson/test/operand"
)

func TestWitnessesSeeAnInstallAndTheNextTestSeesNothing(t *testing.T) {
	options := harness.Options{Nodes: 1, Builds: []harness.Build{harness.Keelson}}
	var first *harness.Env
	t.Run("install", func(t *testing.T) {
		first = harness.Start(t, options)
		node := first.Nodes[0]
		o := first.Deploy(t, harness.Spec{
			Config:      operand.Config{Value: "first"},
			CertSecrets: map[string]harness.Data{"serving": {"tls.key": "old"}},
			CertSyncer:  options.Builds[0],
		})
		o.Settings.ClusterOperator, o.Settings.MinReady = true, new(time.Duration(0))
		operator := o.Run(options.Builds[0])
		o.AwaitRevision(1)
		if status, err := o.Ask(node); status.Config.Value != "first" || status.Node != node.Name || status.Revision != 1 {
			t.Errorf("the operand says %+v, %v", status, err)
		}
		if len(o.History()) < 3 || len(operator.Requests(time.Time{})) == 0 {
			t.Error("the operator's work went unrecorded")
		}
		o.SetSecret("serving", harness.Data{"tls.key": "new"})
		o.Eventually("the key is rotated", func() bool { return string(o.Files(node)[operand.CertDir+"/secrets/serving/tls.key"]) == "new" })

		prober := o.Probe()
		o.Misbehave(node, operand.Behavior{Crash: "told to"})
		o.Eventually("the operand is down", func() bool { return prober.Timeline().MostDown() == 1 })
		o.Misbehave(node, operand.Behavior{})
		o.Eventually("a second process answers", func() bool { return len(prober.Timeline().Boots(node.Name)) == 2 })
	})
	t.Run("next", func(t *testing.T) {
		env := harness.Start(t, options)
		if env != first {
			t.Error("the cluster was not reused")
		}
		o := env.Deploy(t, harness.Spec{})
		for _, path := range []string{o.ManifestPath(env.Nodes[0]), env.Nodes[0].Path(api.ResourceDir)} {
			if _, err := os.Stat(path); err == nil {
				t.Errorf("%s is left over", path)
			}
		}
		if status := o.AwaitStatus("the resource exists", func(harness.Status) bool { return true }); len(status.NodeStatuses) > 0 {
			t.Errorf("status is left over: %+v", status)
		}
	})
}
