package statustest

import (
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-project/keelson/status"
)

// A Run is the record of one object through a test.
type Run struct {
	// History is every status that it had, in order, from any writer.
	History []Status
	// IdleWrites and IdleEvents count those made while no report changed, with or without a restart.
	IdleWrites, IdleEvents int
	// Board, if set, is the Board as it was when reports stopped. The last
	// status must have been read after the Publisher had time to write.
	Board status.Snapshot
	// Resource, for a ClusterOperator, holds the last conditions of the
	// operator's resource, from which its delays count.
	Resource []metav1.Condition
	// FaultFree says that the test broke nothing.
	FaultFree bool
}

// Run checks every status and change in a record, and rules 10 to 12.
func (c Checker) Run(run Run) error {
	errs := []error{idle(run), converged(run), calm(run)}
	for i, s := range run.History {
		if i == 0 {
			errs = append(errs, c.Status(s))
		} else {
			errs = append(errs, c.Change(run.History[i-1], s))
		}
	}
	return errors.Join(errs...)
}

func idle(run Run) error {
	v := violations{rule: 10}
	v.require(run.IdleWrites == 0 && run.IdleEvents == 0, "unchanged reports caused %d writes and %d events", run.IdleWrites, run.IdleEvents)
	return v.err()
}

func converged(run Run) error {
	if run.Board == nil {
		return nil
	}
	v := violations{rule: 11}
	var last Status
	if len(run.History) > 0 {
		last = run.History[len(run.History)-1]
	}
	summary := status.Summarize(run.Board, status.Published{Conditions: slices.Concat(run.Resource, last.Conditions)}, last.seen())
	wanted := summary.Conditions
	if last.ClusterOperator {
		wanted = summary.Sustained
	}
	for _, want := range wanted {
		got := meta.FindStatusCondition(last.Conditions, want.Type)
		same := got != nil && got.Status == want.Status && got.Reason == want.Reason && got.Message == want.Message
		v.require(same, "%s is %v, and should be %s (%s) %q", want.Type, got, want.Status, want.Reason, want.Message)
	}
	for _, condition := range last.Conditions {
		v.require(!slices.Contains(summary.Retired, condition.Type), "%s is retired, and still there", condition.Type)
	}
	return v.err()
}

func calm(run Run) error {
	v := violations{rule: 12}
	wasAvailable := false
	for i, s := range run.History {
		wasAvailable = wasAvailable || meta.IsStatusConditionTrue(s.Conditions, status.Available)
		if run.FaultFree && s.ClusterOperator && wasAvailable {
			v.require(!meta.IsStatusConditionFalse(s.Conditions, status.Available), "status %d is not Available", i)
			v.require(!meta.IsStatusConditionTrue(s.Conditions, status.Degraded), "status %d is Degraded", i)
		}
	}
	return v.err()
}
