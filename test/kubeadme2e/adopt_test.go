package kubeadme2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/test/cluster"
	"github.com/keelson-project/keelson/test/sets"
)

func TestAdoptingKubeadmsControlPlane(t *testing.T) {
	cluster.Require(t)
	dir := unpackRelease(t)
	c := cluster.ForTest(t, cluster.Options{Nodes: 3, Images: controlPlaneImages()})
	for _, node := range c.Nodes {
		_, err := node.Run(t.Context(), "ctr", "--namespace=k8s.io", "images", "import", filepath.Join(dir, "keelson-image-"+platform+".tar"))
		must.Succeed(t, err)
	}
	startControlPlane(t, c)
	addSpareNode(t, c)
	r := reader{node: c.Nodes[0], dir: dir, sections: readManual(t)}
	r.follow(t, scheduler, "Install the operator")

	for _, pod := range []component{scheduler, apiServer} {
		if !t.Run(pod.name, func(t *testing.T) {
			expectScheduling(t, c)
			pod.expectOneDownAtMost(t, c)
			adoptChangeAndUndo(t, c, r, pod)
			if pod == apiServer {
				surviveRewrite(t, c, r)
			}
		}) {
			return
		}
	}
}

func adoptChangeAndUndo(t *testing.T, c *cluster.Cluster, r reader, pod component) {
	var originals []string
	for _, node := range c.Nodes {
		originals = append(originals, pod.manifest(t, node))
	}
	r.follow(t, pod, "Import", "Adopt")
	for i, node := range c.Nodes {
		pod.expectAdopted(t, node, originals[i])
		if process := pod.process(t, node); pod == apiServer && !strings.Contains(process, "--advertise-address="+node.IP+" ") {
			t.Errorf("%s does not advertise its own address: %s", node.Name, process)
		}
	}

	const flag = "--profiling=false"
	pod.expectFlag(t, c, flag, false)
	r.follow(t, pod, "Change a flag")
	pod.expectFlag(t, c, flag, true)
	r.follow(t, pod, "Undo")
	pod.expectFlag(t, c, flag, false)
	if latest := (sets.Shell{}).Kubectl(t, "get", "staticpodset", pod.name, "--output=jsonpath={.status.latestRevision}"); latest != "3" {
		t.Errorf("adoption, a change and an undo made %s revisions", latest)
	}
}

// expectAdopted checks that the manifest is Keelson's, and that the node keeps what kubeadm wrote, byte for byte.
func (p component) expectAdopted(t *testing.T, node *cluster.Node, originals ...string) {
	t.Helper()
	if !strings.Contains(p.manifest(t, node), api.LabelScope) {
		t.Errorf("%s's manifest has not been adopted", node.Name)
	}
	paths, err := filepath.Glob(node.Path(api.ResourceDir, p.name+"-originals", "*"))
	must.Succeed(t, err)
	var kept []string
	for _, path := range paths {
		text, err := os.ReadFile(path)
		must.Succeed(t, err)
		kept = append(kept, string(text))
	}
	for _, original := range originals {
		if !slices.Contains(kept, original) {
			t.Errorf("none of %v is this original:\n%s", paths, original)
		}
	}
}

func surviveRewrite(t *testing.T, c *cluster.Cluster, r reader) {
	const flag = "--event-ttl=2h"
	node := r.node
	awaitSet := func(path string, words ...string) {
		t.Helper()
		sets.Await(t, patience, func() error {
			got := sets.Shell{}.Try(t, "kubectl", "get", "staticpodset", apiServer.name, "--output=jsonpath="+path)
			if slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(got.Stdout, word) }) {
				return fmt.Errorf("%s is %+v, want %q", path, got, words)
			}
			t.Log(got.Stdout)
			return nil
		})
	}
	must.Succeed(t, kubeadm(t, node, "{name: event-ttl, value: 2h}", "control-plane apiserver"))
	rewritten := apiServer.manifest(t, node)
	awaitSet(`{.status.conditions[?(@.type=="Degraded")]}`, `"True"`, node.Name, "kube-apiserver.yaml")
	sets.Await(t, patience, func() error {
		if !strings.Contains(apiServer.process(t, node), flag) {
			return fmt.Errorf("%s does not run kubeadm's new manifest", node.Name)
		}
		return apiServer.serves(t.Context(), node)
	})
	process := apiServer.process(t, node)

	// The other nodes are held only to save their restarts.
	steerOthers := func(verb string) {
		for _, other := range c.Nodes[1:] {
			r.run(t, apiServer, "kubectl staticpod "+verb+" $POD "+other.Name+" -n kube-system")
		}
	}
	steerOthers("hold")
	r.run(t, apiServer, "kubectl staticpod repair $POD $NODE -n kube-system")
	sets.Await(t, patience, func() error {
		intent := sets.Shell{}.Try(t, "kubectl", "get", "configmap", api.IntentConfigMap(apiServer.name), "--namespace=kube-system", "--output=jsonpath={.data}")
		if intent.Code != 0 || strings.Contains(intent.Stdout, string(api.RequestRepair)) {
			return fmt.Errorf("the operator has not answered the request: %+v", intent)
		}
		return nil
	})
	r.run(t, apiServer, "kubectl staticpod restart $POD -n kube-system")
	awaitSet(`{.status.latestRevision}{.status.conditions[?(@.type=="RolledOut")]}`, "4{", `"False"`, node.Name, flag)
	r.run(t, apiServer, "kubectl staticpod status $POD -n kube-system || true")
	if apiServer.manifest(t, node) != rewritten || apiServer.process(t, node) != process {
		t.Fatal("kubeadm's rewrite was undone")
	}

	r.follow(t, apiServer, "Import")
	r.run(t, apiServer, "kubectl apply -f $POD-set.yaml")
	awaitSet(`{.status.latestRevision}`, "5")
	steerOthers("release")
	r.follow(t, apiServer, "Adopt")
	apiServer.expectAdopted(t, node, rewritten)
	apiServer.expectFlag(t, c, flag, true)
	awaitSet(`{.status.conditions[?(@.type=="Degraded")].status}`, "False")
}
