package controllers

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	operatorv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/controllers/operand"
)

func TestANodeReplacedUnderItsNameStartsAfresh(t *testing.T) {
	type entries = []operatorv1.NodeStatus
	nodes := []*corev1.Node{
		{ObjectMeta: metav1.ObjectMeta{Name: "adopted", UID: "1"}},
		{ObjectMeta: metav1.ObjectMeta{Name: "new", UID: "2"}},
		{ObjectMeta: metav1.ObjectMeta{Name: "replaced", UID: "3"}},
	}
	got := entries{
		{NodeName: "replaced", NodeUID: "old", CurrentRevision: 4}, {NodeName: "gone", TargetRevision: 5}, {NodeName: "adopted", CurrentRevision: 4},
	}
	first := entries{{NodeName: "adopted", NodeUID: "1", CurrentRevision: 4}, {NodeName: "new", NodeUID: "2"}}
	second := append(slices.Clone(first), operatorv1.NodeStatus{NodeName: "replaced", NodeUID: "3"})
	for pass, want := range []entries{first, second, second} {
		if got = nodeEntries(got, nodes, true); !cmp.Equal(got, want) {
			t.Errorf("pass %d: %s", pass, cmp.Diff(want, got))
		}
	}
}

func TestVersionsWaitUntilEveryNodeServesTheLatestRevisionReady(t *testing.T) {
	for name, c := range map[string]struct {
		spoil   func(*corev1.Pod, *operatorv1.NodeStatus) *corev1.Pod
		settled bool
	}{
		"all serve": {func(p *corev1.Pod, _ *operatorv1.NodeStatus) *corev1.Pod { return p }, true},
		"missing":   {func(*corev1.Pod, *operatorv1.NodeStatus) *corev1.Pod { return nil }, false},
		"unready":   {func(p *corev1.Pod, _ *operatorv1.NodeStatus) *corev1.Pod { p.Status.Conditions = nil; return p }, false},
		"older":     {func(p *corev1.Pod, _ *operatorv1.NodeStatus) *corev1.Pod { p.Labels[api.LabelRevision] = "1"; return p }, false},
		"soaking":   {func(p *corev1.Pod, n *operatorv1.NodeStatus) *corev1.Pod { n.CurrentRevision = 1; return p }, false},
	} {
		progress := operand.Progress{Latest: 2, Nodes: []operatorv1.NodeStatus{{NodeName: "a", CurrentRevision: 2}, {NodeName: "b", CurrentRevision: 2}}}
		pods := map[string]*corev1.Pod{"a": readyPod(), "b": c.spoil(readyPod(), &progress.Nodes[1])}
		if images, settled := servedImages(progress, func(node string) *corev1.Pod { return pods[node] }); settled != c.settled || !slices.Equal(images, []string{"new"}) {
			t.Errorf("%s: %v, settled %t", name, images, settled)
		}
	}
}

func readyPod() *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "etcd-a", Labels: map[string]string{api.LabelRevision: "2"}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Image: "new"}}},
		Status:     corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}},
	}
}

func TestStartupMonitorConditions(t *testing.T) {
	pending := &corev1.Pod{Status: corev1.PodStatus{Phase: corev1.PodPending, ContainerStatuses: []corev1.ContainerStatus{
		{RestartCount: 2, State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ErrImagePull"}}},
	}}}
	fallback := readyPod()
	fallback.Annotations = map[string]string{api.FallbackForRevision: "3", api.FallbackReason: "NeverReady", api.FallbackMessage: "no answer"}
	for i, c := range []struct {
		got  metav1.Condition
		want string
	}{
		{monitorStart(pending, false), "False AsExpected"},
		{monitorStart(pending, true), "True ErrImagePull"},
		{monitorStart(&corev1.Pod{Status: corev1.PodStatus{Phase: corev1.PodFailed}}, false), "True Unknown"},
		{monitorRestarts(pending), "True ExcessiveRestarts"},
		{monitorRestarts(&corev1.Pod{}), "False AsExpected"},
		{fallbacks([]*corev1.Pod{readyPod()}), "False AsExpected"},
		{fallbacks([]*corev1.Pod{fallback}), "True NeverReady pod etcd-a runs revision 2, since revision 3 failed: no answer"},
	} {
		if got := string(c.got.Status) + " " + c.got.Reason + " " + c.got.Message; !strings.HasPrefix(got, c.want) {
			t.Errorf("%d: %s, want %s", i, got, c.want)
		}
	}
}
