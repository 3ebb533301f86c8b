package sete2e

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/api/v1alpha1"
	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/status/nodereport"
	"github.com/keelson-project/keelson/test/cluster"
	"github.com/keelson-project/keelson/test/operand"
	"github.com/keelson-project/keelson/test/sets"
)

const inSystem = "--namespace=" + metav1.NamespaceSystem

// A scene is one scenario's share of the cluster. It has ten ports to itself.
type scene struct {
	*testing.T
	rig   *sets.Rig
	nodes []*cluster.Node
	port  int
}

// newSet returns a configured set that has yet to be applied.
func (s scene) newSet(name string) *v1alpha1.StaticPodSet {
	s.Helper()
	set := sets.OperandSet(name, s.port, s.nodes...)
	s.rig.Configure(s, set, operand.Config{Value: "first"})
	return set
}

// roll applies a set, and waits for the revision that this makes.
func (s scene) roll(set *v1alpha1.StaticPodSet, revision int32) {
	s.Helper()
	s.rig.ApplySet(s, set)
	s.rig.AwaitRevision(s, set.Name, revision)
}

func (s scene) kubectl(args ...string) string {
	s.Helper()
	return s.rig.Kubectl(s, append(args, inSystem)...)
}

func (s scene) apply(manifests ...string) {
	s.Helper()
	must.Succeed(s, s.rig.Apply(s.Context(), manifests...))
}

func (s scene) ask(node *cluster.Node) (operand.Status, error) {
	return operand.Get[operand.Status](s.Context(), s.rig.HTTP, node.IP, s.port)
}

// serving waits until a node's operand is ready, and returns what it says.
func (s scene) serving(node *cluster.Node) (status operand.Status) {
	s.Helper()
	s.rig.Await(s, func() (err error) {
		if status, err = s.ask(node); err == nil && !status.Ready {
			err = fmt.Errorf("the operand on %s is not ready", node.Name)
		}
		return err
	})
	return status
}

func (s scene) awaitStopped(node *cluster.Node) {
	s.Helper()
	s.rig.Await(s, func() error {
		if _, err := s.ask(node); err == nil {
			return fmt.Errorf("the operand on %s still answers", node.Name)
		}
		return nil
	})
}

// awaitCondition waits until a condition has a status and a message with all the words.
func (s scene) awaitCondition(name, conditionType string, status metav1.ConditionStatus, words ...string) metav1.Condition {
	s.Helper()
	found := sets.Condition(s.rig.AwaitSet(s, name, func(set *v1alpha1.StaticPodSet) error {
		condition := sets.Condition(set, conditionType)
		if condition.Status != status {
			return fmt.Errorf("set %s: %s is not %s: %+v", name, conditionType, status, condition)
		}
		return mentions(condition.Message, words...)
	}), conditionType)
	s.Logf("%s: %s=%s, %s: %s", name, conditionType, status, found.Reason, found.Message)
	return found
}

// awaitWait waits until the report gives all the words as the reason that a node waits.
func (s scene) awaitWait(pod string, node *cluster.Node, words ...string) {
	s.Helper()
	s.rig.Await(s, func() error {
		stored, err := s.rig.Client.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(s.Context(), api.ReportConfigMap(pod), metav1.GetOptions{})
		if err != nil {
			return err
		}
		var report nodereport.Report
		must.Succeed(s, json.Unmarshal([]byte(stored.Data["nodes.json"]), &report))
		for _, entry := range report.Nodes {
			if entry.Name == node.Name {
				return mentions(entry.Wait, words...)
			}
		}
		return fmt.Errorf("the report lacks %s", node.Name)
	})
}

func mentions(text string, words ...string) error {
	for _, word := range words {
		if !strings.Contains(text, word) {
			return fmt.Errorf("%q is not in: %s", word, text)
		}
	}
	return nil
}

func manifestPath(node *cluster.Node, pod string) string {
	return node.Path(api.ManifestDir, pod+".yaml")
}

func (s scene) read(path string) string {
	s.Helper()
	text, err := os.ReadFile(path)
	must.Succeed(s, err)
	return string(text)
}

// filesOf lists what a pod has among a node's manifests and resources.
func (s scene) filesOf(node *cluster.Node, pod string) []string {
	s.Helper()
	files, err := fs.Glob(os.DirFS(node.Path("/etc/kubernetes")), "*/*"+pod+"*")
	must.Succeed(s, err)
	return files
}
