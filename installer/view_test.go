package installer

import (
	"slices"
	"testing"

	operatorv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-project/keelson/api"
)

func TestAnInstallerMayHaveSwappedOnceItsChallengeIsAnswered(t *testing.T) {
	staged := api.Report{Phase: api.PhaseStaged, Challenge: "new"}
	for name, c := range map[string]struct {
		permit    string
		exit      *corev1.ContainerStateTerminated
		phase     api.Phase
		permitted bool
	}{
		"waiting":                 {phase: api.PhaseStaged},
		"answered":                {permit: "new", phase: api.PhaseStaged, permitted: true},
		"answered too late":       {permit: "old", phase: api.PhaseStaged},
		"killed":                  {permit: "new", exit: &corev1.ContainerStateTerminated{ExitCode: 137}, phase: api.PhaseFailed, permitted: true},
		"exited 0 without a word": {exit: &corev1.ContainerStateTerminated{}, phase: api.PhaseFailed},
		"confirmed with no API": {
			permit: "new", exit: &corev1.ContainerStateTerminated{Message: api.Report{Phase: api.PhaseConfirmed}.Encode()},
			phase: api.PhaseConfirmed, permitted: true,
		},
	} {
		view := viewInstaller(&corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: "installer-2-retry-1-a", Annotations: map[string]string{
				api.AnnotationReport: staged.Encode(), api.AnnotationPermit: api.Permit{Challenge: c.permit}.Encode(),
			}},
			Spec:   corev1.PodSpec{Containers: []corev1.Container{{Name: "installer"}, {Name: "pull-0", Image: "new"}}},
			Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{Name: "installer", State: corev1.ContainerState{Terminated: c.exit}}}},
		}, "", &operatorv1.NodeStatus{NodeName: "a", LastFailedRevision: 2, LastFailedCount: 1})
		if view.Report.Phase != c.phase || view.Permitted != c.permitted || view.Revision != 2 || view.Retry != 1 || view.Pulling != "new" {
			t.Errorf("%s: %+v", name, view)
		}
	}
}

func TestOnlyImagesThatANodeMayLackArePulledAhead(t *testing.T) {
	pod := func(images ...string) *corev1.Pod {
		p := &corev1.Pod{Status: corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}}}
		for _, image := range images {
			p.Spec.Containers = append(p.Spec.Containers, corev1.Container{Image: image})
		}
		return p
	}
	had := []string{"same:1", "same@sha256:0", "moving:latest", "host:5000/untagged"}
	var got []string
	for _, container := range pullers([]*corev1.Pod{pod(had...), pod("operator:1", "new:1", "new:1")}, pod(had...), "operator:1") {
		got = append(got, container.Image)
	}
	if want := []string{"moving:latest", "host:5000/untagged", "new:1"}; !slices.Equal(got, want) {
		t.Errorf("pulls %v, want %v", got, want)
	}
}

func TestDefaultsAreNoDriftButAnAddedFlagIs(t *testing.T) {
	manifest := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "a", Args: []string{"--x"}}}}}
	mirror := manifest.DeepCopy()
	mirror.Spec.NodeName, mirror.Spec.Containers[0].ImagePullPolicy = "a", corev1.PullAlways
	if altered(mirror, manifest) {
		t.Error("defaults count as drift")
	}
	if mirror.Spec.Containers[0].Args = []string{"--x", "--y"}; !altered(mirror, manifest) {
		t.Error("an added flag does not")
	}
}
