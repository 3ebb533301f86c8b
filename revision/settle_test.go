package revision

import (
	"fmt"
	"testing"
	"time"
)

func TestInputsThatNeverRestStillBecomeARevision(t *testing.T) {
	var s settler
	start := time.Now()
	for elapsed := time.Duration(0); elapsed <= MaxSettle; elapsed += time.Second {
		want := min(Quiet, MaxSettle-elapsed)
		if got := s.remaining(fmt.Sprint(elapsed), start.Add(elapsed)); got != want {
			t.Errorf("after %s of edits the wait is %s, want %s", elapsed, got, want)
		}
	}
}

func TestAnEditAfterALongRefusalGetsItsQuietTime(t *testing.T) {
	var s settler
	start := time.Now()
	s.remaining("invalid", start)
	s.postpone()
	if got := s.remaining("valid", start.Add(time.Hour)); got != Quiet {
		t.Errorf("the wait is %s", got)
	}
}
