package sete2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/api/v1alpha1"
	"github.com/keelson-project/keelson/internal/atomicfile"
	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/test/cluster"
	"github.com/keelson-project/keelson/test/operand"
	"github.com/keelson-project/keelson/test/sets"
)

const handWritten = `# Written by hand.
apiVersion: v1
kind: Pod
metadata: {name: %[1]s, namespace: kube-system}
spec:
  hostNetwork: true
  containers:
    - name: operand
      image: ` + sets.OperandImage + `
      command: [operand, -port=%[2]d, -node=%[3]s, -revision=%[4]d]
      readinessProbe: {periodSeconds: 1, timeoutSeconds: 3, httpGet: {port: %[2]d, path: /readyz}}
      volumeMounts: [{name: config, mountPath: /revision/configmaps/config}]
  volumes: [{name: config, hostPath: {path: /var/lib/%[1]s}}]
`

// writeByHand starts a pod that no set owns, whose operand reports a number, and returns its manifest.
func (s scene) writeByHand(node *cluster.Node, pod string, number int) string {
	s.Helper()
	dir, manifest := node.Path("/var/lib", pod), fmt.Sprintf(handWritten, pod, s.port, node.Name, number)
	must.Succeed(s, os.MkdirAll(dir, 0o755))
	must.Succeed(s, os.WriteFile(filepath.Join(dir, operand.ConfigKey), []byte("{}"), 0o600))
	must.Succeed(s, atomicfile.Write(manifestPath(node, pod), []byte(manifest), 0o600))
	return manifest
}

// importSet imports the first node's manifest.
func (s scene) importSet(pod string) *v1alpha1.StaticPodSet {
	s.Helper()
	set, first := &v1alpha1.StaticPodSet{}, s.nodes[0]
	must.Succeed(s, yaml.UnmarshalStrict([]byte(s.rig.Kubectl(s, "staticpod", "import", manifestPath(first, pod), "--node-name="+first.Name)), set))
	set.Spec.NodeSelector, set.Spec.MinReadySeconds = sets.OperandSet(pod, s.port, s.nodes...).Spec.NodeSelector, new(int32(0))
	return set
}

func (s scene) removeManifest(node *cluster.Node, pod string) {
	s.Helper()
	must.Succeed(s, os.Remove(manifestPath(node, pod)))
}

func leaveForeign(s scene) {
	node := s.nodes[0]
	original := s.writeByHand(node, "foreign", 7)
	before := s.serving(node)
	set := s.importSet("foreign")
	set.Spec.Adopt, set.Spec.DeletionPolicy = false, v1alpha1.DeletionDelete
	s.rig.ApplySet(s, set)
	s.awaitWait(set.Name, node, "adopt")
	s.awaitCondition(set.Name, v1alpha1.ConditionRolledOut, metav1.ConditionFalse, node.Name, "adopt")

	s.kubectl("delete", "staticpodset", set.Name, "--timeout=60s")
	if s.read(manifestPath(node, "foreign")) != original || s.serving(node).Boot != before.Boot {
		s.Error("a set that does not adopt has touched the pod")
	}
}

func adoptUpToDifference(s scene) {
	same, other := s.nodes[0], s.nodes[1]
	s.writeByHand(same, "adopted", 7)
	differing := s.writeByHand(other, "adopted", 8)
	s.serving(same)
	before := s.serving(other)
	s.rig.ApplySet(s, s.importSet("adopted"))

	s.awaitWait("adopted", other, "-revision=7", "-revision=8")
	s.awaitCondition("adopted", v1alpha1.ConditionRolledOut, metav1.ConditionFalse, other.Name, "-revision=7", "-revision=8")
	if s.read(manifestPath(other, "adopted")) != differing || s.serving(other).Boot != before.Boot {
		s.Error("the manifest that differs was touched")
	}

	s.writeByHand(other, "adopted", 7)
	s.rig.AwaitRevision(s, "adopted", 1)
	for _, node := range s.nodes {
		if !strings.Contains(s.read(manifestPath(node, "adopted")), api.LabelScope) {
			s.Errorf("%s's manifest was not adopted", node.Name)
		}
	}

	// Runbooks move an adopted manifest away on purpose.
	s.removeManifest(same, "adopted")
	s.awaitCondition("adopted", "Degraded", metav1.ConditionTrue, same.Name, "adopted.yaml")
	if _, err := os.Stat(manifestPath(same, "adopted")); err == nil {
		s.Error("an adopted manifest was restored unasked")
	}
	s.kubectl("staticpod", "repair", "adopted", same.Name)
	s.awaitCondition("adopted", "Degraded", metav1.ConditionFalse)
	s.serving(same)
}

func repairOwn(s scene) {
	node := s.nodes[0]
	s.roll(s.newSet("mended"), 1)
	before := s.serving(node)
	s.removeManifest(node, "mended")
	s.rig.Await(s, func() error {
		status, err := s.ask(node)
		if err == nil && status.Boot == before.Boot {
			err = fmt.Errorf("the old process still runs on %s", node.Name)
		}
		return err
	})
	s.rig.AwaitRevision(s, "mended", 1)
	s.awaitCondition("mended", "Degraded", metav1.ConditionFalse)
}
