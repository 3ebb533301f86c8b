package confirm

import (
	"fmt"
	"time"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/node/internal/store"
)

// A Fact is a yes or no that the evidence may not give.
type Fact int

// The values of a Fact.
const (
	Unknown Fact = iota
	No
	Yes
)

func fact(holds bool) Fact {
	if holds {
		return Yes
	}
	return No
}

// An observation is one look at the pod on trial, never at the one it replaces.
type observation struct {
	started, ready Fact
	// awaitsMirror says that the API answers, and does not show the readiness that the node sees.
	awaitsMirror bool
	failedStarts int
	// rejection is the kubelet's word on a pod that it will not run.
	rejection string
	// idle says that the node shows no container of the operand running.
	idle bool
}

// startMargin covers the kubelet's poll of the directory and its wait for the name to be free.
const startMargin = 45 * time.Second

type limits struct {
	// grace is the old pod's; ready runs from the new pod's start.
	grace, ready, soak time.Duration
	// mirror is how much longer than the soak the node's own evidence must hold
	// when the API answers and does not agree.
	mirror time.Duration
}

// A verdict that is zero says to keep looking.
type verdict struct {
	confirmed bool
	failure   *store.Problem
	// revertible says that the evidence is good enough to stop the pod on.
	revertible bool
}

// A streak is how long something has held without a break.
type streak struct {
	holds bool
	since time.Duration
}

func (s streak) next(holds bool, now time.Duration) streak {
	if holds && s.holds {
		return s
	}
	return streak{holds: holds, since: now}
}

func (s streak) lasted(d, now time.Duration) bool { return s.holds && now-s.since >= d }

// progress is what earlier observations leave. Its times run from the first.
type progress struct {
	started, ready, witnessed streak
	wasReady                  bool
	failedStarts              int
}

func (p progress) next(o observation, l limits, now time.Duration) progress {
	if o.failedStarts > p.failedStarts {
		// It crashed and came back between two looks.
		p.failedStarts, p.ready, p.witnessed = o.failedStarts, streak{}, streak{}
	}
	// Where starts cannot be seen, the old pod has gone at the end of its grace.
	started := p.started.holds || o.started == Yes || o.ready == Yes || o.started == Unknown && now >= l.grace
	p.started = p.started.next(started, now)
	p.ready = p.ready.next(o.ready == Yes, now)
	p.witnessed = p.witnessed.next(o.ready == Yes && !o.awaitsMirror, now)
	p.wasReady = p.wasReady || o.ready == Yes
	return p
}

// decide gives the verdict on the observation that p last took in.
func (p progress) decide(o observation, l limits, now time.Duration) verdict {
	failed := func(revertible bool, reason, message string) verdict {
		return verdict{failure: &store.Problem{Reason: reason, Message: message}, revertible: revertible}
	}
	deadline := l.ready
	if p.wasReady {
		deadline += l.soak
	}
	switch {
	case o.ready == Yes:
		return verdict{confirmed: p.witnessed.lasted(l.soak, now) || p.ready.lasted(l.soak+l.mirror, now)}
	case o.rejection != "":
		return failed(true, api.ReasonPodRejected, "the kubelet will not run the pod")
	case o.ready == No && o.failedStarts >= api.FailedStartLimit:
		return failed(true, api.ReasonCrashLooping, fmt.Sprintf("the pod failed to start %d times", api.FailedStartLimit))
	case !p.started.holds && now >= l.grace+startMargin:
		return failed(o.idle, api.ReasonPodNeverStarted, fmt.Sprintf("no new pod started within %s", l.grace+startMargin))
	case o.ready == No && p.started.lasted(deadline, now):
		return failed(true, api.ReasonNotReady, fmt.Sprintf("the pod was not ready within %s", l.ready))
	case p.started.lasted(2*deadline, now):
		return failed(false, api.ReasonReadinessUnknown, "nothing shows whether the pod is ready")
	}
	return verdict{}
}
