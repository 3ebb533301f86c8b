package store_test

import (
	"errors"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/node/internal/nodetest"
	"github.com/keelson-project/keelson/node/internal/store"
)

var foreign, imported = nodetest.Foreign, nodetest.Imported

func kubeadmNode(t *testing.T) *nodetest.Node {
	t.Helper()
	n := nodetest.New(t).AsSet(api.ForeignAdopt)
	n.Write(n.ManifestPath(), foreign("--x=1"))
	return n
}

func expectBlock(t *testing.T, n *nodetest.Node, swap store.Swap, want string) {
	t.Helper()
	before := n.Visible()
	_, err := swap.Do(t.Context())
	block, _ := errors.AsType[*store.Problem](err)
	if block == nil || block.Reason != api.ReasonForeignManifest || !strings.HasPrefix(block.Message, n.ManifestPath()) || !strings.Contains(block.Message, want) {
		t.Errorf("got %v, want a block that says %q", err, want)
	}
	unchanged(t, n, before)
}

func TestForeignManifestBlocks(t *testing.T) {
	same := foreign("--x=1")
	for _, c := range []struct {
		mode       api.Foreign
		proven     bool
		text, want string
	}{
		{api.ForeignRefuse, false, same, "set spec.adopt"},
		{api.ForeignRefuse, true, same, "set spec.adopt"},
		{api.ForeignRefuse, true, strings.Replace(same, "creationTimestamp: null", "labels: {keelson.dev/scope: other}", 1), "set spec.adopt"},
		{api.ForeignRefuse, false, "apiVersion: v1\nki", "is not a Pod"},
		{api.ForeignAdopt, true, "", "is not a Pod"},
		{api.ForeignAdopt, true, foreign("--x=2"), `spec.containers[0].command: the file has "--x=2", the set has "--x=1"`},
		{api.ForeignAdopt, false, strings.Replace(same, "resources", "novelty", 1), `unknown field "spec.containers[0].novelty"`},
		{api.ForeignAdopt, false, same + "---\n" + "kind: Other\n", "found 2 documents"},
	} {
		n := nodetest.New(t).AsSet(c.mode)
		if c.proven {
			n.Install(1, imported("--x=1"))
		}
		n.Write(n.ManifestPath(), c.text)
		swap := n.Swap(1, imported("--x=1"))
		if expectBlock(t, n, swap, c.want); swap.Reported.Drift == "" {
			t.Errorf("%s: no drift", c.want)
		}
	}
}

func TestLinkToAManifestOutOfSightIsNotOverwritten(t *testing.T) {
	n := nodetest.New(t).AsSet(api.ForeignRefuse)
	must.Succeed(t, os.Symlink(n.Resource("not-mounted"), n.ManifestPath()))
	expectBlock(t, n, n.Swap(1, imported("--x=1")), "cannot be read")
}

func TestOwnTruncatedManifestIsRepaired(t *testing.T) {
	n := nodetest.New(t).AsSet(api.ForeignRefuse)
	n.Install(1, imported("--x=1"))
	must.Succeed(t, os.Truncate(n.ManifestPath(), 20))
	n.Install(1, imported("--x=1"))
	if text, names := read(n.ManifestPath()), nodetest.Names(n.ResourceDir); !strings.Contains(text, "\nkind: Pod\n") || strings.Contains(names, "originals") {
		t.Errorf("in place: %s; beside %s", text, names)
	}
}

func TestAdoptionKeepsTheOriginalWhereverItStops(t *testing.T) {
	for _, fault := range []error{nil, syscall.ENOSPC} {
		for stop, stopped := 0, true; stopped; stop++ {
			n := kubeadmNode(t)
			swap := n.Swap(1, nodetest.WithMonitor(imported("--x=1")))
			swap.FetchCerts = withCert(n, swap, "").FetchCerts
			var err error
			stopped, err = swap.DoUntil(t.Context(), stop, fault)
			must.Succeed(t, err)
			if untouched := read(n.ManifestPath()) == foreign("--x=1"); untouched != stopped {
				t.Fatalf("step %d: in place is %s", stop, read(n.ManifestPath()))
			}
			trial := n.Do(n.Swap(1, nodetest.WithMonitor(imported("--x=1"))))
			if _, err := n.Unclaimed().WayBack(trial); err != nil || nodetest.Names(n.Resource("web-originals")) != "1.yaml" ||
				read(n.Resource("web-last-known-good")) != foreign("--x=1") {
				t.Fatalf("step %d: %v, with originals %s", stop, err, nodetest.Names(n.Resource("web-originals")))
			}
		}
	}
}

func TestOriginalThatDoesNotServeIsKeptButIsNoWayBack(t *testing.T) {
	n := kubeadmNode(t)
	swap := n.Swap(1, imported("--x=1"))
	swap.Serving = false
	n.Do(swap)
	if n.LastGood() != (store.Version{}) || read(n.Resource("web-originals/1.yaml")) != foreign("--x=1") {
		t.Errorf("last known good is %+v", n.LastGood())
	}
}

func TestRewriteJustBeforeTheRenameIsNotLost(t *testing.T) {
	n := kubeadmNode(t)
	swap, checks := n.Swap(1, imported("--x=1")), 0
	swap.Fence = func() error {
		if checks++; checks == 2 {
			n.Write(n.ManifestPath(), foreign("--x=2"))
		}
		return nil
	}
	if trial, err := swap.Do(t.Context()); trial != nil || !errors.Is(err, store.ErrChanged) || read(n.ManifestPath()) != foreign("--x=2") {
		t.Errorf("got %v, with %s in place", err, read(n.ManifestPath()))
	}
}

func TestFallbackToAnOriginalCanBeRetriedOrSuperseded(t *testing.T) {
	n := kubeadmNode(t)
	for _, try := range []struct {
		revision int32
		flag     string
	}{{1, "--x=1"}, {1, "--x=1"}, {2, "--x=fixed"}} {
		must.Succeed(t, revert(t, n, n.Do(n.Swap(try.revision, imported(try.flag)))))
		pod := n.Manifest()
		if content.FallbackFor(pod) != try.revision || len(pod.Labels) > 0 || pod.Spec.Containers[0].Command[1] != "--x=1" || !n.Unclaimed().Holds(pod) {
			t.Fatalf("in place: %s", read(n.ManifestPath()))
		}
	}
	if names := nodetest.Names(n.Resource("web-originals")); names != "1.yaml" {
		t.Errorf("originals: %s", names)
	}
	n.Write(n.ManifestPath(), strings.Replace(read(n.ManifestPath()), "--x=1", "--x=edited", 1))
	expectBlock(t, n, n.Swap(2, imported("--x=fixed")), "--x=edited")
}

func TestTrialNeverRevertsOverAForeignManifest(t *testing.T) {
	n := kubeadmNode(t)
	trial := n.Do(n.Swap(1, imported("--x=1")))
	// A monitor that starts after this edit takes the file for its trial's.
	disowned := strings.Replace(read(n.ManifestPath()), api.LabelScope, "other", 1)
	n.Write(n.ManifestPath(), disowned)
	for _, trial := range []store.Trial{trial, {Manifest: n.Manifest(), Record: trial.Record}} {
		if err := revert(t, n, trial); !errors.Is(err, store.ErrChanged) || read(n.ManifestPath()) != disowned {
			t.Errorf("got %v", err)
		}
	}
}

func TestSecondAdoptionGoesBackToTheNewerOriginal(t *testing.T) {
	n := kubeadmNode(t)
	n.Install(1, imported("--x=1"))
	n.Write(n.ManifestPath(), foreign("--x=2"))
	must.Succeed(t, revert(t, n, n.Do(n.Swap(2, imported("--x=2")))))
	must.Succeed(t, n.Update(t.Context(), func(l store.Locked) error { _, err := l.Prune(9, nil); return err }))
	if flag := n.Manifest().Spec.Containers[0].Command[1]; flag != "--x=2" ||
		read(n.Resource("web-originals/1.yaml")) != foreign("--x=1") || read(n.Resource("web-originals/2.yaml")) != foreign("--x=2") {
		t.Errorf("runs %s, with originals %s", flag, nodetest.Names(n.Resource("web-originals")))
	}
}
