package e2e_test

import (
	"slices"
	"testing"
	"time"

	operatorv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/test/harness"
	"github.com/keelson-project/keelson/test/operand"
)

// quietPeriod outlasts the settling of inputs, so that a needless revision would show.
const quietPeriod = 5 * time.Second

func takeoverAndHandBackAtRestDisturbNothing(t *testing.T, env *harness.Env) {
	s := deploy(t, env, harness.LibraryGo)
	prober := s.Probe()
	var guards []string

	s.step("library-go installs", func() {
		s.handTo(harness.LibraryGo)
		s.AwaitRevision(1)
		guards = s.readyGuards()
		awaitHealthy(s.Operand)
	})
	s.step("Keelson takes over", func() {
		if !s.bindingExists() {
			t.Fatal("library-go made no cluster-admin binding")
		}
		s.expectNoTransition(func() {
			s.handTo(harness.Keelson)
			s.Eventually("the cluster-admin binding is gone", func() bool { return !s.bindingExists() })
			s.AwaitStatus("Keelson has published", func(status harness.Status) bool {
				return status.Condition(api.PruneControllerDegraded).Status == operatorv1.ConditionFalse
			})
		})
		s.expectBoots(prober, 1)
		s.expectGuards(guards)
	})
	s.step("Keelson rolls a change", func() {
		s.Roll("by Keelson")
		s.expectBoots(prober, 1, 2)
		s.rotate("beside library-go's syncer")
		awaitHealthy(s.Operand)
	})
	s.step("library-go takes it back", func() {
		s.handTo(harness.LibraryGo)
		s.Eventually("the cluster-admin binding is back", s.bindingExists)
		time.Sleep(quietPeriod)
		s.expectBoots(prober, 1, 2)
	})
	s.step("library-go rolls another", func() {
		s.Roll("by library-go")
		s.expectBoots(prober, 1, 2, 3)
		s.expectGuards(guards)
		awaitHealthy(s.Operand)
	})
}

func takeoverAndHandBackInMidRolloutFinishIt(t *testing.T, env *harness.Env) {
	s := deploy(t, env, harness.Keelson)
	prober := s.Probe()
	var guards []string
	var installed time.Time

	s.step("Keelson finishes a first install, with one node never begun", func() {
		s.handTo(harness.LibraryGo)
		s.takeOverFromInstaller(1)
		s.expectBoots(prober, 1)
		guards, installed = s.readyGuards(), time.Now()
	})
	s.step("library-go finishes Keelson's rollout", func() {
		// The default soak holds the rollout between the nodes for long enough to catch it there.
		noSoak := s.Settings.MinReady
		s.Settings.MinReady = nil
		s.handTo(harness.Keelson)
		s.Settings.MinReady = noSoak
		s.SetConfig(operand.Config{Value: "begun by Keelson"})
		s.Eventually("one node runs revision 2, and the other's installer has staged it", func() bool {
			timeline := prober.Timeline()
			swapped := slices.Contains(timeline.Boots(env.Nodes[0].Name), 2) != slices.Contains(timeline.Boots(env.Nodes[1].Name), 2)
			return swapped && len(slices.DeleteFunc(s.podsOf(api.AppInstaller), func(pod corev1.Pod) bool {
				return pod.Status.Phase != corev1.PodRunning || pod.Annotations[api.AnnotationReport] == ""
			})) == 2
		})
		s.handTo(harness.LibraryGo)
		s.AwaitRevision(2)
		s.expectBoots(prober, 1, 2)
	})
	s.step("Keelson finishes library-go's rollout", func() {
		s.SetConfig(operand.Config{Value: "begun by library-go"})
		s.takeOverFromInstaller(3)
		s.expectBoots(prober, 1, 2, 3)
	})
	s.expectGuards(guards)
	if down := prober.Timeline().Since(installed).MostDown(); down > 1 {
		t.Errorf("both operands were down at once:\n%s", prober.Timeline())
	}
}

// takeOverFromInstaller starts Keelson while library-go's first installer of a
// revision runs, and waits for the rollout's end.
func (s *scenario) takeOverFromInstaller(revision int32) {
	s.t.Helper()
	var installer types.UID
	running := func(matches func(corev1.Pod) bool) bool {
		return slices.ContainsFunc(s.podsOf(api.AppInstaller), func(pod corev1.Pod) bool {
			return pod.Status.Phase == corev1.PodRunning && pod.DeletionTimestamp == nil && matches(pod)
		})
	}
	s.Eventually("library-go's installer runs", func() bool {
		return running(func(pod corev1.Pod) bool {
			installer = pod.UID
			number, _ := api.Scope("").ParseInstallerPod(pod.Name)
			return number == revision
		})
	})
	s.handTo(harness.Keelson)
	s.Eventually("the cluster-admin binding is gone", func() bool { return !s.bindingExists() })
	if running(func(pod corev1.Pod) bool { return pod.UID == installer }) {
		s.t.Error("the cluster-admin binding went while library-go's installer needed it")
	}
	s.AwaitRevision(revision)
	awaitHealthy(s.Operand)
}

func (s *scenario) bindingExists() bool {
	_, err := s.Env.Client.RbacV1().ClusterRoleBindings().Get(s.ctx(), api.ClusterAdminBinding(s.Namespace), metav1.GetOptions{})
	if !apierrors.IsNotFound(err) {
		must.Succeed(s.t, err)
	}
	return err == nil
}

// expectNoTransition checks every status during a change and for a while after it.
func (s *scenario) expectNoTransition(change func()) {
	s.t.Helper()
	s.operator.Kill()
	// Transition times are whole seconds, and the last write may still be on its way.
	time.Sleep(time.Second)
	from := len(s.History()) - 1
	change()
	time.Sleep(quietPeriod)
	history := s.History()[from:]
	for _, before := range history[0].Conditions {
		for _, status := range history[1:] {
			if after := status.Condition(before.Type); after.Status != before.Status || !after.LastTransitionTime.Equal(&before.LastTransitionTime) {
				s.t.Errorf("a condition went from %+v to %+v", before, after)
				break
			}
		}
	}
}

func (s *scenario) expectGuards(want []string) {
	s.t.Helper()
	if got := s.readyGuards(); !slices.Equal(got, want) {
		s.t.Errorf("the guards went from %v to %v", want, got)
	}
}
