package status_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-project/keelson/status"
	"github.com/keelson-project/keelson/status/internal/brief"
)

// memory is a Resource and a Recorder that counts what it is asked to do.
type memory struct {
	sustained bool

	mu                    sync.Mutex
	changed               func()
	conditions            []metav1.Condition
	latency               time.Duration
	fault                 error
	plans, tries, written int
	events                []string
}

func (m *memory) locked(do func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	do()
}

func (m *memory) Watch(_ context.Context, changed func()) error {
	m.locked(func() { m.changed = changed })
	return nil
}

func (m *memory) Published() (published status.Published, _ error) {
	m.locked(func() { published.Conditions = m.conditions })
	return published, nil
}

func (m *memory) Plan(summary status.Summary) (status.Plan, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.plans++
	wanted, latency := summary.Conditions, m.latency
	if m.sustained {
		wanted = summary.Sustained
	}
	next := status.Overlay(m.conditions, wanted, summary.Retired, summary.Time)
	if slices.Equal(next, m.conditions) {
		return status.Plan{}, nil
	}
	return status.Plan{Transitions: status.Transitions(m.conditions, next), Write: func(ctx context.Context) error {
		select {
		case <-time.After(latency):
		case <-ctx.Done():
			return ctx.Err()
		}
		m.mu.Lock()
		defer m.mu.Unlock()
		if m.tries++; m.fault == nil {
			m.conditions, m.written = next, m.written+1
		}
		return m.fault
	}}, nil
}

func (m *memory) Event(_, message string) {
	m.locked(func() { m.events = append(m.events, message) })
}
func (m *memory) Warning(reason, message string) { m.Event(reason, "warning: "+message) }

// expect waits, on the test's clock, and then checks the writes so far and the conditions.
func (m *memory) expect(t *testing.T, after time.Duration, writes int, conditions ...string) {
	t.Helper()
	time.Sleep(after)
	synctest.Wait()
	m.mu.Lock()
	defer m.mu.Unlock()
	brief.Expect(t, m.conditions, conditions...)
	if m.written != writes {
		t.Errorf("%d writes, want %d", m.written, writes)
	}
}

func start(t *testing.T, resource *memory, others ...status.Destination) (reporter *status.Reporter, stop func()) {
	var board status.Board
	reporter = board.Declare(installerSource)
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error)
	go func() {
		done <- (&status.Publisher{Board: &board, Resource: resource, Others: others, Events: resource}).Run(ctx)
	}()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(stop)
	return reporter, stop
}

func TestMessagesAreCoalescedAndTransitionsAreNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		resource := &memory{}
		reporter, _ := start(t, resource)
		for step := range 8 {
			reporter.Report(status.Progress("step %d", step))
			time.Sleep(2 * time.Second)
		}
		resource.expect(t, 0, 4, "InstallerProgressing=True RollingOut: step 7")

		reporter.Report(status.Fail(errTransient).WithConditions(status.Condition("PodsAvailable", true, "", "")))
		resource.expect(t, status.DefaultSettle, 5, "InstallerDegraded=True", "PodsAvailable=True")
	})
}

func TestUnchangedReportsDoNothingEvenAcrossARestart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		resource := &memory{}
		reporter, stop := start(t, resource)
		reporter.Report(status.Progress("p"))
		resource.expect(t, time.Second, 1)
		plans := resource.plans
		reporter.Report(status.Progress("p"))
		resource.expect(t, time.Hour, 1)
		if resource.plans != plans {
			t.Error("the Publisher woke with nothing to do")
		}
		stop()

		reporter, _ = start(t, resource)
		resource.expect(t, time.Minute, 1, "InstallerProgressing=True")
		reporter.Report(status.Progress("p"))
		resource.expect(t, time.Hour, 1)
		if want := []string{"InstallerProgressing is True (RollingOut): p"}; !slices.Equal(resource.events, want) {
			t.Errorf("events %q, want %q", resource.events, want)
		}
	})
}

func TestAReportDuringAWriteNeitherWaitsNorIsLost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		resource := &memory{latency: 10 * time.Second}
		reporter, _ := start(t, resource)
		reporter.Report(status.Result{})
		resource.expect(t, time.Second, 0)
		reporter.Report(status.Fail(errTransient))
		resource.expect(t, 0, 0)
		resource.expect(t, time.Minute, 2, "InstallerDegraded=True")
	})
}

func TestAHungWriteIsAbandoned(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		resource := &memory{latency: 24 * time.Hour}
		reporter, _ := start(t, resource)
		reporter.Report(status.Result{})
		resource.expect(t, time.Second, 0)
		resource.locked(func() { resource.latency = 0 })
		resource.expect(t, time.Minute, 1)
	})
}

func TestEachDestinationFailsAloneAndBacksOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		resource, other := &memory{fault: errors.New("refused")}, &memory{sustained: true}
		reporter, _ := start(t, resource, other)
		for step := range 60 {
			reporter.Report(status.Fail(errTransient).Merge(status.Progress("step %d", step)))
			time.Sleep(100 * time.Millisecond)
		}
		other.expect(t, 0, 2, "Progressing=True", "Degraded=False")
		if resource.tries > 7 || slices.ContainsFunc(resource.events, func(e string) bool { return e[0] == 'w' }) {
			t.Errorf("%d tries, and events %q before anything was published", resource.tries, resource.events)
		}

		resource.locked(func() { resource.fault = nil })
		resource.expect(t, 10*time.Second, 1, "InstallerProgressing=True RollingOut: step 59")
		if want := "warning: InstallerDegraded is True (SyncError): timeout"; !slices.Contains(resource.events, want) {
			t.Errorf("events %q lack %q", resource.events, want)
		}
	})
}

func TestADelayRunsOutWithNoReport(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		other := &memory{sustained: true}
		reporter, _ := start(t, &memory{}, other)
		reporter.Report(status.Fail(errTransient))
		other.expect(t, status.DefaultDegradedAfter-time.Second, 1, "Degraded=False")
		other.expect(t, time.Second, 2, "Degraded=True")
	})
}

func TestAnEditIsUndone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		resource := &memory{}
		reporter, _ := start(t, resource)
		reporter.Report(status.Result{})
		resource.expect(t, time.Second, 1)
		resource.locked(func() { resource.conditions = nil })
		resource.changed()
		resource.expect(t, time.Second, 2, "InstallerDegraded=False")
	})
}

func TestFlushHoldsNothingBack(t *testing.T) {
	var board status.Board
	reporter, resource := board.Declare(installerSource), &memory{}
	publisher := &status.Publisher{Board: &board, Resource: resource}
	for _, text := range []string{"one", "two"} {
		reporter.Report(status.Progress("%s", text))
		if err := publisher.Flush(t.Context()); err != nil {
			t.Fatal(err)
		}
		brief.Expect(t, resource.conditions, "InstallerProgressing=True RollingOut: "+text)
	}
	resource.fault = errTransient
	reporter.Report(status.Result{})
	if err := publisher.Flush(t.Context()); !errors.Is(err, errTransient) {
		t.Errorf("Flush returned %v", err)
	}
}
