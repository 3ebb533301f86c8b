package guard

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/keelson-project/keelson/controllers/operand"
	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/status"
)

const (
	// minimumLife keeps a guard that the kubelet rejects from being remade in a tight loop.
	minimumLife = 10 * time.Second
	// startDeadline is how long a guard may take to run before that is a failure.
	startDeadline = 5 * time.Minute

	reasonNotRunning = "GuardNotRunning"
)

// A snapshot is all that a decision rests on.
type snapshot struct {
	// wanted is the create condition's answer.
	wanted bool
	// members are sorted by name.
	members []member
	// orphans are guards on nodes that are not selected.
	orphans []*corev1.Pod
	budget  *policyv1.PodDisruptionBudget
	account *corev1.ServiceAccount
}

// A decision lists the writes to make. The zero decision is none.
type decision struct {
	// putBudget is an update if it has a resourceVersion.
	putBudget, deleteBudget      *policyv1.PodDisruptionBudget
	createAccount, deleteAccount *corev1.ServiceAccount
	create, delete               []*corev1.Pod
	result                       status.Result
}

func (t template) decide(s snapshot, now time.Time) decision {
	d := decision{delete: slices.DeleteFunc(slices.Clone(s.orphans), leaving)}
	if !s.wanted {
		d.deleteBudget, d.deleteAccount = s.budget, s.account
		for _, m := range s.members {
			if m.guard != nil && !leaving(m.guard) {
				d.delete = append(d.delete, m.guard)
			}
		}
		return d
	}
	// An orphan counts as available until it is seen to leave, so the budget falls only then.
	d.putBudget = amend(s.budget, t.budget(len(s.members)+len(d.delete)))
	if s.account == nil {
		d.createAccount = t.account()
	}
	var stale []*corev1.Pod
	for _, m := range s.members {
		if t.tend(&d, m, now) {
			stale = append(stale, m.guard)
		}
	}
	// A node with no guard can be drained freely, so a working guard goes only
	// while no other is amiss. Always the first: a cache that has not seen it go
	// then picks the same one again.
	if len(stale) > 0 && len(d.delete) == 0 && !slices.ContainsFunc(s.members, func(m member) bool { return !m.sound() }) {
		d.delete = stale[:1]
	}
	return d
}

// tend decides what need not wait for other nodes. It reports whether a
// working guard is left for its turn.
func (t template) tend(d *decision, m member, now time.Time) (waits bool) {
	// Whoever drains a node needs its guard to stay gone.
	if operand.Cordoned(m.node) || m.address() == "" {
		return false
	}
	want := t.pod(m.node, m.address())
	if m.guard == nil {
		d.create = append(d.create, want)
		return false
	}
	// No kubelet would finish a deletion on a node that is away.
	if leaving(m.guard) || !m.nodeReady() {
		return false
	}
	age := now.Sub(m.guard.CreationTimestamp.Time)
	switch fitness := t.assess(m.guard, want); {
	case fitness == fit:
		d.result = d.result.Merge(awaitStart(m.guard, age))
	case fitness == outdated && content.Ready(m.guard):
		return true
	case operand.Finished(m.guard) && age.Abs() < minimumLife:
		d.result = d.result.Merge(status.RequeueAfter(minimumLife - age))
	default:
		d.delete = append(d.delete, m.guard)
	}
	return false
}

func awaitStart(guard *corev1.Pod, age time.Duration) status.Result {
	switch why := obstacle(guard); {
	case why == "":
		return status.Result{}
	case age < startDeadline:
		return status.RequeueAfter(startDeadline - age)
	default:
		// Terminal, since only the kubelet can change it, and the watch tells of that.
		return status.Fail(status.Terminal(reasonNotRunning, fmt.Errorf("guard %s %s, so no other node can be drained", guard.Name, why)))
	}
}

// amend returns the budget to write, or nil if live is as wanted.
func amend(live, want *policyv1.PodDisruptionBudget) *policyv1.PodDisruptionBudget {
	if live == nil {
		return want
	}
	if equality.Semantic.DeepEqual(live.Spec, want.Spec) {
		return nil
	}
	amended := live.DeepCopy()
	amended.Spec = want.Spec
	return amended
}

func leaving(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil }
