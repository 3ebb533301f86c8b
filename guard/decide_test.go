package guard

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A world is a snapshot of guarded nodes a, b, c and so on, for a test to disturb.
type world struct {
	*testing.T
	template
	snapshot
	now time.Time
}

func guarded(t *testing.T, nodes int) *world {
	w := &world{T: t, now: time.Unix(1e9, 0), template: template{
		namespace: "ns", operand: "etcd", image: "operator:1", installer: []string{"operator", "installer"}, port: 9980, path: "readyz",
	}}
	w.snapshot = snapshot{wanted: true, budget: w.template.budget(nodes), account: w.template.account()}
	for range nodes {
		w.join()
		w.start(len(w.members) - 1)
	}
	w.now = w.now.Add(time.Hour)
	w.expect("")
	return w
}

func serving(address string) corev1.PodStatus {
	return corev1.PodStatus{
		Phase: corev1.PodRunning, PodIP: address,
		Conditions:        []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}},
		ContainerStatuses: []corev1.ContainerStatus{{State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}}},
	}
}

func (w *world) join() {
	i := len(w.members)
	w.members = append(w.members, member{
		node: &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: string(rune('a' + i))},
			Status:     corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
		},
		mirror: &corev1.Pod{Status: serving(fmt.Sprint("192.0.2.", i+1))},
	})
}

// start gives a member the guard that would be made now, ready.
func (w *world) start(i int) *corev1.Pod {
	m := &w.members[i]
	m.guard = w.pod(m.node, m.address())
	m.guard.CreationTimestamp, m.guard.Status = metav1.NewTime(w.now), serving("")
	return m.guard
}

func (w *world) expect(want string) decision {
	w.Helper()
	d := w.decide(w.snapshot, w.now)
	var writes []string
	note := func(made bool, write string) {
		if made {
			writes = append(writes, write)
		}
	}
	if d.putBudget != nil {
		note(true, "budget "+d.putBudget.Spec.MinAvailable.String())
	}
	note(d.deleteBudget != nil, "delete budget")
	note(d.createAccount != nil, "create account")
	note(d.deleteAccount != nil, "delete account")
	for _, pod := range d.delete {
		note(true, "delete "+pod.Spec.NodeName)
	}
	for _, pod := range d.create {
		note(true, "create "+pod.Spec.NodeName)
	}
	if got := strings.Join(writes, ", "); got != want {
		w.Fatalf("decided %q; want %q", got, want)
	}
	return d
}

func TestFirstInstallGuardsEachOperandAsItAppearsAndIsNoFailure(t *testing.T) {
	w := guarded(t, 0)
	w.snapshot.budget, w.snapshot.account = nil, nil
	w.join()
	w.join()
	w.join()
	w.members[1].mirror.Status.PodIP, w.members[2].mirror = "", nil
	if d := w.expect("budget 2, create account, create a"); !d.result.Done() {
		t.Errorf("the result is %v", d.result.Err())
	}
}

func TestNewImageReplacesGuardsOneAtATime(t *testing.T) {
	w := guarded(t, 3)
	w.image = "operator:2"
	for i, name := range []string{"a", "b", "c"} {
		w.expect("delete " + name)
		w.members[i].guard.DeletionTimestamp = &metav1.Time{}
		w.expect("")
		w.members[i].guard = nil
		w.expect("create " + name)
		w.start(i).Status.Conditions = nil
		w.expect("")
		w.start(i)
	}
	w.expect("")
}

func TestWorkingGuardIsKeptWhileAnotherNodeIsAmiss(t *testing.T) {
	for name, disturb := range map[string]func(*member){
		"cordoned":        func(m *member) { m.node.Spec.Unschedulable = true },
		"node away":       func(m *member) { m.node.Status.Conditions = nil },
		"operand unready": func(m *member) { m.mirror.Status.Conditions = nil },
		"operand gone":    func(m *member) { m.mirror = nil },
	} {
		t.Run(name, func(t *testing.T) {
			w := guarded(t, 3)
			w.image = "operator:2"
			disturb(&w.members[2])
			w.expect("")
		})
	}
}

func TestOutdatedGuardThatIsUnreadyGoesFirstAndAlone(t *testing.T) {
	w := guarded(t, 3)
	w.path = "healthz"
	w.members[1].guard.Status.Conditions = nil
	w.expect("delete b")
}

func TestGuardStaysGoneOnACordonedNodeThatTheBudgetStillCounts(t *testing.T) {
	taint := corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
	for _, cordon := range []corev1.NodeSpec{{Unschedulable: true}, {Taints: []corev1.Taint{taint}}} {
		w := guarded(t, 3)
		w.members[0].node.Spec, w.members[0].guard = cordon, nil
		w.expect("")
		w.members[0].node.Spec = corev1.NodeSpec{}
		w.expect("create a")
	}
}

func TestGuardThatEndedOrProbesAnOldAddressIsRecreatedAtOnce(t *testing.T) {
	for name, disturb := range map[string]func(member){
		"succeeded":   func(m member) { m.guard.Status = corev1.PodStatus{Phase: corev1.PodSucceeded} },
		"failed":      func(m member) { m.guard.Status = corev1.PodStatus{Phase: corev1.PodFailed} },
		"new address": func(m member) { m.mirror.Status.PodIP = "192.0.2.99" },
		"label lost":  func(m member) { m.guard.Labels = nil },
	} {
		t.Run(name, func(t *testing.T) {
			w := guarded(t, 3)
			w.members[0].mirror = nil
			disturb(w.members[1])
			w.expect("delete b")
			w.members[1].guard = nil
			if got := w.expect("create b").create[0].Spec.Containers[0].ReadinessProbe.HTTPGet.Host; got != w.members[1].address() {
				t.Errorf("the new guard probes %s", got)
			}
		})
	}
}

func TestRejectedGuardIsNotRemadeInATightLoop(t *testing.T) {
	w := guarded(t, 3)
	w.start(0).Status = corev1.PodStatus{Phase: corev1.PodFailed}
	w.now = w.now.Add(w.expect("").result.Requeue())
	w.expect("delete a")
}

func TestGuardChangedByAdmissionIsLeftAlone(t *testing.T) {
	w := guarded(t, 3)
	w.members[0].guard.Spec.Containers[0].Image = "mirror/operator:1"
	w.expect("")
}

func TestGuardThatNeverStartsIsAFailureOnlyAfterItsDeadline(t *testing.T) {
	w := guarded(t, 3)
	w.start(0).Status = corev1.PodStatus{Phase: corev1.PodPending}
	early := w.expect("").result
	w.now = w.now.Add(early.Requeue())
	if late := w.expect("").result; early.Err() != nil || !strings.Contains(fmt.Sprint(late.Err()), "etcd-guard-a") {
		t.Errorf("at first %v, then %v", early.Err(), late.Err())
	}
}

func TestLibraryGoGuardIsAdoptedWhereItRuns(t *testing.T) {
	w := guarded(t, 3)
	for _, m := range w.members {
		m.guard.Annotations, m.guard.Spec.HostUsers = nil, new(false)
		m.guard.Spec.Containers[0].Command = []string{"/bin/bash"}
	}
	w.members[0].guard.Status.Conditions = nil
	w.expect("")
	w.members[1].guard.Status = corev1.PodStatus{Phase: corev1.PodPending}
	w.expect("delete b")
}

func TestGuardAsksForAUserNamespaceOnlyWhereTheRuntimeHasThem(t *testing.T) {
	handler := func(name string, supported bool) corev1.NodeRuntimeHandler {
		return corev1.NodeRuntimeHandler{Name: name, Features: &corev1.NodeRuntimeHandlerFeatures{UserNamespaces: &supported}}
	}
	w := guarded(t, 3)
	w.members[0].node.Status.RuntimeHandlers = []corev1.NodeRuntimeHandler{handler("", true)}
	w.members[1].node.Status.RuntimeHandlers = []corev1.NodeRuntimeHandler{handler("", false), handler("crun", true), {}}
	w.expect("")
	for i, want := range []bool{true, false, false} {
		if hostUsers := w.start(i).Spec.HostUsers; (hostUsers != nil && !*hostUsers) != want {
			t.Errorf("member %d: a user namespace is asked for: %t", i, !want)
		}
	}
}

func TestBudgetCarriesTheChosenEvictionPolicy(t *testing.T) {
	w := guarded(t, 3)
	for _, policy := range []*policyv1.UnhealthyPodEvictionPolicyType{new(policyv1.AlwaysAllow), new(policyv1.IfHealthyBudget), nil} {
		w.policy = policy
		w.snapshot.budget = w.expect("budget 2").putBudget
		if got := w.snapshot.budget.Spec.UnhealthyPodEvictionPolicy; got != policy {
			t.Errorf("the policy is %v; want %v", got, policy)
		}
		w.expect("")
	}
}

func TestBudgetFollowsTheNodesAndFallsOnlyOnceAnOrphanLeaves(t *testing.T) {
	w := guarded(t, 3)
	w.join()
	w.snapshot.budget = w.expect("budget 3, create d").putBudget
	w.start(3)
	for last := 3; last > 0; last-- {
		orphan := w.members[last].guard
		w.members, w.orphans = w.members[:last], append(w.orphans, orphan)
		w.expect("delete " + orphan.Spec.NodeName)
		orphan.DeletionTimestamp = &metav1.Time{}
		w.snapshot.budget = w.expect(fmt.Sprint("budget ", last-1)).putBudget
	}
}

func TestCreateConditionThatSaysNoRemovesEverything(t *testing.T) {
	w := guarded(t, 2)
	w.wanted = false
	w.expect("delete budget, delete account, delete a, delete b")
	w.snapshot = snapshot{}
	w.expect("")
}
