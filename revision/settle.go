package revision

import "time"

const (
	// Quiet is how long inputs must rest before they become a revision, so that related edits share one.
	Quiet = 1500 * time.Millisecond
	// MaxSettle bounds that wait for inputs that never rest.
	MaxSettle = 15 * time.Second
)

// A settler times the changes to inputs that are not yet in a revision.
type settler struct {
	seen        string
	first, last time.Time
}

// remaining returns how much longer to wait, given what the inputs now are.
func (s *settler) remaining(inputs string, now time.Time) time.Duration {
	if s.first.IsZero() {
		s.first = now
	}
	if s.seen != inputs {
		s.seen, s.last = inputs, now
	}
	return max(min(s.last.Add(Quiet).Sub(now), s.first.Add(MaxSettle).Sub(now)), 0)
}

// postpone restarts the upper bound. Inputs that could not become a revision
// have not used it up, and their next edit gets its quiet time.
func (s *settler) postpone() { s.first = time.Time{} }
