package harness

import (
	"slices"
	"testing"
	"time"
)

// draw reads one sample a second: a digit serves that revision, and "." is no answer.
func draw(nodes map[string]string) Timeline {
	timeline := Timeline{}
	for node, samples := range nodes {
		for second, mark := range samples {
			var sample Sample
			if mark != '.' {
				sample = Sample{Serving: true, Boot: string(mark), Revision: mark - '0'}
			}
			timeline[node] = extend(timeline[node], sample, time.Unix(int64(second), 0))
		}
	}
	return timeline
}

func TestMostDownCountsOnlyOverlap(t *testing.T) {
	for want, nodes := range []map[string]string{
		{"a": "111111", "b": "111111"},
		{"a": "1..222", "b": "111..2"},
		{"a": "1..222", "b": "11.222", "c": "1111.2"},
		{"a": "1....2", "b": "1.....", "c": "1111.2"},
	} {
		if got := draw(nodes).MostDown(); got != want {
			t.Errorf("%v: %d down, want %d", nodes, got, want)
		}
	}
}

func TestDowntimeAndBoots(t *testing.T) {
	timeline := draw(map[string]string{"a": "..1.1...22"})
	if down, boots := timeline.Downtime("a"), timeline.Boots("a"); down != 6*time.Second || !slices.Equal(boots, []int32{1, 2}) {
		t.Errorf("down for %s, boots %v", down, boots)
	}
	timeline = timeline.Since(time.Unix(6, 0))
	if down, boots := timeline.Downtime("a"), timeline.Boots("a"); down != 2*time.Second || !slices.Equal(boots, []int32{2}) {
		t.Errorf("from the sixth second: down for %s, boots %v", down, boots)
	}
}
