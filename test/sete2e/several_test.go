package sete2e

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/api/v1alpha1"
	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/test/cluster"
	"github.com/keelson-project/keelson/test/harness"
	"github.com/keelson-project/keelson/test/operand"
	"github.com/keelson-project/keelson/test/sets"
)

func takeTurns(s scene) {
	var all []*v1alpha1.StaticPodSet
	var scenes []scene
	for i, name := range []string{"left", "right"} {
		own := s
		own.port += 2 * i
		all, scenes = append(all, own.newSet(name)), append(scenes, own)
		s.rig.ApplySet(s, all[i])
	}
	for _, set := range all {
		s.rig.AwaitRevision(s, set.Name, 1)
	}

	// A node counts as disrupted while either of its pods does not serve.
	prober := harness.Watch(s, s.nodes, 50*time.Millisecond, func(_ context.Context, node *cluster.Node) harness.Sample {
		return harness.Sample{Serving: !slices.ContainsFunc(scenes, func(own scene) bool {
			status, _ := own.ask(node)
			return !status.Ready
		})}
	})
	// Alone, each would start on the first node. Holds make them want different ones.
	s.kubectl("staticpod", "hold", "right", s.nodes[0].Name)
	for _, set := range all {
		s.rig.Configure(s, set, operand.Config{Value: "second", Behavior: operand.Behavior{ReadyAfter: time.Second}})
	}
	s.rig.AwaitRevision(s, "left", 2)
	s.kubectl("staticpod", "release", "right", s.nodes[0].Name)
	s.rig.AwaitRevision(s, "right", 2)

	if down := prober.Timeline().MostDown(); down != 1 {
		s.Errorf("%d nodes were disrupted at once, want 1", down)
	}
	for _, own := range scenes {
		for _, node := range s.nodes {
			if status := own.serving(node); status.Config.Value != "second" || status.Node != node.Name || status.Revision != 2 {
				s.Errorf("port %d of %s says %+v", own.port, node.Name, status)
			}
		}
	}
}

func claimTwice(s scene) {
	s.roll(s.newSet("holder"), 1)
	node := s.nodes[0]
	before, manifest := s.serving(node), s.read(manifestPath(node, "holder"))

	for name, claim := range map[string]func(*v1alpha1.StaticPodSetSpec){
		"same-file": func(spec *v1alpha1.StaticPodSetSpec) { spec.ManifestFile = "holder.yaml" },
		"same-pod":  func(spec *v1alpha1.StaticPodSetSpec) { spec.ManifestFile, spec.Template.Name = "other.yaml", "holder" },
	} {
		rival := s.newSet(name)
		rival.Spec.Adopt, rival.Spec.DeletionPolicy = true, v1alpha1.DeletionDelete
		claim(&rival.Spec)
		s.rig.ApplySet(s, rival)
		if reason := s.awaitCondition(name, v1alpha1.ConditionRolledOut, metav1.ConditionFalse, "holder").Reason; reason != "Failed" {
			s.Errorf("%s has the reason %s", name, reason)
		}
		s.awaitCondition(name, "Degraded", metav1.ConditionTrue, "holder")
		// Deleting the loser must not take the winner's pod.
		s.kubectl("delete", "staticpodset", name, "--timeout=60s")
	}
	s.rig.AwaitRevision(s, "holder", 1)
	if s.serving(node).Boot != before.Boot || s.read(manifestPath(node, "holder")) != manifest {
		s.Error("a refused set disturbed the first one's pod")
	}
}

func guardDrains(s scene) {
	set := s.newSet("guarded")
	set.Spec.Guard = &v1alpha1.Guard{}
	s.roll(set, 1)
	policy := s.rig.Client.PolicyV1()
	s.rig.Await(s, func() error {
		budget, err := policy.PodDisruptionBudgets(metav1.NamespaceSystem).Get(s.Context(), api.GuardBudget(set.Name), metav1.GetOptions{})
		if err == nil && (budget.Status.CurrentHealthy != 3 || budget.Status.DisruptionsAllowed != 1) {
			err = fmt.Errorf("the budget is %+v", budget.Status)
		}
		return err
	})
	evict := func(node *cluster.Node) error {
		return s.rig.Client.CoreV1().RESTClient().Post().Namespace(metav1.NamespaceSystem).Resource("pods").
			Name(api.GuardPod(set.Name, node.Name)).SubResource("eviction").MaxRetries(0).
			Body(&policyv1.Eviction{
				ObjectMeta:    metav1.ObjectMeta{Name: api.GuardPod(set.Name, node.Name)},
				DeleteOptions: &metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}},
			}).Do(s.Context()).Error()
	}
	must.Succeed(s, evict(s.nodes[0]))

	// The guards follow the pods: with one pod down, no other node may be drained.
	s.kubectl("staticpod", "hold", set.Name, s.nodes[1].Name)
	s.removeManifest(s.nodes[1], set.Name)
	s.rig.Await(s, func() error {
		if err := evict(s.nodes[0]); !apierrors.IsTooManyRequests(err) {
			return fmt.Errorf("an eviction while a peer is down is not refused: %w", err)
		}
		return nil
	})

	set.Spec.Guard = nil
	s.rig.ApplySet(s, set)
	s.rig.Await(s, func() error {
		if left := s.kubectl("get", "pods,poddisruptionbudgets", "--output=name"); strings.Contains(left, "guarded-guard") {
			return fmt.Errorf("guards remain:\n%s", left)
		}
		return nil
	})
	s.kubectl("delete", "staticpodset", set.Name)
}

func lackRights(s scene) {
	s.apply("apiVersion: v1\nkind: Namespace\nmetadata: {name: edge}")
	set := sets.OperandSet("outsider", s.port, s.nodes...)
	set.Spec.Template.Namespace = "edge"
	s.rig.Configure(s, set, operand.Config{})
	s.rig.ApplySet(s, set)
	const remedy = "kubectl create rolebinding"
	message := s.awaitCondition(set.Name, "Degraded", metav1.ConditionTrue, "edge", "keelson-operand", remedy).Message

	command, _, _ := strings.Cut(message[strings.Index(message, remedy):], "`")
	s.rig.Kubectl(s, strings.Fields(command)[1:]...)
	s.rig.AwaitRevision(s, set.Name, 1)
	s.serving(s.nodes[0])
}
