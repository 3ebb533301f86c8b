package harness

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	operatorv1 "github.com/openshift/api/operator/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"

	"github.com/keelson-project/keelson/internal/must"
)

// A Status is the operator's status, and when the test first saw it.
type Status struct {
	operatorv1.StaticPodOperatorStatus
	Seen time.Time
}

// Condition returns the zero condition if there is none of that type.
func (s Status) Condition(conditionType string) operatorv1.OperatorCondition {
	return find(s.Conditions, func(c operatorv1.OperatorCondition) bool { return c.Type == conditionType })
}

// Node returns the zero entry if there is none of that name.
func (s Status) Node(name string) operatorv1.NodeStatus {
	return find(s.NodeStatuses, func(n operatorv1.NodeStatus) bool { return n.NodeName == name })
}

// Degraded returns the Degraded conditions that are True.
func (s Status) Degraded() []operatorv1.OperatorCondition {
	return slices.DeleteFunc(slices.Clone(s.Conditions), func(c operatorv1.OperatorCondition) bool {
		return !strings.HasSuffix(c.Type, operatorv1.OperatorStatusTypeDegraded) || c.Status != operatorv1.ConditionTrue
	})
}

// At reports whether each of these nodes is at a revision and has no target.
func (s Status) At(revision int32, nodes ...string) bool {
	return !slices.ContainsFunc(nodes, func(name string) bool {
		node := s.Node(name)
		return node.CurrentRevision != revision || node.TargetRevision != 0
	})
}

func find[T any](items []T, matches func(T) bool) (found T) {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		found = items[i]
	}
	return found
}

type history struct {
	mu       sync.Mutex
	statuses []Status
}

func (o *Operand) recordHistory() {
	record := func(object any) {
		if live, ok := object.(*unstructured.Unstructured); ok {
			o.history.mu.Lock()
			defer o.history.mu.Unlock()
			o.history.statuses = append(o.history.statuses, Status{o.decode(live).Status.StaticPodOperatorStatus, time.Now()})
		}
	}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: &cache.ListWatch{
			ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
				return o.resource.List(ctx, options)
			},
			WatchFuncWithContext: o.resource.Watch,
		},
		ObjectType: &unstructured.Unstructured{},
		Handler:    cache.ResourceEventHandlerFuncs{AddFunc: record, UpdateFunc: func(_, object any) { record(object) }},
	})
	go informer.RunWithContext(o.t.Context())
	cache.WaitForCacheSync(o.t.Context().Done(), informer.HasSynced)
}

// History returns each status that the operator's resource has had, oldest
// first. Around an API outage it may miss some.
func (o *Operand) History() []Status {
	o.history.mu.Lock()
	defer o.history.mu.Unlock()
	return slices.Clip(o.history.statuses)
}

// Status returns the last of History.
func (o *Operand) Status() Status {
	if history := o.History(); len(history) > 0 {
		return history[len(history)-1]
	}
	return Status{}
}

// Eventually fails the test unless something comes to hold within Timeout.
func (o *Operand) Eventually(what string, holds func() bool) {
	o.t.Helper()
	never := errors.New("never saw that " + what)
	must.Succeed(o.t, poll(o.t.Context(), o.Timeout, func() error {
		if i := slices.IndexFunc(o.operators, (*Operator).crashed); i >= 0 {
			o.t.Fatalf("%s ended by itself before %s", o.operators[i].Build, what)
		}
		if holds() {
			return nil
		}
		return never
	}))
}

// AwaitStatus returns the first status, from the present one on, of which something holds.
func (o *Operand) AwaitStatus(what string, holds func(Status) bool) (status Status) {
	o.t.Helper()
	from := max(0, len(o.History())-1)
	o.Eventually(what, func() bool {
		status = find(o.History()[from:], holds)
		return !status.Seen.IsZero()
	})
	return status
}

// AwaitRevision waits until status has these nodes at a revision. With none named it means all.
func (o *Operand) AwaitRevision(revision int32, nodes ...string) Status {
	o.t.Helper()
	if len(nodes) == 0 {
		nodes = Names(o.Env.Nodes)
	}
	return o.AwaitStatus(fmt.Sprintf("%v are at revision %d", nodes, revision), func(s Status) bool { return s.At(revision, nodes...) })
}
