package workload

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-project/keelson/status"
)

// DefaultDeadline is how long a DaemonSet may take to roll out.
const DefaultDeadline = 20 * time.Minute

// A Tracker follows one Set at a time. It is safe to use from any goroutine.
type Tracker struct {
	Listers Listers
	// Deadline replaces DefaultDeadline. A Deployment has its own, progressDeadlineSeconds.
	Deadline time.Duration

	mu       sync.Mutex
	set      *Set
	rollouts map[status.Object]rollout
	checked  bool
	served   bool
}

// An Owner is the present state of the resource that the workloads are rendered from.
type Owner struct {
	Generation int64
	// Conditions are the published ones. They tell a Tracker that has just
	// started whether a missing pod belongs to a rollout.
	Conditions []metav1.Condition
}

// Track replaces the Set, all at once. A new generation or version starts a rollout.
func (t *Tracker) Track(set Set) {
	set = set.clone()
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.set != nil && (t.set.Generation != set.Generation || t.set.Version != set.Version) {
		t.rollouts = nil
	}
	t.set = &set
}

// Tracked returns a copy of the Set.
func (t *Tracker) Tracked() Set {
	t.mu.Lock()
	defer t.mu.Unlock()
	return cmp.Or(t.set, &Set{}).clone()
}

// Check returns the state of every workload, from the listers. It is Done only
// if all have rolled out, and from the owner's present generation. The caller
// checks again when a workload changes, and after the Result's Requeue.
func (t *Tracker) Check(owner Owner) status.Result {
	t.mu.Lock()
	defer t.mu.Unlock()
	rendering := status.Progress("waiting for generation %d to be applied", owner.Generation)
	if t.set == nil {
		// A restart is no rollout, so what was published stands until there is a Set.
		if published := meta.FindStatusCondition(owner.Conditions, ConditionProgressing); published != nil {
			return rendering.WithConditions(*published)
		}
		return rendering
	}

	var result status.Result
	if t.set.Generation != owner.Generation {
		result = rendering
	}
	if t.set.Version != "" {
		result = result.WithVersions(status.Version{Name: status.OperatorVersion, Version: t.set.Version})
	}

	now := time.Now()
	resumed := !t.checked && meta.IsStatusConditionFalse(owner.Conditions, ConditionProgressing)
	rollouts := map[status.Object]rollout{}
	by := map[availability][]string{}
	for _, w := range t.set.Workloads {
		v := judge(w, t.Listers.observe(w), t.rollouts[w.Object], resumed, cmp.Or(t.Deadline, DefaultDeadline), now)
		result, rollouts[w.Object] = result.Merge(v.result), v.rollout
		by[v.availability] = append(by[v.availability], w.String())
	}
	if !t.checked {
		t.served = meta.IsStatusConditionTrue(owner.Conditions, ConditionAvailable)
	}
	// An update may pass through a moment with no pod, and must not call an administrator.
	without := by[down]
	if !t.served {
		without = append(without, by[unsure]...)
	}
	t.rollouts, t.checked, t.served = rollouts, true, len(without) == 0
	return result.WithConditions(available(without))
}

func available(withoutPods []string) metav1.Condition {
	if len(withoutPods) == 0 {
		return status.Condition(ConditionAvailable, true, status.ReasonAsExpected, "")
	}
	slices.Sort(withoutPods)
	return status.Condition(ConditionAvailable, false, "NoPodsAvailable", "no pod is available for "+strings.Join(withoutPods, ", "))
}
