package setoperator

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/keelson-project/keelson/api/v1alpha1"
	"github.com/keelson-project/keelson/status"
	"github.com/keelson-project/keelson/status/nodereport"
)

// conditionRefused is True while none of a set's controllers can run.
const conditionRefused = v1alpha1.Kind + status.Degraded

// conditions is the status.Resource for a set.
type conditions struct {
	resource *resource
	report   *nodereport.Board
	removing bool
}

func (c *conditions) Watch(ctx context.Context, changed func()) error {
	c.report.Watch(ctx, changed)
	return c.resource.Watch(ctx, changed)
}

func (c *conditions) Published() (status.Published, error) {
	set, err := c.resource.cached()
	if err != nil {
		return status.Published{}, status.ErrNotReady
	}
	return status.Published{Conditions: set.Status.Conditions}, nil
}

type conditionsPatch struct {
	Metadata struct {
		UID types.UID `json:"uid"`
	} `json:"metadata"`
	Status struct {
		ObservedGeneration int64              `json:"observedGeneration"`
		Conditions         []metav1.Condition `json:"conditions"`
	} `json:"status"`
}

func (c *conditions) Plan(summary status.Summary) (status.Plan, error) {
	set, err := c.resource.cached()
	if err != nil {
		return status.Plan{}, status.ErrNotReady
	}
	live := set.Status.Conditions
	wanted := slices.DeleteFunc(slices.Clone(summary.Overall), func(c metav1.Condition) bool { return c.Type == status.Upgradeable })
	var p conditionsPatch
	p.Metadata.UID, p.Status.ObservedGeneration = set.UID, set.Status.ObservedGeneration
	urgent := false
	if rolledOut, known := c.rolledOut(summary, set.Generation); known {
		before := meta.FindStatusCondition(live, rolledOut.Type)
		urgent = before == nil || before.Reason != rolledOut.Reason || before.ObservedGeneration != rolledOut.ObservedGeneration
		wanted, p.Status.ObservedGeneration = slices.Insert(wanted, 0, rolledOut), rolledOut.ObservedGeneration
	}
	p.Status.Conditions = status.Overlay(live, status.WithValidReasons(slices.Concat(wanted, summary.Conditions)), summary.Retired, summary.Time)
	if equality.Semantic.DeepEqual(p.Status.Conditions, live) {
		return status.Plan{}, nil
	}
	return status.Plan{Urgent: urgent, Transitions: status.Transitions(live, p.Status.Conditions), Write: func(ctx context.Context) error {
		_, err := patch(ctx, c.resource.client, set.Name, p, "status")
		return err
	}}, nil
}

// rolledOut is known once both of the controllers that it rests on have spoken.
func (c *conditions) rolledOut(summary status.Summary, generation int64) (condition metav1.Condition, known bool) {
	report, known := c.report.Report()
	state, message := report.Rollout.State()
	switch refused := meta.FindStatusCondition(summary.Conditions, conditionRefused); {
	case refused != nil && refused.Status == metav1.ConditionTrue:
		state, message = nodereport.Failed, refused.Message
	case c.removing:
		state, message = nodereport.Progressing, "the pods are being removed"
	case !known || report.Rollout.Inputs.Revision == 0:
		return metav1.Condition{}, false
	default:
		generation = report.Rollout.Inputs.Generation
	}
	condition = status.Condition(v1alpha1.ConditionRolledOut, state == nodereport.Complete, string(state), message)
	condition.ObservedGeneration = generation
	return condition, true
}

// noLongerRolledOut returns the conditions for a commit that leaves a node behind, or nil if they
// may stay. The Publisher would say so a moment later, when `kubectl wait` had already returned.
func noLongerRolledOut(live []metav1.Condition, now time.Time) []metav1.Condition {
	before := meta.FindStatusCondition(live, v1alpha1.ConditionRolledOut)
	if before == nil || before.Status != metav1.ConditionTrue {
		return nil
	}
	after := status.Condition(before.Type, false, string(nodereport.Progressing), "a node lacks the latest revision")
	after.ObservedGeneration = before.ObservedGeneration
	return status.Overlay(live, []metav1.Condition{after}, nil, now)
}
