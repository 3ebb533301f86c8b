package view_test

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/api/v1alpha1"
	"github.com/keelson-project/keelson/internal/plugin/view"
	"github.com/keelson-project/keelson/status/nodereport"
)

var now = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

// A scene is a snapshot that is built up step by step.
type scene struct{ view.Snapshot }

// settled has three nodes on revision 2 of a set.
func settled() *scene {
	s := &scene{view.Snapshot{
		Target:  view.Target{Namespace: "kube-system", Name: "web", Set: "site", SetUID: "uid"},
		Set:     &v1alpha1.StaticPodSet{ObjectMeta: metav1.ObjectMeta{Name: "site", UID: "uid", Generation: 1}},
		Mirrors: map[string]*corev1.Pod{},
	}}
	s.Report.Rollout.Inputs.Generation = 1
	s.store("a", 0).store("b", 1).publish()
	for _, name := range []string{"n1", "n2", "node-3"} {
		s.Report.Nodes = append(s.Report.Nodes, nodereport.Node{Name: name})
	}
	return s.confirm(0, 1, 2)
}

// store adds a revision that the report does not mention.
func (s *scene) store(digest string, lastGood int32) *scene {
	number := int32(len(s.Revisions) + 1)
	s.Revisions = append(s.Revisions, view.Stored{
		RevisionRecord: api.RevisionRecord{
			Number: number, Reason: "configmaps/config has changed", LastGood: lastGood, Inputs: api.Inputs{ConfigMaps: []api.Resource{{Name: "web-pod"}}},
		},
		Created: now.Add(-time.Hour / time.Duration(number*number*number)), Digest: digest,
	})
	return s
}

func (s *scene) publish() *scene {
	s.Report.Rollout.Inputs.Revision = s.Latest()
	s.Report.Rollout.Progress = nodereport.Progress{Latest: s.Latest(), Total: 3}
	return s
}

func (s *scene) confirm(nodes ...int) *scene {
	for _, i := range nodes {
		node, latest := &s.Report.Nodes[i], s.Latest()
		*node = nodereport.Node{Name: node.Name, Assigned: latest, Active: latest, LastKnownGood: latest}
		s.Mirrors[node.Name] = mirror(latest, corev1.ConditionTrue)
		s.Report.Rollout.Progress.Updated++
	}
	return s
}

func (s *scene) fail(cause string) *scene {
	s.Report.Nodes[0].Failure = nodereport.Failure{Revision: s.Latest(), Message: cause}
	s.Report.Rollout.Progress.Failure = fmt.Sprintf("n1: revision %d failed and was reverted: %s", s.Latest(), cause)
	return s
}

func (s *scene) with(edit func(*scene)) *scene {
	edit(s)
	return s
}

func (s *scene) asking(intent api.Intent) *scene {
	s.Intent = intent
	return s
}

// legacy has an operator that writes no summary, and library-go's revisions.
func (s *scene) legacy() *scene {
	s.Set, s.Target.Set, s.Report.Rollout = nil, "", nodereport.Rollout{}
	for i := range s.Revisions {
		s.Revisions[i].Inputs, s.Revisions[i].LastGood, s.Revisions[i].Digest = api.Inputs{}, 0, ""
	}
	return s
}

func mirror(revision int32, ready corev1.ConditionStatus) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{api.LabelRevision: api.FormatRevision(revision)}},
		Status:     corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: ready}}},
	}
}

func rolling() *scene { return settled().store("c", 2).publish() }
func failed() *scene  { return rolling().fail("container web exited with code 1") }
