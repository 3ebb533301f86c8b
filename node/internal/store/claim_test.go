package store_test

import (
	"os"
	"strings"
	"testing"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/node/internal/nodetest"
	"github.com/keelson-project/keelson/node/internal/store"
)

const marker = ".web-pod.claim.json"

func TestMarkerIsLeftByTheSwapAndRestoredByARepair(t *testing.T) {
	n := nodetest.New(t).AsSet(api.ForeignRefuse)
	swap := n.Swap(1, imported("--x=1"))
	if read(n.Resource(marker)) != "" {
		t.Error("staging left a marker")
	}
	n.Prove(n.Do(swap))
	if names := nodetest.Names(n.ManifestDir); names != "web.yaml" || n.Unclaimed().OnDisk() != 1 {
		t.Errorf("manifests %s, revision %d", names, n.Unclaimed().OnDisk())
	}
	must.Succeed(t, os.Remove(n.Resource(marker)))
	repair := n.Swap(1, imported("--x=1"))
	if !strings.Contains(repair.Reported.Drift, marker) || n.Do(repair).Fresh || n.Unclaimed().OnDisk() != 1 {
		t.Errorf("found %+v", repair.Reported)
	}
}

func TestMarkerThatIsStaleOrLeadsElsewhereIsIgnored(t *testing.T) {
	for _, file := range []string{"../resources/web-pod-1/web-pod.yaml", "/web.yaml", "..", "", "web-startup-monitor-pod.yaml"} {
		n := nodetest.New(t)
		n.Write(n.Resource(marker), `{"file": "`+file+`", "scope": "mine"}`)
		if got := n.ManifestPath(); got != n.InManifests("web-pod.yaml") {
			t.Errorf("%q leads to %s", file, got)
		}
	}
	n := nodetest.New(t)
	n.Install(1, revision("one"))
	n.Write(n.Resource(marker), `{"file": "gone.yaml", "scope": "mine"}`)
	if n.OnDisk() != 1 {
		t.Errorf("a stale marker leads to %s", n.ManifestPath())
	}
	n.Claim = store.Claim{File: "web-pod.yaml"}
	if n.Install(2, revision("two")); read(n.Resource(marker)) != "" {
		t.Error("a swap with no set left the marker")
	}
}

func TestInstallerOfAnotherImageFindsNothingToDo(t *testing.T) {
	n := nodetest.New(t).AsSet(api.ForeignRefuse)
	n.Image = "keelson:1"
	n.Install(1, nodetest.WithMonitor(imported("--x=1")))
	if image := n.Monitor(1).Spec.Containers[0].Image; image != n.Image {
		t.Errorf("the monitor runs %s", image)
	}
	n.Image = "keelson:2"
	again := n.Swap(1, nodetest.WithMonitor(imported("--x=1")))
	if !again.Reported.InPlace || again.Reported.Drift != "" || n.Do(again).Fresh {
		t.Errorf("found %+v", again.Reported)
	}
}
