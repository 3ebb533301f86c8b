package workload

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/keelson-project/keelson/status"
)

// cacheLag is how long a workload that was just written may be missing from the cache.
const cacheLag = 10 * time.Second

// A rollout is what must be remembered of a workload: its status does not say
// whether missing pods have yet to start, or were lost.
type rollout struct {
	uid        types.UID
	generation int64
	started    time.Time
	finished   bool
}

type availability int

const (
	serving availability = iota
	// unsure is no pod during a rollout that is still in time, or no reading.
	unsure
	down
)

type verdict struct {
	result       status.Result
	availability availability
	rollout      rollout
}

// judge decides on one workload. Resumed says that the operator has just
// started, and its predecessor published that nothing was rolling out.
func judge(w Workload, seen observation, was rollout, resumed bool, deadline time.Duration, now time.Time) verdict {
	if was.started.IsZero() {
		was.started = now
	}
	switch grace := was.started.Add(cacheLag).Sub(now); {
	case seen.unreadable != nil:
		return verdict{status.Fail(seen.unreadable), unsure, was}
	case seen.missing != nil && w.Generation > 0 && was.uid == "" && grace > 0:
		return verdict{status.WaitForCreation(w.Object).Merge(status.RequeueAfter(grace)), unsure, was}
	case seen.missing != nil:
		return verdict{status.Fail(seen.missing), down, was}
	}

	is := was
	if generation := max(seen.generation, w.Generation); was.uid != seen.uid || was.generation != generation {
		is = rollout{uid: seen.uid, generation: generation, started: now}
	}
	// The counts describe an older spec until the generation is observed.
	current := seen.observedGeneration >= is.generation
	updated := current && seen.updated == seen.desired && seen.total == seen.desired
	done := (current && seen.desired == 0) || (updated && seen.available >= seen.desired)
	is.finished = is.finished || done || (resumed && updated)

	v := verdict{rollout: is, availability: serving}
	lacking := down
	left := is.started.Add(deadline).Sub(now)
	switch {
	case done:
	case is.finished && seen.available >= seen.desired: // a surplus pod is on its way out
	case is.finished:
		v.result = status.Fail(status.Terminal(ReasonPodsUnavailable, fmt.Errorf("%s has %d of %d pods available", w, seen.available, seen.desired)))
	case (current && seen.stalled) || (!seen.ownDeadline && left <= 0):
		v.result = progress(w, seen, current).Merge(status.Fail(status.Terminal(ReasonDeadlineExceeded, fmt.Errorf("%s did not roll out in time", w))))
	default:
		v.result, lacking = progress(w, seen, current), unsure
		if !seen.ownDeadline {
			v.result = v.result.Merge(status.RequeueAfter(left))
		}
	}
	if !done && seen.available == 0 {
		v.availability = lacking
	}
	return v
}

func progress(w Workload, seen observation, current bool) status.Result {
	switch {
	case !current:
		return status.Progress("%s: waiting for its controller to see the change", w)
	case seen.updated < seen.desired:
		return status.Progress("%s: %d of %d pods are updated", w, seen.updated, seen.desired)
	case seen.total > seen.desired:
		return status.Progress("%s: waiting for old pods to stop", w)
	}
	return status.Progress("%s: %d of %d pods are available", w, seen.available, seen.desired)
}
