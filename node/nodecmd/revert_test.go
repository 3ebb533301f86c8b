package nodecmd_test

import (
	"context"
	"os"
	"os/signal"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/node/internal/nodetest"
)

// The runtime's signal goroutine must not be born in a synctest bubble.
func TestMain(m *testing.M) {
	_, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	stop()
	m.Run()
}

// config returns a revision that differs from others only in its ConfigMap.
func config(word string) content.Set {
	set := nodetest.Revision("same")
	set[1].Text["config.yaml"] = word
	return set
}

// revert plays a kubelet that starts the next pod after a delay.
func revert(t *testing.T, n *nodetest.Node, delay time.Duration, args ...string) (out string) {
	t.Helper()
	n.Start("bad", 3)("")
	synctest.Test(t, func(t *testing.T) {
		defer time.AfterFunc(delay, func() { n.Start("next", 0) }).Stop()
		out = run(t, n, append([]string{"revert", "web"}, args...)...)
	})
	return out
}

func TestRevertSticks(t *testing.T) {
	for _, held := range []bool{false, true} {
		n := nodetest.New(t)
		n.Install(1, config("good"))
		n.Do(n.Swap(2, nodetest.WithPod(config("bad"), "web-startup-monitor")))
		if held {
			n.Hold()
		}
		// The delay is long enough to need a stand-in, which must be gone at the end.
		expect(t, revert(t, n, time.Minute), "Put revision 1 in place", "  rm /resources/hold-web\n", "\nServing\n")
		pod := n.Manifest()
		if names := nodetest.Names(n.ManifestDir); n.OnDisk() != 1 || content.FallbackFor(pod) != 2 || pod.Annotations[api.AnnotationNudge] == "" || names != "web-pod.yaml" {
			t.Errorf("manifests %s; in place: %+v", names, pod.ObjectMeta)
		}
		if block := n.Swap(2, config("bad")).Reported.Block; block == nil || block.Reason != api.ReasonHeld {
			t.Errorf("the operator's next installer finds %v", block)
		}
		expect(t, run(t, n, "status"), "for revision 2: RevertedByHand")
	}
}

func TestRevertToAnOlderRevisionMakesItTheWayBack(t *testing.T) {
	n := nodetest.New(t)
	for i, word := range []string{"a", "b", "c"} {
		n.Install(int32(i+1), config(word))
	}
	expect(t, revert(t, n, time.Hour), "Error: revision 3 is in place, and is itself the last known good; --to-revision can name 2, 1")
	expect(t, revert(t, n, time.Second, "--to-revision=1"), "\nServing\n")
	if n.OnDisk() != 1 || n.Proven() != 1 {
		t.Errorf("on disk %d, proven %d", n.OnDisk(), n.Proven())
	}
}

func TestRevertRestoresALostManifestOrAnOriginal(t *testing.T) {
	n := nodetest.New(t)
	n.Install(1, config("good"))
	must.Succeed(t, os.Remove(n.ManifestPath()))
	expect(t, revert(t, n, time.Second), "\nServing\n")
	if n.OnDisk() != 1 || content.FallbackFor(n.Manifest()) != 0 {
		t.Errorf("in place: %+v", n.Manifest())
	}

	n = nodetest.New(t).AsSet(api.ForeignAdopt)
	n.Write(n.ManifestPath(), nodetest.Foreign("--x=1"))
	n.Do(n.Swap(1, nodetest.Imported("--x=1")))
	expect(t, revert(t, n, time.Second), "Put original 1 in place", "\nServing\n")
	expect(t, revert(t, n, time.Hour), "original 1 is in place, and is itself the last known good")
}

func TestRevertThatDoesNotServeFailsAndStays(t *testing.T) {
	n := nodetest.New(t)
	n.Install(1, config("good"))
	n.Do(n.Swap(2, config("bad")))
	// Nothing at all runs at the revert, and then only the bad pod does.
	must.Succeed(t, os.RemoveAll(n.Logs.Dir))
	n.Start("bad", 3)("")
	synctest.Test(t, func(t *testing.T) {
		time.AfterFunc(time.Second, func() { n.Start("bad", 4) })
		expect(t, run(t, n, "revert", "web", "--timeout=30s"), "Error: revision 1 stays in place, but was not seen to serve. Down")
	})
	if names := nodetest.Names(n.ManifestDir); n.OnDisk() != 1 || names != "web-pod.yaml" {
		t.Errorf("on disk %d, manifests %s", n.OnDisk(), names)
	}
}

func TestRefusedRevertChangesNothing(t *testing.T) {
	n := nodetest.New(t).AsSet(api.ForeignRefuse)
	n.Install(1, append(nodetest.Imported("--x=1"), nodetest.Revision("one")[2]))
	second := append(nodetest.Imported("--x=1"), nodetest.Revision("two")[2])
	second[0].Text[api.PodKey] = strings.Replace(second[0].Text[api.PodKey], "web:1", "web:2", 1)
	n.Do(n.Swap(2, second))
	refused := func(want string, args ...string) {
		t.Helper()
		before := n.Visible()
		expect(t, revert(t, n, time.Hour, args...), "Error: ", want)
		if diff := cmp.Diff(before, n.Visible()); diff != "" {
			t.Error(diff)
		}
	}
	refused("revision 1 has other images (web:1 in place of web:2), and other Secrets (key)")
	refused("the files of revision 9 are missing or altered; --to-revision can name 1", "--to-revision=9", "--force")
	refused("must be positive", "--to-revision=0")
	expect(t, revert(t, n, time.Second, "--force"), "Put revision 1 in place")
	n.Write(n.ManifestPath(), nodetest.Foreign("--x=1"))
	refused("was written by someone else", "--force")
}
