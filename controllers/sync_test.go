package controllers_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	operatorv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/controllers"
	"github.com/keelson-project/keelson/internal/operandtest"
	"github.com/keelson-project/keelson/revision"
)

var inputs = api.Inputs{ConfigMaps: []api.Resource{{Name: "etcd-pod"}}}

func node(name string, ready corev1.ConditionStatus, roles ...string) *corev1.Node {
	n := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{}}}
	for _, role := range roles {
		n.Labels[role] = ""
	}
	n.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready}}
	return n
}

func TestEachSelectedNodeCountsOnceAndARebootIsNotDegraded(t *testing.T) {
	f := operandtest.New(t, inputs,
		node("both", corev1.ConditionTrue, api.LabelMaster, api.LabelControlPlane, "arbiter"), node("plain", corev1.ConditionUnknown, api.LabelControlPlane),
		node("extra", corev1.ConditionTrue, "arbiter"), node("worker", corev1.ConditionTrue))
	f.Operand.NodeSelectors = append(f.Operand.NodeSelectors, labels.SelectorFromSet(labels.Set{"arbiter": ""}))
	nodes := controllers.NewNodes(f.Operand)
	f.Must(f.Settle(nodes))
	var names []string
	for _, entry := range f.Status.NodeStatuses {
		names = append(names, entry.NodeName)
	}
	if want := []string{"both", "extra", "plain"}; !slices.Equal(names, want) || f.Condition(api.NodeControllerDegraded).Status != metav1.ConditionFalse {
		t.Errorf("the nodes are %v, with %+v", names, f.Condition(api.NodeControllerDegraded))
	}
	f.Clock.Step(5 * time.Minute)
	f.Must(f.Settle(nodes))
	if c := f.Condition(api.NodeControllerDegraded); c.Status != metav1.ConditionTrue || !strings.Contains(c.Message, "plain") {
		t.Errorf("a node that stays away gives %+v", c)
	}
}

func TestPruningClearsDisksFirstAndCatchesUpWithANodeThatWasOff(t *testing.T) {
	f := operandtest.New(t, inputs, node("on", corev1.ConditionTrue), node("off", corev1.ConditionUnknown))
	for n := range int32(5) {
		f.Must(f.Client.Tracker().Add(&corev1.ConfigMap{ObjectMeta: operandtest.Meta(api.Scope("").RevisionStatus(n + 1))}))
	}
	f.Spec.SucceededRevisionLimit, f.Spec.FailedRevisionLimit, f.Status.LatestAvailableRevision = 1, 1, 4
	f.Status.NodeStatuses = []operatorv1.NodeStatus{{NodeName: "on", CurrentRevision: 4}, {NodeName: "off", CurrentRevision: 2}}
	catalog := revision.NewCatalog(f.Operand)
	pruning := controllers.NewPruning(f.Operand, catalog, controllers.Pruning{Command: []string{"prune"}, Prefix: "etcd-pod"})
	finish := func(name string, phase corev1.PodPhase) {
		t.Helper()
		_ = f.Settle(pruning)
		pods := f.Operand.PodsOf(api.AppPruner)
		if len(pods) != 1 || pods[0].Spec.NodeName != name || !slices.Contains(pods[0].Spec.Containers[0].Args, "--protected-revisions=2,4") {
			t.Fatalf("want one pruner on %s, got %v", name, pods)
		}
		pod := pods[0].DeepCopy()
		pod.Status = corev1.PodStatus{Phase: phase, Message: "read-only file system"}
		_, err := f.Client.CoreV1().Pods(pod.Namespace).Update(t.Context(), pod, metav1.UpdateOptions{})
		f.Must(err)
	}

	finish("on", corev1.PodSucceeded)
	if stored := catalog.Stored(); len(stored) != 5 {
		t.Errorf("the API was pruned before the disk: %v", stored)
	}
	f.Must(f.Settle(pruning))
	if stored := catalog.Stored(); !slices.Equal(stored, []int32{2, 4, 5}) {
		t.Errorf("the API keeps %v", stored)
	}

	_, err := f.Client.CoreV1().Nodes().Update(t.Context(), node("off", corev1.ConditionTrue), metav1.UpdateOptions{})
	f.Must(err)
	finish("off", corev1.PodFailed)
	_ = f.Settle(pruning)
	if c := f.Condition(api.PruneControllerDegraded); !strings.Contains(c.Message, "off: read-only file system") {
		t.Errorf("a failed pruner gives %+v", c)
	}
	f.Clock.Step(2 * time.Minute)
	finish("off", corev1.PodSucceeded)
	f.Must(f.Settle(pruning))
	if pods := f.Operand.PodsOf(api.AppPruner); len(pods) > 0 {
		t.Errorf("pruners remain: %v", pods)
	}
}
