package guard

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/openshift/library-go/pkg/operator/events"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/utils/clock"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/controllers/operand"
)

// controller returns one whose caches and API both hold the world. The caches never follow the API.
func (w *world) controller(strays ...*corev1.Pod) (*controller, *fake.Clientset) {
	kube := fake.NewClientset()
	factory := informers.NewSharedInformerFactory(kube, 0)
	add := func(cache func(any) error, object runtime.Object) {
		if err := errors.Join(cache(object), kube.Tracker().Add(object)); err != nil {
			w.Fatal(err)
		}
	}
	core := factory.Core().V1()
	add(core.ServiceAccounts().Informer().GetStore().Add, w.snapshot.account)
	w.snapshot.budget.ResourceVersion = "1"
	add(factory.Policy().V1().PodDisruptionBudgets().Informer().GetStore().Add, w.snapshot.budget)
	for _, m := range w.members {
		add(core.Nodes().Informer().GetStore().Add, m.node)
		m.mirror.Namespace, m.mirror.Name = w.namespace, api.MirrorPod(w.operand, m.node.Name)
		strays = append(strays, m.mirror, m.guard)
	}
	for _, pod := range strays {
		if pod != nil {
			add(core.Pods().Informer().GetStore().Add, pod)
		}
	}
	o := &operand.Operand{
		Namespace: w.namespace, Pod: w.operand, NodeSelectors: []labels.Selector{labels.Everything()},
		Kube: kube, Informers: factory, Nodes: core.Nodes(),
		Events: events.NewInMemoryRecorder("test", clock.RealClock{}), Clock: clock.RealClock{},
	}
	return &controller{
		Operand: o, template: w.template, pods: operand.PodWriter{Operand: o},
		wanted: func() (bool, bool, error) { return true, true, nil },
	}, kube
}

func (w *world) expectRequests(c *controller, kube *fake.Clientset, want string) error {
	w.Helper()
	kube.ClearActions()
	err := c.sync(w.Context(), operand.State{}).Err()
	var requests []string
	for _, action := range kube.Actions() {
		requests = append(requests, action.GetVerb()+" "+action.GetResource().Resource)
	}
	if got := strings.Join(requests, ", "); got != want {
		w.Errorf("requested %q; want %q", got, want)
	}
	return err
}

func TestGuardIsNotRecreatedOnANodeWhoseCordonTheCacheHasNotSeen(t *testing.T) {
	w := guarded(t, 3)
	w.members[0].guard = nil
	c, kube := w.controller()
	node := w.members[0].node.DeepCopy()
	node.Spec.Unschedulable = true
	if err := kube.Tracker().Update(corev1.SchemeGroupVersion.WithResource("nodes"), node, ""); err != nil {
		t.Fatal(err)
	}
	if err := w.expectRequests(c, kube, "get nodes"); err != nil {
		t.Error(err)
	}
}

func TestLaggingCacheCostsNoSecondGuard(t *testing.T) {
	w := guarded(t, 3)
	w.image = "operator:2"
	c, kube := w.controller()
	first := w.expectRequests(c, kube, "delete pods")
	if second := w.expectRequests(c, kube, ""); first != nil || !errors.Is(second, operand.ErrStale) {
		t.Errorf("the passes gave %v and %v", first, second)
	}
}

func TestOnlyThisOperandsGuardIsAnOrphan(t *testing.T) {
	w := guarded(t, 3)
	orphan, foreign := w.members[2].guard, w.members[2].guard.DeepCopy()
	foreign.Name = "other-guard-c"
	w.members = w.members[:2]
	c, kube := w.controller(orphan, foreign)
	if err := w.expectRequests(c, kube, "delete pods"); err != nil || kube.Actions()[0].(clienttesting.DeleteAction).GetName() != orphan.Name {
		t.Errorf("got %v after %v", err, kube.Actions())
	}
}

func TestNoGuardIsMadeWithoutItsBudget(t *testing.T) {
	w := guarded(t, 3)
	w.join()
	c, kube := w.controller()
	kube.PrependReactor("update", "*", func(clienttesting.Action) (bool, runtime.Object, error) { return true, nil, errors.New("refused") })
	if w.expectRequests(c, kube, "update poddisruptionbudgets") == nil {
		t.Error("the failure was not returned")
	}
}

func TestGuardsAreRemovedOnlyOnAValidNo(t *testing.T) {
	w := guarded(t, 1)
	c, kube := w.controller()
	for _, answer := range []struct {
		valid    bool
		err      error
		requests string
	}{
		{},
		{valid: true, err: errors.New("no topology")},
		{valid: true, requests: "delete poddisruptionbudgets, delete serviceaccounts, delete pods"},
	} {
		c.wanted = func() (bool, bool, error) { return false, answer.valid, answer.err }
		if err := w.expectRequests(c, kube, answer.requests); !errors.Is(err, answer.err) {
			t.Errorf("got %v; want %v", err, answer.err)
		}
	}
}

func TestValidateNamesEveryProblem(t *testing.T) {
	got := fmt.Sprint(Config{Port: 70000, UnhealthyPodEvictionPolicy: new(policyv1.UnhealthyPodEvictionPolicyType("Never"))}.Validate())
	for _, want := range []string{"port", "path", `"Never"`} {
		if !strings.Contains(got, want) {
			t.Errorf("%q does not name %s", got, want)
		}
	}
}
