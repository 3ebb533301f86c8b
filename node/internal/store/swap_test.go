package store_test

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/node/internal/nodetest"
	"github.com/keelson-project/keelson/node/internal/store"
)

var (
	revision = nodetest.Revision
	read     = nodetest.Read
)

const certFile = "secrets/serving/tls.crt"

func withCert(n *nodetest.Node, swap store.Swap, text string) store.Swap {
	swap.CertDir = n.CertDir
	swap.FetchCerts = func(context.Context) ([]content.Object, error) {
		return []content.Object{{Kind: content.Secrets, Name: "serving", Binary: map[string][]byte{"tls.crt": []byte(text)}}}, nil
	}
	return swap
}

func unchanged(t *testing.T, n *nodetest.Node, before map[string]string) {
	t.Helper()
	if diff := cmp.Diff(before, n.Visible()); diff != "" {
		t.Errorf("the node changed:\n%s", diff)
	}
}

// asLibraryGo removes each trace of ours from an installed revision.
func asLibraryGo(t *testing.T, n *nodetest.Node, dir string) {
	t.Helper()
	pod := n.Manifest()
	pod.Annotations = nil
	data, err := json.Marshal(pod)
	must.Succeed(t, err)
	n.Write(n.InManifests("web-pod.yaml"), string(data))
	n.Write(n.Resource(dir+"/web-pod.yaml"), string(data))
	must.Succeed(t, os.Remove(n.Resource(dir+"/.inventory.json")))
	must.Succeed(t, os.Remove(n.Resource("web-last-known-good")))
}

func TestStagingShowsNothing(t *testing.T) {
	n := nodetest.New(t)
	n.Install(1, revision("one"))
	before := n.Visible()
	n.Stage(2, revision("two"))
	unchanged(t, n, before)
}

func TestContentWithAnotherDigestIsNeverSealed(t *testing.T) {
	n := nodetest.New(t)
	stage, err := n.NewStage(t.Context(), content.Tokens{Revision: 1, Node: "a"}, revision("one").Digest())
	must.Succeed(t, err)
	for _, object := range revision("edited") {
		must.Succeed(t, stage.Add(object))
	}
	if err := stage.Seal(); !errors.Is(err, store.ErrDigest) {
		t.Errorf("got %v, want ErrDigest", err)
	}
}

func TestKeyCannotLeaveItsDirectory(t *testing.T) {
	stage := nodetest.New(t).Stage(1, revision("one"))
	if stage.Add(content.Object{Kind: content.ConfigMaps, Name: "config", Text: map[string]string{"../../x": ""}}) == nil {
		t.Error("the key was written")
	}
}

func TestSecretsAndBinaryDataReachDiskByteForByte(t *testing.T) {
	n := nodetest.New(t)
	const raw = "REVISION\x00NODE_NAME\xff"
	set := revision("one")
	set[1].Binary = map[string][]byte{"blob": []byte(raw)}
	set[2].Binary["tls.key"] = []byte(raw)
	n.Install(1, set)
	for path, want := range map[string]string{"secrets/key/tls.key": raw, "configmaps/config/blob": raw, "configmaps/config/config.yaml": "one on a"} {
		if got := read(n.Resource("web-pod-1/" + path)); got != want {
			t.Errorf("%s holds %q, want %q", path, got, want)
		}
	}
}

func TestKillOrFullDiskAtAnyStepLeavesAWholeRevision(t *testing.T) {
	for name, fault := range map[string]error{"kill": nil, "full disk": syscall.ENOSPC} {
		t.Run(name, func(t *testing.T) {
			for stop, stopped := 0, true; stopped; stop++ {
				n := nodetest.New(t)
				n.Prove(n.Do(withCert(n, n.Swap(1, nodetest.WithPod(revision("one"), "dropped")), "old")))
				before := n.Visible()
				next := func() store.Swap {
					set := nodetest.WithPod(nodetest.WithPod(revision("two"), "added"), "web-startup-monitor")
					return withCert(n, n.Swap(2, set), "new")
				}
				var err error
				stopped, err = next().DoUntil(t.Context(), stop, fault)
				must.Succeed(t, err)

				want := map[bool]int32{true: 1, false: 2}[stopped]
				found, err := n.Stage(3, revision("three")).Assess()
				if err != nil || found.OnDisk != want || found.Drift != "" {
					t.Fatalf("step %d: got %+v, %v; want revision %d whole", stop, found, err, want)
				}
				if stopped && fault != nil {
					unchanged(t, n, before)
				}
				trial := n.Do(next())
				if got := nodetest.Names(n.ManifestDir); got != "added-pod.yaml web-pod.yaml web-startup-monitor-pod.yaml" {
					t.Errorf("step %d: after a retry the manifests are %s", stop, got)
				}
				if _, err := n.WayBack(trial); err != nil {
					t.Errorf("step %d: after a retry there is no way back: %v", stop, err)
				}
			}
		})
	}
}

func TestPermitThatLapsesAtAnyCheckChangesNothing(t *testing.T) {
	lapsed := errors.New("lapsed")
	for checks := range 3 {
		n := nodetest.New(t)
		n.Prove(n.Do(withCert(n, n.Swap(1, revision("one")), "old")))
		before := n.Visible()
		swap, left := withCert(n, n.Swap(2, nodetest.WithPod(revision("two"), "added")), "new"), checks
		swap.Fence = func() error {
			if left--; left < 0 {
				return lapsed
			}
			return nil
		}
		if trial, err := swap.Do(t.Context()); trial != nil || !errors.Is(err, lapsed) {
			t.Fatalf("after %d checks: got %v, %v", checks, trial, err)
		}
		unchanged(t, n, before)
		swap.Fence = func() error { return nil }
		if n.Do(swap); read(n.Resource("web-pod-2/secrets/key/tls.key")) != "key of two" {
			t.Error("the stage did not survive for the next permit")
		}
	}
}

func TestPermitForNoRestartNeverRestarts(t *testing.T) {
	n := nodetest.New(t)
	n.Install(1, revision("one"))
	swap := n.Swap(1, revision("one"))
	path := n.InManifests("web-pod.yaml")
	n.Write(path, strings.Replace(read(path), "web:1", "web:fixed", 1))
	if _, err := swap.Do(t.Context()); !errors.Is(err, store.ErrChanged) {
		t.Errorf("got %v, want ErrChanged", err)
	}
}

func modTimes(t *testing.T, n *nodetest.Node, reset bool) map[string]time.Time {
	t.Helper()
	times := map[string]time.Time{}
	for _, root := range []string{n.Resource("web-pod-1"), n.ManifestDir} {
		must.Succeed(t, filepath.WalkDir(root, func(path string, _ fs.DirEntry, _ error) error {
			if reset {
				must.Succeed(t, os.Chtimes(path, time.Unix(1, 0), time.Unix(1, 0)))
			}
			info, err := os.Stat(path)
			must.Succeed(t, err)
			times[path] = info.ModTime()
			return nil
		}))
	}
	return times
}

func TestSameRevisionTwiceWritesNothing(t *testing.T) {
	for _, by := range []string{"keelson", "library-go"} {
		n := nodetest.New(t)
		n.Install(1, revision("one"))
		if by == "library-go" {
			asLibraryGo(t, n, "web-pod-1")
		}
		before := modTimes(t, n, true)
		swap := n.Swap(1, revision("one"))
		if trial := n.Do(swap); trial.Fresh || !swap.Reported.InPlace || swap.Reported.Drift != "" {
			t.Errorf("%s: got %+v, fresh %t", by, swap.Reported, trial.Fresh)
		}
		if diff := cmp.Diff(before, modTimes(t, n, false)); diff != "" {
			t.Errorf("%s: %s", by, diff)
		}
	}
}

func TestLostFilesAreReportedAndRestoredInPlace(t *testing.T) {
	n := nodetest.New(t)
	n.Install(1, revision("one"))
	before, times := n.Visible(), modTimes(t, n, true)
	must.Succeed(t, os.Remove(n.Resource("web-pod-1/secrets/key/tls.key")))
	n.Write(n.Resource("web-pod-1/configmaps/config/config.yaml"), "")
	for _, number := range []int32{1, 2} {
		if drift := n.Swap(number, revision("one")).Reported.Drift; !strings.Contains(drift, "tls.key is missing") || !strings.Contains(drift, "config.yaml is altered") {
			t.Errorf("the installer of %d reports %q", number, drift)
		}
	}
	if n.Do(n.Swap(1, revision("one"))).Fresh {
		t.Error("the pod was restarted")
	}
	unchanged(t, n, before)
	if dir := n.Resource("web-pod-1"); modTimes(t, n, false)[dir] != times[dir] {
		t.Error("the directory looks new to a backup")
	}
}

func TestLostOrAlteredManifestIsReported(t *testing.T) {
	n := nodetest.New(t)
	if drift := n.Swap(1, revision("one")).Reported.Drift; drift != "" {
		t.Errorf("a new node reports %q", drift)
	}
	n.Install(1, revision("one"))
	path := n.InManifests("web-pod.yaml")
	expect := func(want string) {
		t.Helper()
		if found := n.Swap(1, revision("one")).Reported; found.InPlace || found.Drift != path+want {
			t.Errorf("got %+v, want %q", found, want)
		}
	}
	n.Write(path, strings.Replace(read(path), "web:1", "web:2", 1))
	expect(" is altered")
	n.Write(path, "{")
	expect(" is not the manifest of a revision")
	must.Succeed(t, os.Remove(path))
	expect(" is missing")
}

func TestRestoredAPIReplacesOtherContentUnderTheSameNumber(t *testing.T) {
	for _, by := range []string{"keelson", "library-go"} {
		n := nodetest.New(t)
		old := append(revision("old"), content.Object{Kind: content.Secrets, Name: "optional", Binary: map[string][]byte{"k": nil}})
		n.Install(4, old)
		if by == "library-go" {
			asLibraryGo(t, n, "web-pod-4")
		}
		trial := n.Do(n.Swap(4, revision("new")))
		if got := nodetest.Names(n.Resource("web-pod-4/secrets")); !trial.Fresh || got != "key" || read(n.Resource("web-pod-4/secrets/key/tls.key")) != "key of new" {
			t.Errorf("%s: fresh %t, secrets %s", by, trial.Fresh, got)
		}
		if n.Proven() != 0 {
			t.Errorf("%s: the new content counts as proven", by)
		}
	}
}

func TestLowerRevisionFromARestoredAPIWins(t *testing.T) {
	n := nodetest.New(t)
	n.Install(7, revision("seven"))
	if n.Install(4, revision("four")); n.OnDisk() != 4 || n.Proven() != 4 {
		t.Errorf("on disk %d, proven %d", n.OnDisk(), n.Proven())
	}
}

func TestForeignFileWithTheSamePodBlocksByName(t *testing.T) {
	n := nodetest.New(t)
	n.Install(1, revision("one"))
	manifest := read(n.InManifests("web-pod.yaml"))
	n.Write(n.InManifests(".web-pod.yaml.swp"), manifest)
	n.Write(n.InManifests("other.yaml"), nodetest.Manifest("other", "x"))
	must.Succeed(t, syscall.Mkfifo(n.InManifests("pipe"), 0o600))
	swap := n.Swap(2, revision("two"))
	if swap.Reported.Block != nil {
		t.Fatal(swap.Reported.Block)
	}
	n.Write(n.InManifests("web-pod.yaml.bak"), manifest)
	_, err := swap.Do(t.Context())
	if block, ok := errors.AsType[*store.Problem](err); !ok || block.Reason != api.ReasonConflictingManifest || !strings.Contains(block.Message, "web-pod.yaml.bak") || n.OnDisk() != 1 {
		t.Errorf("got %v with revision %d on disk", err, n.OnDisk())
	}
}

func TestHoldStopsASwapEvenAtTheLastMoment(t *testing.T) {
	n := nodetest.New(t)
	n.Install(1, revision("one"))
	swap := n.Swap(2, revision("two"))
	swap.Fence = func() error { n.Hold(); return nil }
	_, err := swap.Do(t.Context())
	if hold, ok := errors.AsType[*store.Problem](err); !ok || hold.Reason != api.ReasonHeld || n.OnDisk() != 1 {
		t.Errorf("got %v with revision %d on disk", err, n.OnDisk())
	}
}

func TestDroppedManifestIsRemovedAndForeignOnesStay(t *testing.T) {
	n := nodetest.New(t)
	n.Install(1, nodetest.WithPod(nodetest.WithPod(revision("one"), "dropped"), "taken-over"))
	n.Write(n.InManifests("foreign-pod.yaml"), nodetest.Manifest("foreign", "x"))
	n.Write(n.InManifests("taken-over-pod.yaml"), nodetest.Manifest("theirs", "x"))
	n.Install(2, revision("two"))
	if got := nodetest.Names(n.ManifestDir); got != "foreign-pod.yaml taken-over-pod.yaml web-pod.yaml" {
		t.Errorf("the manifests are %s", got)
	}
}

func TestRejectedPodIsOfferedAgainWithANewIdentity(t *testing.T) {
	n := nodetest.New(t)
	n.Install(1, revision("one"))
	first := n.Do(n.Swap(2, revision("two")))
	swap := n.Swap(2, revision("two"))
	swap.Rejected, swap.Serving = true, false
	second := n.Do(swap)
	if !second.Fresh || n.Holds(first.Manifest) || !second.Record.Served {
		t.Errorf("got %+v; want a new manifest that can still be reverted", second.Record)
	}
}

func TestAbandonedStagingIsRemovedAndLiveStagingIsNot(t *testing.T) {
	n := nodetest.New(t)
	live := n.Swap(2, revision("two"))
	for range 20 {
		must.Succeed(t, n.Stage(1, revision("one")).Abandon())
	}
	n.Write(n.InManifests(".web-pod.yaml12345"), "half")
	n.Stage(1, revision("one"))
	if got := nodetest.Names(n.ResourceDir); strings.Count(got, "scratch") != 2 || nodetest.Names(n.ManifestDir) != "" {
		t.Errorf("left: %s; %s", got, nodetest.Names(n.ManifestDir))
	}
	n.Do(live)
}
