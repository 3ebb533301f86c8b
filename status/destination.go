package status

import (
	"context"
	"time"
)

// A Destination is somewhere that a Publisher keeps up to date. Its Plan, and
// the Write that follows, are never called concurrently.
type Destination interface {
	// Watch arranges for changed to be called whenever the destination may
	// need a write, until the context ends. It does not wait for the API.
	Watch(ctx context.Context, changed func()) error
	// Plan compares a Summary with the cached destination, and does no I/O.
	Plan(summary Summary) (Plan, error)
}

// A Resource is the Destination that holds the sources' own conditions, and so
// the Publisher's memory across restarts.
type Resource interface {
	Destination
	// Published reads the cached resource. It may be called concurrently.
	Published() (Published, error)
}

// A Plan is what would bring a Destination up to date. The zero Plan means that it is.
type Plan struct {
	// Write makes the change. After an error, a new Plan is made, with backoff.
	Write func(context.Context) error
	// Transitions are those that Write would publish. With any, it is not held back.
	Transitions []Transition
	// Urgent keeps a Write with no Transitions from being held back.
	Urgent bool
	// Recheck, if positive, asks for another Plan that long after Write.
	Recheck time.Duration
}
