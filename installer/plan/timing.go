package plan

import "time"

const (
	// defaultSoak is how long the first node on a revision stays ready before the second starts.
	defaultSoak = 10 * time.Second
	// LeaseOverdue is one and a half of a kubelet's renewal periods.
	LeaseOverdue = 15 * time.Second
	// maxFallbacks is how often one revision may fail and be reverted on a node.
	maxFallbacks = 3

	// returnDelay is the period in which a kubelet that was away corrects its mirror pod.
	returnDelay = 10 * time.Second
	// quorumPatience is how long a member that cannot be ready alone holds the target.
	quorumPatience = 3 * time.Second
	// stagingPatience is how long others wait for the member that should go first.
	stagingPatience = 30 * time.Second
	// checkDelay keeps a passing blip from costing a disk check.
	checkDelay = 3 * time.Second
	// firstRecheck and rarestRecheck bound the time between disk checks while something is amiss.
	firstRecheck, rarestRecheck = time.Minute, time.Hour
	// installerMargin is added to a revision's allowance before an installer counts as stalled.
	installerMargin = 5 * time.Minute
	// unrecordedBackoff spaces attempts whose failures have no place in the status.
	unrecordedBackoff = time.Minute

	// stageAhead is how many members are staged at a time.
	stageAhead = 3
)

// backoff doubles first for each failure after the first, up to limit.
func backoff(first, limit time.Duration, failures int) time.Duration {
	return min(first<<min(max(failures-1, 0), 16), limit)
}

// A timer compares times with now, and remembers the first moment at which an
// answer would change.
type timer struct {
	now, wake time.Time
}

func (t *timer) passed(since time.Time, wait time.Duration) bool {
	deadline := since.Add(wait)
	if !t.now.Before(deadline) {
		return true
	}
	if t.wake.IsZero() || deadline.Before(t.wake) {
		t.wake = deadline
	}
	return false
}
