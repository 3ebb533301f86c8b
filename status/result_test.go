package status_test

import (
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"slices"
	"testing"
	"time"

	utilerrors "k8s.io/apimachinery/pkg/util/errors"

	"github.com/keelson-project/keelson/status"
)

var (
	pod          = status.Object{Kind: "Pod", Namespace: "etcd", Name: "etcd-a"}
	errTransient = errors.New("timeout")
	errTerminal  = status.Terminal("InvalidSpec", errors.New("no image"))
)

func TestResultsShareNothing(t *testing.T) {
	// Three appends leave spare capacity, which two merges could both write into.
	base := status.Progress("a").Merge(status.Progress("b"), status.Progress("c"))
	left, right := base.Merge(status.Progress("left")), base.Merge(status.Progress("right"))
	base.Waits()[0].Detail = "changed"

	for want, result := range map[string]status.Result{"[a b c]": base, "[a b c left]": left, "[a b c right]": right} {
		if got := fmt.Sprint(result.Waits()); got != want {
			t.Errorf("waits are %s, want %s", got, want)
		}
	}
}

func TestWaitsAreData(t *testing.T) {
	for _, test := range []struct {
		result  status.Result
		want    status.Wait
		text    string
		requeue time.Duration
	}{
		{status.WaitForCreation(pod), status.Wait{Kind: status.OnCreation, Object: pod}, "waiting for Pod etcd/etcd-a to be created", 0},
		{status.WaitForReady(pod), status.Wait{Kind: status.OnReadiness, Object: pod}, "waiting for Pod etcd/etcd-a to be ready", 0},
		{status.WaitForDeletion(pod), status.Wait{Kind: status.OnDeletion, Object: pod}, "waiting for Pod etcd/etcd-a to be deleted", 0},
		{status.WaitForFinalizer(pod, "f"), status.Wait{Kind: status.OnFinalizer, Object: pod, Detail: "f"}, "waiting for finalizer f to leave Pod etcd/etcd-a", 0},
		{status.WaitForExternal("DNS", time.Minute), status.Wait{Kind: status.OnExternal, Detail: "DNS"}, "waiting for DNS", time.Minute},
		{status.WaitForExternal("DNS", 0), status.Wait{Kind: status.OnExternal, Detail: "DNS"}, "waiting for DNS", status.DefaultPoll},
		{status.Progress("%d left", 2), status.Wait{Kind: status.OnProgress, Detail: "2 left"}, "2 left", 0},
	} {
		waits := test.result.Waits()
		if !slices.Equal(waits, []status.Wait{test.want}) || waits[0].String() != test.text || test.result.Requeue() != test.requeue || test.result.Done() {
			t.Errorf("%s: got %#v, requeue %v, done %v", test.text, waits, test.result.Requeue(), test.result.Done())
		}
	}
}

func TestRefreshNeedsNoWriteToWakeIt(t *testing.T) {
	refresh := status.Refresh().Merge(status.RequeueAfter(time.Hour))
	if delay := refresh.Requeue(); delay <= 0 || delay > 10*time.Millisecond || refresh.Done() || len(refresh.Waits()) > 0 {
		t.Errorf("requeue %v, done %v, waits %v", delay, refresh.Done(), refresh.Waits())
	}
}

func TestMerge(t *testing.T) {
	pathErr := &fs.PathError{Op: "open", Path: "x", Err: fs.ErrNotExist}
	merged := status.RequeueAfter(time.Minute).Merge(status.RequeueAfter(-time.Second), status.RequeueAfter(time.Second), status.Result{},
		status.WaitForReady(pod), status.WaitForReady(pod), status.Fail(pathErr), status.Fail(nil), status.Fail(errTransient))

	var found *fs.PathError
	if !errors.Is(merged.Err(), errTransient) || !errors.As(merged.Err(), &found) {
		t.Errorf("an error is lost from %v", merged.Err())
	}
	if merged.Requeue() != time.Second || len(merged.Waits()) != 1 {
		t.Errorf("requeue %v, waits %v", merged.Requeue(), merged.Waits())
	}
}

func TestMergeIsAssociativeWithZeroAsIdentity(t *testing.T) {
	results := []status.Result{
		{}, status.Fail(errTransient), status.Fail(errTerminal), status.Refresh(), status.WaitForReady(pod), status.WaitForExternal("DNS", 0),
		status.Result{}.WithConditions(status.Condition("A", true, "", "")), status.Result{}.WithoutConditions("A"),
		status.Result{}.WithVersions(status.Version{Name: "operator", Version: "1"}),
	}
	for _, a := range results {
		if !reflect.DeepEqual(a.Merge(status.Result{}), a) || !reflect.DeepEqual(status.Result{}.Merge(a), a) {
			t.Errorf("zero changes %+v", a)
		}
		for _, b := range results {
			for _, c := range results {
				if !reflect.DeepEqual(a.Merge(b).Merge(c), a.Merge(b.Merge(c))) {
					t.Errorf("grouping matters for %+v, %+v and %+v", a, b, c)
				}
			}
		}
	}
}

func TestOnlyWhollyTerminalErrorsStopRetries(t *testing.T) {
	for name, test := range map[string]struct {
		result          status.Result
		terminal, retry bool
	}{
		"done":             {status.Fail(status.Terminal("R", nil)), false, false},
		"terminal":         {status.Fail(errTerminal), true, false},
		"wrapped":          {status.Fail(fmt.Errorf("rendering: %w", errTerminal)), true, false},
		"joined terminals": {status.Fail(errors.Join(errTerminal, errTerminal)), true, false},
		"only a reason":    {status.Fail(status.WithReason("R", errTransient)), false, true},
		"merged":           {status.Fail(errTerminal).Merge(status.Fail(errTransient)), false, true},
		"joined":           {status.Fail(errors.Join(errTerminal, errTransient)), false, true},
		"aggregated":       {status.Fail(utilerrors.NewAggregate([]error{errTerminal, errTransient})), false, true},
	} {
		if test.result.Terminal() != test.terminal || test.result.Retry() != test.retry {
			t.Errorf("%s: terminal %v, retry %v", name, test.result.Terminal(), test.result.Retry())
		}
	}
}

func TestScheduling(t *testing.T) {
	const backoff = 5 * time.Second
	for name, test := range map[string]struct {
		err                      error
		requeue, reconcile, next time.Duration
		fails                    bool
	}{
		"done":                    {},
		"requeue":                 {requeue: time.Minute, reconcile: time.Minute, next: time.Minute},
		"transient":               {err: errTransient, next: backoff, fails: true},
		"transient, soon requeue": {err: errTransient, requeue: time.Second, next: time.Second, fails: true},
		"transient, late requeue": {err: errTransient, requeue: time.Minute, next: backoff, fails: true},
		"terminal":                {err: errTerminal},
		"terminal, requeue":       {err: errTerminal, requeue: time.Minute, reconcile: time.Minute, next: time.Minute},
	} {
		result := status.Fail(test.err).Merge(status.RequeueAfter(test.requeue))
		after, err := result.Reconcile()
		if after != test.reconcile || (err != nil) != test.fails || result.Next(backoff) != test.next {
			t.Errorf("%s: Reconcile gives %v, %v; Next gives %v", name, after, err, result.Next(backoff))
		}
	}
}
