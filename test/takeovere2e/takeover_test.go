package takeovere2e

import (
	"slices"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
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

func bothBuilds(nodes int) harness.Options {
	return harness.Options{
		Nodes: nodes, Builds: []harness.Build{harness.Keelson, harness.LibraryGo},
		// library-go's guards ask for user namespaces, which the nodes' containerd may lack.
		APIServerFlags: []string{"--feature-gates=UserNamespacesSupport=false"},
	}
}

func TestTakeoverAndHandBackAtRestDisturbNothing(t *testing.T) {
	s := deploy(t, bothBuilds(1), harness.LibraryGo)
	s.askForGuards()
	prober := s.Probe()
	var guards []string

	s.step("library-go installs", func() {
		s.handTo(harness.LibraryGo)
		s.AwaitRevision(1)
		guards = s.readyGuards()
		s.awaitCalm()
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
		s.awaitCalm()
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
		s.awaitCalm()
	})
}

func TestTakeoverAndHandBackInMidRolloutFinishIt(t *testing.T) {
	s := deploy(t, bothBuilds(2), harness.Keelson)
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
			swapped := slices.Contains(timeline.Boots("n1"), 2) != slices.Contains(timeline.Boots("n2"), 2)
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
	s.awaitCalm()
}

// askForGuards says that the control plane has several nodes, whatever it has.
func (s *scenario) askForGuards() {
	infrastructure, err := s.Env.Configs.Infrastructures().Get(s.ctx(), "cluster", metav1.GetOptions{})
	must.Succeed(s.t, err)
	infrastructure.Status.ControlPlaneTopology = configv1.HighlyAvailableTopologyMode
	_, err = s.Env.Configs.Infrastructures().UpdateStatus(s.ctx(), infrastructure, metav1.UpdateOptions{})
	must.Succeed(s.t, err)
}

func (s *scenario) bindingExists() bool {
	_, err := s.Env.Client.RbacV1().ClusterRoleBindings().Get(s.ctx(), api.ClusterAdminBinding(s.Namespace), metav1.GetOptions{})
	if !apierrors.IsNotFound(err) {
		must.Succeed(s.t, err)
	}
	return err == nil
}

func (s *scenario) awaitCalm() {
	s.t.Helper()
	s.Eventually("status is available, and neither degraded nor progressing", func() bool {
		status := s.Status()
		return len(status.Degraded()) == 0 &&
			status.Condition(api.StaticPodsAvailable).Status == operatorv1.ConditionTrue &&
			status.Condition(api.NodeInstallerProgressing).Status == operatorv1.ConditionFalse
	})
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
