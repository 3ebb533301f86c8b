package installer

import (
	"context"
	"fmt"
	"sync"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	coordinationinformers "k8s.io/client-go/informers/coordination/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"

	"github.com/keelson-project/keelson/installer/plan"
	"github.com/keelson-project/keelson/internal/notify"
)

// Leases notes when each node's Lease is renewed, by the operator's clock. One
// serves any number of operands.
type Leases struct {
	informer cache.SharedIndexInformer
	handler  cache.ResourceEventHandlerRegistration
	clock    clock.PassiveClock

	mutex   sync.Mutex
	beats   map[string]plan.Heartbeat
	refusal error
	// revived tells when an overdue Lease is renewed.
	revived notify.Signal
}

// NewLeases returns Leases for the caller to Run.
func NewLeases(client kubernetes.Interface, clock clock.PassiveClock) *Leases {
	l := &Leases{
		informer: coordinationinformers.NewLeaseInformer(client, corev1.NamespaceNodeLease, 0, nil),
		clock:    clock, beats: map[string]plan.Heartbeat{},
	}
	// Neither call can fail before the informer has started.
	_ = l.informer.SetWatchErrorHandlerWithContext(func(ctx context.Context, r *cache.Reflector, err error) {
		if apierrors.IsForbidden(err) {
			l.change(func() bool { l.refusal = err; return true })
		}
		cache.DefaultWatchErrorHandler(ctx, r, err)
	})
	l.handler, _ = l.informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    l.observe,
		UpdateFunc: func(_, updated any) { l.observe(updated) },
		DeleteFunc: func(deleted any) {
			if name, err := cache.DeletionHandlingObjectToName(deleted); err == nil {
				l.change(func() bool { delete(l.beats, name.Name); return true })
			}
		},
	})
	return l
}

// Run watches until the context ends.
func (l *Leases) Run(ctx context.Context) { l.informer.RunWithContext(ctx) }

func (l *Leases) observe(object any) {
	lease, ok := object.(*coordinationv1.Lease)
	if !ok || lease.Spec.RenewTime == nil {
		return
	}
	l.change(func() bool {
		now, before := l.clock.Now(), l.beats[lease.Name]
		l.beats[lease.Name], l.refusal = before.Next(lease.Spec.RenewTime.Time, now), nil
		return now.Sub(before.Renewed) >= plan.LeaseOverdue
	})
}

// change applies an edit, and wakes the controllers if it says so.
func (l *Leases) change(edit func() (wake bool)) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if edit() {
		l.revived.Notify()
	}
}

func (l *Leases) heartbeat(node string) plan.Heartbeat {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.beats[node]
}

// filled reports whether the Leases are known, or the error that keeps them unknown.
func (l *Leases) filled() (bool, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.refusal != nil {
		return false, fmt.Errorf("no node can be restarted without watching the Leases in %s: %w", corev1.NamespaceNodeLease, l.refusal)
	}
	return l.handler.HasSynced(), nil
}
