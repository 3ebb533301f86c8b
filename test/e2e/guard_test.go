package e2e_test

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/test/harness"
	"github.com/keelson-project/keelson/test/operand"
)

// The steps share one install: on plain Kubernetes, from an image with no shell,
// with the rights that the migration page lists.
func guardsAndCertificatesAtRest(t *testing.T, env *harness.Env) {
	s := deploy(t, env, harness.Keelson)
	s.OperatorImage = harness.BareOperatorImage
	s.useDocumentedRights()
	s.handTo(harness.Keelson)
	s.AwaitRevision(1)
	s.readyGuards()
	prober, sick, second, third := s.Probe(), env.Nodes[0], env.Nodes[1].Name, env.Nodes[2].Name

	s.step("a rotation reaches every node within two seconds", func() {
		took := s.rotate("2")
		if t.Log("it took", took); took > 2*time.Second {
			t.Error("that is too long")
		}
	})
	s.step("a second guard cannot be evicted while an operand is down", func() {
		s.Misbehave(sick, operand.Behavior{Unready: true})
		s.awaitHealthyGuards(2)
		s.expectRefusal(second)
		s.Misbehave(sick, operand.Behavior{})
		s.awaitHealthyGuards(3)
	})
	s.step("it can afterwards, stays gone while cordoned, and then holds off the next drain", func() {
		s.kubectl("cordon", second)
		must.Succeed(s.t, s.evict(second))
		s.Eventually("the guard is gone", func() bool { return len(s.podsOf(api.AppGuard)) == 2 })
		time.Sleep(2 * time.Second) // room to recreate it wrongly
		if guards := s.podsOf(api.AppGuard); len(guards) != 2 {
			t.Error("the guard came back on a cordoned node")
		}
		s.expectRefusal(third)
		s.kubectl("uncordon", second)
		s.awaitHealthyGuards(3)
	})
	s.step("a new image replaces the guards one at a time", s.replaceGuards)
	s.expectBoots(prober, 1)
}

func (s *scenario) replaceGuards() {
	client, selector := s.Env.Client.CoreV1().Pods(s.Namespace), api.Scope("").Labels(api.AppGuard).String()
	changes, err := client.Watch(s.ctx(), metav1.ListOptions{LabelSelector: selector, ResourceVersion: "0"})
	must.Succeed(s.t, err)
	defer changes.Stop()
	defer time.AfterFunc(s.Timeout, changes.Stop).Stop()
	s.OperatorImage = harness.OperatorImage
	s.handTo(harness.Keelson)

	unready, replaced := map[string]bool{}, map[string]bool{}
	for change := range changes.ResultChan() {
		pod, ok := change.Object.(*corev1.Pod)
		if !ok {
			s.t.Fatalf("the watch failed: %v", change.Object)
		}
		if unready[pod.Name] = true; content.Ready(pod) {
			delete(unready, pod.Name)
			if slices.Contains(content.Images(pod), s.OperatorImage) {
				replaced[pod.Name] = true
			}
		}
		if len(unready) > 1 {
			s.t.Fatalf("these guards were out at once: %v", unready)
		}
		if len(replaced) == len(s.Env.Nodes) {
			return
		}
	}
	s.t.Errorf("only these guards were replaced: %v", replaced)
}

func (s *scenario) kubectl(args ...string) {
	s.t.Helper()
	_, err := s.Env.Run(s.ctx(), "kubectl", args...)
	must.Succeed(s.t, err)
}

func (s *scenario) evict(node string) error {
	eviction := &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: api.GuardPod(s.Name, node)}}
	return s.Env.Client.PolicyV1().Evictions(s.Namespace).Evict(s.ctx(), eviction)
}

func (s *scenario) expectRefusal(node string) {
	s.t.Helper()
	if err := s.evict(node); !apierrors.IsTooManyRequests(err) || !apierrors.HasStatusCause(err, policyv1.DisruptionBudgetCause) {
		s.t.Fatalf("evicting the guard on %s gave %v; want a refusal by the budget", node, err)
	}
}

func (s *scenario) awaitHealthyGuards(want int32) {
	s.t.Helper()
	s.Eventually("the budget has counted the guards", func() bool {
		budget, err := s.Env.Client.PolicyV1().PodDisruptionBudgets(s.Namespace).Get(s.ctx(), api.GuardBudget(s.Name), metav1.GetOptions{})
		return err == nil && budget.Status.CurrentHealthy == want
	})
}
