package view_test

import (
	"encoding/json"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/api/v1alpha1"
	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/internal/plugin/view"
)

var update = flag.Bool("update", false, "rewrite the golden files, for review as a diff")

func midRollout() *scene {
	s := rolling().confirm(0).asking(api.Intent{Held: []string{"node-3"}, Canary: 2})
	s.Report.Nodes[1].Assigned, s.Report.Nodes[1].Wait = 3, "starting revision 3"
	s.Report.Nodes[2].Wait = "it is held"
	s.Mirrors["n2"] = mirror(3, corev1.ConditionFalse)
	return s
}

func crashing(reason string) *corev1.Pod {
	pod := mirror(3, corev1.ConditionFalse)
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{RestartCount: 2, State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason}}}}
	return pod
}

func TestGoldenText(t *testing.T) {
	adopting := rolling().with(func(s *scene) {
		s.Report.Nodes[0].LastKnownGood, s.Report.Nodes[0].Assigned, s.Mirrors["n1"].Labels = 0, 0, nil
		s.Report.Nodes[0].Override = "the manifest differs:\n-  - --v=2\n+  - --v=4"
		s.Report.Nodes[1].Assigned, s.Mirrors["n2"] = 3, crashing("CrashLoopBackOff")
		s.Report.Nodes[2].Override, s.Report.Nodes[2].Wait = "it has a hold file", "it has a hold file (released when: that is removed on the node)"
		s.Mirrors["node-3"] = nil
	})
	undone := rolling().store("b", 2).publish().confirm(0).store("e", 2).with(func(s *scene) { s.Revisions[3].UndoTo, s.Revisions[4].Draft = 2, true })
	withoutPods := settled().legacy().asking(api.Intent{Paused: true}).with(func(s *scene) { s.Mirrors = nil })
	unreported := view.Unreported(&v1alpha1.StaticPodSet{ObjectMeta: metav1.ObjectMeta{Name: "new"}})

	for name, render := range map[string]func(view.Style) string{
		"status-rolling":      func(s view.Style) string { return s.Status(midRollout().Rollout()) },
		"status-failed":       func(s view.Style) string { s.Width = 56; return s.Status(failed().Rollout()) },
		"status-troubled":     func(s view.Style) string { return s.Status(adopting.Rollout()) },
		"status-without-pods": func(s view.Style) string { return s.Status(withoutPods.Rollout()) },
		"history":             func(s view.Style) string { return s.History(undone.History()) + s.History(failed().History()) },
		"list": func(s view.Style) string {
			return s.List([]view.Rollout{midRollout().Rollout(), failed().Rollout(), withoutPods.Rollout(), unreported})
		},
		"changes": func(view.Style) string { return view.Changes(rolling().Rollout(), midRollout().Rollout()) },
		"changes-after-undo": func(view.Style) string {
			s := failed()
			s.Report.Nodes[1].Wait = "revision 3 is not steady on n1"
			asked := s.asking(api.Intent{Undo: &api.Undo{From: 3, To: 2}}).Rollout()
			s.store("b", 2).Mirrors["n1"] = mirror(4, corev1.ConditionFalse)
			return view.Changes(view.Rollout{}, asked) + view.Changes(asked, s.Rollout())
		},
		"model": func(view.Style) string {
			text, err := json.MarshalIndent(midRollout().Rollout(), "", "  ")
			must.Succeed(t, err)
			return string(text) + "\n"
		},
	} {
		file, got := filepath.Join("testdata", name+".txt"), render(view.Style{Now: now})
		if *update {
			must.Succeed(t, os.WriteFile(file, []byte(got), 0o600))
		}
		want, err := os.ReadFile(file)
		must.Succeed(t, err)
		if diff := cmp.Diff(string(want), got); diff != "" {
			t.Errorf("%s (-want +got)\n%s", name, diff)
		}
		if diff := cmp.Diff(got, colors.ReplaceAllString(render(view.Style{Now: now, Color: true}), "")); diff != "" {
			t.Errorf("%s: colour moves the text\n%s", name, diff)
		}
	}
}

var colors = regexp.MustCompile("\x1b\\[[0-9]+m")

func TestNoTextFromTheClusterSteersTheTerminal(t *testing.T) {
	const hostile = "\x1b[2J\u009b\r\u202e"
	s := rolling().fail(hostile)
	s.Target.Set, s.Revisions[2].Reason, s.IntentError = hostile, hostile, errors.New(hostile)
	s.Report.Nodes[1].Wait, s.Mirrors["n2"] = hostile, crashing(hostile)
	s.Report.Nodes[2].Name, s.Report.Nodes[2].Override = hostile, hostile
	model, err := json.Marshal(s.Rollout())
	must.Succeed(t, err)
	var style view.Style
	for _, text := range []string{
		style.Status(s.Rollout()), style.History(s.History()), style.List([]view.Rollout{s.Rollout()}), view.Changes(view.Rollout{}, s.Rollout()), string(model),
	} {
		if strings.ContainsAny(text, "\x1b\u009b\r\u202e") || !strings.Contains(text, `x1b[2J`) {
			t.Errorf("got %q", text)
		}
	}
}
