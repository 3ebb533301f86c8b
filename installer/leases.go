package installer

import (
	"context"
	"fmt"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	coordinationinformers "k8s.io/client-go/informers/coordination/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"

	"github.com/keelson-project/keelson/installer/plan"
)

// Leases notes when each node's Lease is renewed, by the operator's clock. One
// serves any number of operands.
type Leases struct {
	informer cache.SharedIndexInformer
	clock    clock.PassiveClock

	mutex   sync.Mutex
	beats   map[string]heartbeat
	refusal error
	wakers  map[*func()]bool
}

// NewLeases returns Leases for the caller to Run.
func NewLeases(client kubernetes.Interface, clock clock.PassiveClock) *Leases {
	return &Leases{
		informer: coordinationinformers.NewLeaseInformer(client, corev1.NamespaceNodeLease, 0, nil),
		clock:    clock, beats: map[string]heartbeat{}, wakers: map[*func()]bool{},
	}
}

// Run watches until the context ends.
func (l *Leases) Run(ctx context.Context) {
	// Neither call can fail before the informer has started.
	_ = l.informer.SetWatchErrorHandlerWithContext(func(ctx context.Context, r *cache.Reflector, err error) {
		if apierrors.IsForbidden(err) {
			l.change(func() bool { l.refusal = err; return true })
		}
		cache.DefaultWatchErrorHandler(ctx, r, err)
	})
	_, _ = l.informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    l.observe,
		UpdateFunc: func(_, updated any) { l.observe(updated) },
		DeleteFunc: func(deleted any) {
			if name, err := cache.DeletionHandlingObjectToName(deleted); err == nil {
				l.change(func() bool { delete(l.beats, name.Name); return true })
			}
		},
	})
	l.informer.RunWithContext(ctx)
}

func (l *Leases) observe(object any) {
	lease, ok := object.(*coordinationv1.Lease)
	if !ok || lease.Spec.RenewTime == nil {
		return
	}
	l.change(func() bool {
		now, before := l.clock.Now(), l.beats[lease.Name]
		l.beats[lease.Name], l.refusal = before.next(lease.Spec.RenewTime.Time, now), nil
		return now.Sub(before.renewed) >= plan.LeaseOverdue
	})
}

// A heartbeat is the last change seen to a Lease.
type heartbeat struct {
	// stamp is by the node's clock, and the others by the operator's.
	stamp, seen, renewed time.Time
}

// next dates a renewal. Stamps that advance in step with the operator's clock
// are current, whatever they say. Otherwise a stamp is believed only if it is
// recent, for it may be an old one that a stalled watch has only now delivered.
func (h heartbeat) next(stamp, now time.Time) heartbeat {
	const jitter = 2 * time.Second
	next := heartbeat{stamp: stamp, seen: now}
	switch age := now.Sub(stamp); {
	case stamp.Equal(h.stamp):
		return h
	case !h.seen.IsZero() && (now.Sub(h.seen)-stamp.Sub(h.stamp)).Abs() < jitter:
		next.renewed = now
	case age.Abs() < plan.LeaseOverdue:
		next.renewed = now.Add(-max(age, 0))
	}
	return next
}

// change applies an edit, and wakes the controllers if it says so.
func (l *Leases) change(edit func() (wake bool)) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if edit() {
		for wake := range l.wakers {
			(*wake)()
		}
	}
}

// notify calls wake, until the context ends, whenever an overdue Lease is renewed.
func (l *Leases) notify(ctx context.Context, wake func()) {
	l.change(func() bool { l.wakers[&wake] = true; return true })
	<-ctx.Done()
	l.change(func() bool { delete(l.wakers, &wake); return false })
}

func (l *Leases) lastRenewed(node string) time.Time {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.beats[node].renewed
}

// filled reports whether the Leases are known, or the error that keeps them unknown.
func (l *Leases) filled() (bool, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.refusal != nil {
		return false, fmt.Errorf("no node can be restarted without watching the Leases in %s: %w", corev1.NamespaceNodeLease, l.refusal)
	}
	return l.informer.HasSynced(), nil
}
