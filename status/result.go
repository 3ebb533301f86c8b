package status

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// refreshDelay is positive because queues read zero as "never".
const refreshDelay = time.Millisecond

// A Result is the outcome of a sync, or of one step of it. It is immutable,
// and the zero Result means done.
type Result struct {
	errs     []error
	waits    []Wait
	requeue  time.Duration
	edits    []conditionEdit
	versions []Version
}

// A conditionEdit sets a condition or, with remove, retires its type.
type conditionEdit struct {
	condition metav1.Condition
	remove    bool
}

// OperatorVersion is the name of the Version of the operator as a whole.
const OperatorVersion = "operator"

// A Version is that of one named component.
type Version struct {
	Name, Version string
}

// Fail returns a Result that holds an error, or the zero Result for nil. See
// [WithReason] and [Terminal] for errors that say more.
func Fail(err error) Result {
	if err == nil {
		return Result{}
	}
	return Result{errs: []error{err}}
}

// RequeueAfter asks for another sync after a delay, if that is positive. It is
// not a wait: it shows in no condition, and the Result is still Done.
func RequeueAfter(delay time.Duration) Result { return Result{requeue: max(delay, 0)} }

// Refresh asks for another sync now, because what this one read is out of date.
func Refresh() Result { return Result{requeue: refreshDelay} }

// Merge returns all the Results as one. It keeps every error, each wait once
// and the shortest requeue. Of two words on one condition or version, the later stands.
func (r Result) Merge(others ...Result) Result {
	for _, other := range others {
		r.errs = slices.Concat(r.errs, other.errs)
		r.edits = slices.Concat(r.edits, other.edits)
		r.versions = slices.Concat(r.versions, other.versions)
		r.requeue = sooner(r.requeue, other.requeue)
		for _, wait := range other.waits {
			if !slices.Contains(r.waits, wait) {
				r.waits = append(slices.Clip(r.waits), wait)
			}
		}
	}
	return r
}

// WithConditions adds conditions, whose times are ignored. Each stays on the
// Board until its source sets it anew or removes it, so a sync that fails
// early need not repeat them. One of the source's own Degraded type stands in
// for False/AsExpected, and one of its Progressing type for what the waits would give.
func (r Result) WithConditions(conditions ...metav1.Condition) Result {
	edits := make([]conditionEdit, len(conditions))
	for i, condition := range conditions {
		edits[i] = conditionEdit{condition: condition}
	}
	return r.Merge(Result{edits: edits})
}

// WithoutConditions retires condition types: they are deleted from the
// resource, whoever wrote them.
func (r Result) WithoutConditions(types ...string) Result {
	edits := make([]conditionEdit, len(types))
	for i, conditionType := range types {
		edits[i] = conditionEdit{condition: metav1.Condition{Type: conditionType}, remove: true}
	}
	return r.Merge(Result{edits: edits})
}

// WithVersions names the versions that the source is rolling out. They are
// published as targets at once, and as serving when [Summary.RolledOut] holds.
func (r Result) WithVersions(versions ...Version) Result {
	return r.Merge(Result{versions: versions})
}

// Done reports whether the steps that depend on this one may go on: nothing
// failed, nothing is awaited and no Refresh is due.
func (r Result) Done() bool {
	return len(r.errs) == 0 && len(r.waits) == 0 && r.requeue != refreshDelay
}

// Err returns the errors, joined, or nil.
func (r Result) Err() error { return errors.Join(r.errs...) }

// Degraded returns the condition of that type that the errors amount to.
func (r Result) Degraded(conditionType string) metav1.Condition {
	err := r.Err()
	if err == nil {
		return Condition(conditionType, false, ReasonAsExpected, "")
	}
	// By line, since a join may have been made in a map's order.
	return Condition(conditionType, true, cmp.Or(reasonOf(err), ReasonSyncError), sortedLines(strings.Split(err.Error(), "\n")))
}

// Waits returns what is awaited, in the order it was met.
func (r Result) Waits() []Wait { return slices.Clone(r.waits) }

// Requeue returns the delay before the next sync, or zero if none is asked for.
func (r Result) Requeue() time.Duration { return r.requeue }

// Terminal reports whether there are errors and all of them are terminal.
func (r Result) Terminal() bool { return isTerminal(r.Err()) }

// Retry reports whether the sync should be tried again with backoff.
func (r Result) Retry() bool { return len(r.errs) > 0 && !r.Terminal() }

// Next returns the delay before the next sync, given the backoff that a retry
// would take: the sooner of the two. Zero means to wait for an event.
func (r Result) Next(backoff time.Duration) time.Duration {
	if r.Retry() {
		return sooner(backoff, r.requeue)
	}
	return r.requeue
}

// Reconcile returns what a controller-runtime reconciler should. That library
// ignores a delay that comes with an error, and retries every error.
func (r Result) Reconcile() (requeueAfter time.Duration, err error) {
	if r.Retry() {
		return 0, r.Err()
	}
	return r.requeue, nil
}

// sooner treats zero as never.
func sooner(a, b time.Duration) time.Duration {
	if a <= 0 || (b > 0 && b < a) {
		return max(b, 0)
	}
	return a
}
