package plan

import "time"

// A Heartbeat dates the renewals of one node's Lease by the operator's clock.
type Heartbeat struct {
	// Renewed is when the node was last known to be alive, or zero.
	Renewed time.Time
	// Steady is since when the Lease has never been overdue.
	Steady time.Time
	// stamp is the node's own time on the last renewal, which arrived at seen.
	stamp, seen time.Time
}

// Next dates a renewal. Stamps that advance in step with the operator's clock
// are current, whatever they say. Otherwise a stamp is believed only if it is
// recent, for it may be an old one that a stalled watch has only now delivered.
func (h Heartbeat) Next(stamp, now time.Time) Heartbeat {
	const jitter = 2 * time.Second
	next := Heartbeat{stamp: stamp, seen: now}
	switch age := now.Sub(stamp); {
	case stamp.Equal(h.stamp):
		return h
	case !h.seen.IsZero() && (now.Sub(h.seen)-stamp.Sub(h.stamp)).Abs() < jitter:
		next.Renewed = now
	case age.Abs() < LeaseOverdue:
		next.Renewed = now.Add(-max(age, 0))
	}
	if next.Steady = next.Renewed; now.Sub(h.Renewed) < LeaseOverdue {
		next.Steady = h.Steady
	}
	return next
}
