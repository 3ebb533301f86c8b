package nodecmd_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/node/internal/nodetest"
	"github.com/keelson-project/keelson/node/internal/store"
	"github.com/keelson-project/keelson/node/nodecmd"
)

// run returns the command's output, then its error, with the node's directories as / holds them.
func run(t *testing.T, n *nodetest.Node, args ...string) string {
	t.Helper()
	var out strings.Builder
	cmd := nodecmd.New()
	cmd.SetOut(&out)
	cmd.SetErr(&out)
	cmd.SetArgs(append(args, "--resource-dir", n.ResourceDir, "--pod-manifest-dir", n.ManifestDir,
		"--pod-manifests-lock-file", n.LockFile, "--pod-log-dir", n.Logs.Dir, "--node-ip=127.0.0.1"))
	_ = cmd.ExecuteContext(t.Context()) // cobra prints it
	return strings.ReplaceAll(out.String(), filepath.Dir(n.ResourceDir), "")
}

func expect(t *testing.T, got string, want ...string) {
	t.Helper()
	for _, text := range want {
		if !strings.Contains(got, text) {
			t.Errorf("want %q in:\n%s", text, got)
		}
	}
}

func TestStatusShowsEachKindOfOperand(t *testing.T) {
	n := nodetest.New(t).AsSet(api.ForeignAdopt)
	expect(t, run(t, n, "status"), "No static pod has revisions")
	n.Write(n.ManifestPath(), nodetest.Foreign("--x=1"))
	n.Do(n.Swap(1, nodetest.Imported("--x=1")))
	n.Start("new", 0)
	n.StartPod("web-startup-monitor-a", "monitor", 0)
	n.Hold()
	libraryGo := strings.Replace(nodetest.Manifest("etcd", "etcd:1"), "REVISION", "7", 1)
	n.Write(n.Resource("etcd-pod-7/etcd-pod.yaml"), libraryGo)
	n.Write(n.InManifests("etcd-pod.yaml"), strings.Replace(libraryGo, "etcd:1", "etcd:edited", 1))
	n.Write(n.Resource("unrelated-1/file"), "")
	const want = `etcd
  Manifest:         /manifests/etcd-pod.yaml
  Installed:        revision 7
  Health:           Down: no container runs
  Last known good:  none
  Drift:            /manifests/etcd-pod.yaml is altered
  Revisions:        7

web
  Set:              mine
  Manifest:         /manifests/web.yaml
  Installed:        revision 1
  Health:           Serving
  Last known good:  original 1
  Trial:            revision 1 awaits its verdict
  Held by:          /resources/hold-web
  Revisions:        1
  Originals:        /resources/web-originals/1.yaml
`
	if diff := cmp.Diff(want, run(t, n, "status")); diff != "" {
		t.Error(diff)
	}
	if got := run(t, n, "status", "mine"); !strings.HasPrefix(got, "web\n") || !strings.HasSuffix(want, got) {
		t.Errorf("by the set's name: %s", got)
	}
	expect(t, run(t, n, "status", "nobody"), `Error: no static pod "nobody" on this node; it has etcd, web`)
	expect(t, run(t, n, "status", "-o", "yaml"), "want json")
}

func TestTextFromTheDiskCannotSteerTheTerminal(t *testing.T) {
	const message = "\x1b[2J\u009b\u202e\nforged"
	n := nodetest.New(t)
	n.Install(1, nodetest.Revision("one"))
	trial := n.Do(n.Swap(2, nodetest.Revision("two")))
	must.Succeed(t, n.Update(t.Context(), func(l store.Locked) error {
		proven, _ := l.WayBack(trial)
		_, err := l.Revert(t.Context(), trial, proven, store.Problem{Reason: "Why", Message: message}, store.Handover{})
		return err
	}))
	text, encoded := run(t, n, "status"), run(t, n, "status", "-o", "json")
	expect(t, text, `for revision 2: Why: \x1b[2J\u009b\u202e forged`)
	var decoded []store.Survey
	must.Succeed(t, json.Unmarshal([]byte(encoded), &decoded))
	if strings.ContainsAny(encoded, "\x1b\u009b\u202e") || decoded[0].Fallback.Message != message {
		t.Errorf("got %q", encoded)
	}
}

func remove(t *testing.T, n *nodetest.Node, scope string) string {
	t.Helper()
	return run(t, n, "remove", "--static-pod-name=web-pod", "--scope="+scope)
}

func TestRemoveTakesOnlyWhatIsTheSets(t *testing.T) {
	mentioning := strings.Replace(nodetest.Foreign("--x=1"), "--x=1", "--config=web-pod-1/volumes/a", 1)
	for name, c := range map[string]struct {
		prepare              func(*nodetest.Node)
		manifests, resources string
	}{
		"ours":        {func(*nodetest.Node) {}, "", "web-originals"},
		"marker lost": {func(n *nodetest.Node) { _ = os.Remove(n.Resource(".web-pod.claim.json")) }, "", "web-originals"},
		"foreign":     {func(n *nodetest.Node) { n.Write(n.ManifestPath(), mentioning) }, "web.yaml", "web-originals web-pod-1"},
	} {
		n := nodetest.New(t).AsSet(api.ForeignAdopt)
		n.Write(n.ManifestPath(), nodetest.Foreign("--x=1"))
		n.Install(1, nodetest.Imported("--x=1"))
		n.Do(n.Swap(2, nodetest.WithMonitor(nodetest.Imported("--x=2"))))
		n.Write(n.InManifests("web-pod.stand-in.yaml"), "")
		c.prepare(n)
		for range 2 {
			out := remove(t, n, nodetest.Scope)
			if manifests, resources := nodetest.Names(n.ManifestDir), nodetest.Names(n.ResourceDir); out != "" || manifests != c.manifests || resources != c.resources {
				t.Errorf("%s: %s left %q and %q", name, out, manifests, resources)
			}
		}
	}
}

func TestRemoveLeavesAHeldNodeAndOtherOwnersAlone(t *testing.T) {
	for _, c := range []struct {
		node        *nodetest.Node
		set         content.Set
		scope, want string
	}{
		{nodetest.New(t).AsSet(api.ForeignRefuse), nodetest.Imported("--x=1"), "other", ""},
		{nodetest.New(t), nodetest.Revision("one"), nodetest.Scope, ""},
		{nodetest.New(t).AsSet(api.ForeignRefuse), nodetest.Imported("--x=1"), nodetest.Scope, "nothing was removed: /resources/hold-web stops"},
	} {
		if c.node.Install(1, c.set); c.want != "" {
			c.node.Hold()
		}
		before := c.node.Visible()
		expect(t, remove(t, c.node, c.scope), c.want)
		if diff := cmp.Diff(before, c.node.Visible()); diff != "" {
			t.Error(diff)
		}
	}
}
