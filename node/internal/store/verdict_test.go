package store_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/node/internal/nodetest"
	"github.com/keelson-project/keelson/node/internal/store"
)

func revert(t *testing.T, n *nodetest.Node, trial store.Trial) error {
	t.Helper()
	return n.Update(t.Context(), func(l store.Locked) error {
		proven, err := l.WayBack(trial)
		if err == nil {
			_, err = l.Revert(t.Context(), trial, proven, store.Problem{Reason: "Why", Message: "because"}, store.Handover{})
		}
		return err
	})
}

func TestRevertRestoresManifestsAndCertificates(t *testing.T) {
	n := nodetest.New(t)
	n.Prove(n.Do(withCert(n, n.Swap(1, nodetest.WithPod(revision("one"), "dropped")), "old")))
	must.Succeed(t, revert(t, n, n.Do(withCert(n, n.Swap(2, nodetest.WithPod(revision("two"), "added")), "new"))))
	pod := n.Manifest()
	if n.OnDisk() != 1 || content.FallbackFor(pod) != 2 || pod.Annotations[api.FallbackReason] != "Why" || pod.UID != "" {
		t.Errorf("in place: %+v", pod.ObjectMeta)
	}
	if names, cert := nodetest.Names(n.ManifestDir), read(filepath.Join(n.CertDir, certFile)); names != "dropped-pod.yaml web-pod.yaml" || cert != "old" {
		t.Errorf("manifests %s, certificate %q", names, cert)
	}
	retry := n.Swap(2, revision("two"))
	if retry.Reported.InPlace || retry.Reported.Drift != "" {
		t.Errorf("a retry finds %+v", retry.Reported)
	}
	must.Succeed(t, revert(t, n, n.Do(retry)))
}

func TestFallbackNeverOverwritesANewerRevision(t *testing.T) {
	n := nodetest.New(t)
	n.Install(1, revision("one"))
	second := n.Do(n.Swap(2, revision("two")))
	n.Do(n.Swap(3, revision("three")))
	proving := n.Update(t.Context(), func(l store.Locked) error { return l.Prove(t.Context(), second) })
	if err := revert(t, n, second); !errors.Is(err, store.ErrChanged) || !errors.Is(proving, store.ErrChanged) || n.OnDisk() != 3 || n.Proven() != 1 {
		t.Errorf("got %v and %v; on disk %d, proven %d", err, proving, n.OnDisk(), n.Proven())
	}
}

func TestNoWayBackUnlessItIsKnownToHelp(t *testing.T) {
	for want, spoil := range map[string]func(*nodetest.Node, *store.Trial){
		"not known to serve":       func(_ *nodetest.Node, trial *store.Trial) { trial.Record.Served = false },
		"has other images":         func(_ *nodetest.Node, trial *store.Trial) { trial.Manifest.Spec.Containers[0].Image = "web:2" },
		"no other proven revision": func(n *nodetest.Node, _ *store.Trial) { must.Succeed(t, os.Remove(n.Resource("web-last-known-good"))) },
		"missing or altered":       func(n *nodetest.Node, _ *store.Trial) { must.Succeed(t, os.RemoveAll(n.Resource("web-pod-1/secrets"))) },
	} {
		n := nodetest.New(t)
		n.Install(1, revision("one"))
		trial := n.Do(n.Swap(2, revision("two")))
		spoil(n, &trial)
		if _, err := n.WayBack(trial); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		trial.Record.RevertAcrossImages = true
		if _, err := n.WayBack(trial); (err == nil) != (want == "has other images") {
			t.Errorf("%s, across images: %v", want, err)
		}
	}
}

func TestServingRevisionFromLibraryGoBecomesTheWayBack(t *testing.T) {
	for serving, want := range map[bool]int32{true: 1, false: 0} {
		n := nodetest.New(t)
		n.Install(1, revision("one"))
		asLibraryGo(t, n, "web-pod-1")
		swap := n.Swap(2, revision("two"))
		swap.Serving = serving
		if n.Do(swap); n.Proven() != want {
			t.Errorf("serving %t: proven %d", serving, n.Proven())
		}
	}
}

func TestEveryWriterGivesOneModeUnderAnyUmask(t *testing.T) {
	for _, umask := range []int{0, 0o077} {
		n := nodetest.New(t)
		old := syscall.Umask(umask)
		t.Cleanup(func() { syscall.Umask(old) })
		n.Install(1, revision("one"))
		must.Succeed(t, os.Remove(n.Resource("web-pod-1/configmaps/config/run.sh")))
		n.Install(1, revision("one"))
		must.Succeed(t, revert(t, n, n.Do(n.Swap(2, revision("two")))))
		for _, root := range []string{n.Resource("web-pod-1"), n.Resource("web-pod-2"), n.InManifests("web-pod.yaml")} {
			must.Succeed(t, filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
				must.Succeed(t, err)
				want := fs.FileMode(0o600)
				if info.IsDir() || strings.HasSuffix(path, ".sh") {
					want = 0o755
				}
				if info.Mode().Perm() != want {
					t.Errorf("umask %o: %s has mode %o", umask, path, info.Mode().Perm())
				}
				return nil
			}))
		}
	}
}

func prune(t *testing.T, n *nodetest.Node, maxEligible int32, protected ...int32) (pruned []int32) {
	t.Helper()
	must.Succeed(t, n.Update(t.Context(), func(l store.Locked) (err error) {
		pruned, err = l.Prune(maxEligible, protected)
		return err
	}))
	return pruned
}

func TestLastGoodRevisionSurvivesPruningAfterManyFailures(t *testing.T) {
	n := nodetest.New(t)
	n.Install(1, revision("one"))
	var last store.Trial
	for number := int32(2); number <= 8; number++ {
		last = n.Do(n.Swap(number, revision("bad")))
	}
	if pruned := prune(t, n, 8); !slices.Equal(pruned, []int32{2, 3, 4, 5, 6}) {
		t.Errorf("pruned %v; want 1, the pod that is stopping and the one on trial kept", pruned)
	}
	if must.Succeed(t, revert(t, n, last)); n.OnDisk() != 1 {
		t.Errorf("fell back to %d", n.OnDisk())
	}
}

func TestPruneKeepsWhatTheDiskUsesWhateverStatusSays(t *testing.T) {
	n := nodetest.New(t)
	for _, number := range []int32{1, 3, 4, 21, 2} {
		n.Install(number, revision("any"))
	}
	n.Write(n.InManifests("restore.yaml"), "path: /etc/kubernetes/static-pod-resources/web-pod-3/secrets")
	overlapping := n.Swap(20, revision("twenty"))
	if pruned := prune(t, n, 20, 4); !slices.Equal(pruned, []int32{1}) {
		t.Errorf("pruned %v", pruned)
	}
	n.Do(overlapping)
}

func FuzzNamesAndStateOnDisk(f *testing.F) {
	f.Add("web-pod-3.bak", `{"attempt":"x","revision":2,"served":true}`, `{"../../lock":{"sha256":"","private":true}}`, "/x/web-pod-9/web-pod.yaml", "")
	f.Add("web-pod-03", `{"swap":{"grace":-1}}`, `null`, "web-pod--1/", nodetest.Manifest("web", "x"))
	f.Add("web-pod-99999999999", `[`, `{"":{}}`, "..", `{"kind":"Pod","metadata":{"name":"web","labels":{"revision":"1"}}}`)
	f.Fuzz(func(t *testing.T, name, record, inventory, link, manifest string) {
		n := nodetest.New(t)
		n.Install(1, revision("one"))
		_, numbered := api.ParseNumbered(n.Pod, name)
		foreign := !numbered && filepath.Base(name) == name && !strings.HasPrefix(name, ".web-pod") && name != api.HoldFile("web") &&
			os.Mkdir(n.Resource(name), 0o700) == nil
		n.Write(n.Resource(".web-pod.pending.json"), record)
		n.Write(n.Resource("web-pod-1/.inventory.json"), inventory)
		n.Write(n.InManifests("web-pod.yaml"), manifest)
		must.Succeed(t, os.Remove(n.Resource("web-last-known-good")))
		_ = os.Symlink(link, n.Resource("web-last-known-good")) // not every text can be a link

		prune(t, n, 1<<30)
		trial := n.Do(n.Swap(2, revision("two")))
		if revert(t, n, trial) != nil {
			n.Prove(trial)
		}
		if found := n.Swap(3, revision("three")).Reported; found.OnDisk == 0 || found.Drift != "" {
			t.Errorf("the node ends with %+v", found)
		}
		if _, err := os.Stat(n.Resource(name)); foreign && err != nil {
			t.Errorf("the foreign directory is gone: %v", err)
		}
	})
}
