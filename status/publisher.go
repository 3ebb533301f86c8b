package status

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"

	"github.com/keelson-project/keelson/internal/notify"
)

// The Publisher's defaults.
const (
	DefaultSettle   = 200 * time.Millisecond
	DefaultInterval = 5 * time.Second
)

const (
	firstBackoff = 100 * time.Millisecond
	maxBackoff   = 5 * time.Second
	// writeTimeout ends a request to a server that vanished without closing the connection.
	writeTimeout = 30 * time.Second
)

// A Recorder receives events. library-go's events.Recorder is one.
type Recorder interface {
	Event(reason, message string)
	Warning(reason, message string)
}

// A Publisher keeps destinations equal to the Summary of a Board. It makes no
// request while they are, and each fails and retries on its own. Set its fields
// before first use.
type Publisher struct {
	Board *Board
	// Resource is the operator's own resource. It may be nil.
	Resource Resource
	// Others are further destinations, such as metrics or a ClusterOperator.
	Others []Destination
	// Events, if set, is told of each transition once it is published, but
	// not of a new condition that is normal.
	Events Recorder
	// Settle is how long a change waits for others to share its write. Zero means DefaultSettle.
	Settle time.Duration
	// Interval is the least time from one write to a next that changes no
	// condition's status. Zero means DefaultInterval.
	Interval time.Duration

	once  sync.Once
	lanes []*lane
}

// A lane is the Publisher's state for one Destination.
type lane struct {
	Destination
	// turn is held through a write, but only Flush ever contends for it.
	turn      chan struct{}
	lastWrite time.Time
}

func (p *Publisher) allLanes() []*lane {
	p.once.Do(func() {
		for _, destination := range append([]Destination{p.Resource}, p.Others...) {
			if destination != nil {
				p.lanes = append(p.lanes, &lane{Destination: destination, turn: make(chan struct{}, 1)})
			}
		}
	})
	return p.lanes
}

// Run publishes until the context ends. It fails only if a destination cannot be watched.
func (p *Publisher) Run(ctx context.Context) error {
	var running sync.WaitGroup
	defer running.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	var resourceChanged notify.Signal
	for i, l := range p.allLanes() {
		dirty := notify.NewFlag()
		p.Board.changed.Subscribe(ctx, dirty.Raise)
		resourceChanged.Subscribe(ctx, dirty.Raise)
		changed := dirty.Raise
		if i == 0 && p.Resource != nil {
			changed = resourceChanged.Notify // every Summary depends on it
		}
		if err := l.Watch(ctx, changed); err != nil {
			return fmt.Errorf("watching %T: %w", l.Destination, err)
		}
		running.Go(func() { p.serve(ctx, l, dirty) })
	}
	<-ctx.Done()
	return nil
}

// Flush tries each destination once, now, and returns their errors. It is for
// tests and for a last word at shutdown, with or without Run.
func (p *Publisher) Flush(ctx context.Context) error {
	var errs []error
	for _, l := range p.allLanes() {
		_, err := p.publish(ctx, l, 0)
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

func (p *Publisher) serve(ctx context.Context, l *lane, dirty notify.Flag) {
	var due <-chan time.Time
	var backoff time.Duration
	for {
		select {
		case <-ctx.Done():
			return
		case <-due:
		case <-dirty:
			if !sleep(ctx, cmp.Or(p.Settle, DefaultSettle)) {
				return
			}
		}
		select {
		case <-dirty: // cleared before the snapshot, so that no later report is missed
		default:
		}

		again, err := p.publish(ctx, l, cmp.Or(p.Interval, DefaultInterval))
		due = nil
		if err == nil || errors.Is(err, ErrNotReady) {
			backoff = 0
			if again > 0 {
				due = time.After(again)
			}
			continue
		}
		if ctx.Err() == nil && !apierrors.IsConflict(err) {
			klog.FromContext(ctx).Error(err, "Publishing status failed; will retry")
		}
		// New reports do not shorten the backoff, or a busy Board would hammer a failing server.
		backoff = min(max(2*backoff, firstBackoff), maxBackoff)
		if !sleep(ctx, wait.Jitter(backoff, 0.2)) {
			return
		}
		due = time.After(0)
	}
}

// publish makes at most one write, and returns when to look again, or zero.
func (p *Publisher) publish(ctx context.Context, l *lane, interval time.Duration) (again time.Duration, err error) {
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
		return 0, ctx.Err()
	}

	var published Published
	if p.Resource != nil {
		// The other destinations go on without it, on the Board's word alone.
		if published, err = p.Resource.Published(); err != nil && l == p.lanes[0] {
			return 0, err
		}
	}
	now := time.Now()
	summary := Summarize(p.Board.Snapshot(), published, now)
	if !summary.Again.IsZero() {
		again = summary.Again.Sub(now)
	}
	plan, err := l.Plan(summary)
	if err != nil || plan.Write == nil {
		return again, err
	}
	if held := l.lastWrite.Add(interval).Sub(now); held > 0 && !plan.Urgent && len(plan.Transitions) == 0 {
		return sooner(again, held), nil
	}

	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	if err := plan.Write(ctx); err != nil {
		return 0, err
	}
	l.lastWrite = time.Now()
	p.announce(plan.Transitions)
	return sooner(again, plan.Recheck), nil
}

func (p *Publisher) announce(transitions []Transition) {
	if p.Events == nil {
		return
	}
	for _, t := range transitions {
		if t.From == "" && !Abnormal(t.To) {
			continue
		}
		record := p.Events.Event
		if Abnormal(t.To) && !strings.HasSuffix(t.To.Type, Progressing) {
			record = p.Events.Warning
		}
		record("ConditionChanged", strings.TrimSuffix(fmt.Sprintf("%s is %s (%s): %s", t.To.Type, t.To.Status, t.To.Reason, t.To.Message), ": "))
	}
}

// sleep reports whether the time passed before the context ended.
func sleep(ctx context.Context, delay time.Duration) bool {
	select {
	case <-time.After(delay):
		return true
	case <-ctx.Done():
		return false
	}
}
