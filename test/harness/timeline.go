package harness

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// A Sample is one answer from an operand. The zero value is no answer.
type Sample struct {
	Serving bool
	// Boot identifies the process.
	Boot     string
	Revision int32
}

// A Span lasts from a sample to the next one that differs.
type Span struct {
	Sample
	From, To time.Time
}

// A Timeline holds each node's spans in order.
type Timeline map[string][]Span

func extend(spans []Span, sample Sample, at time.Time) []Span {
	if len(spans) > 0 {
		last := &spans[len(spans)-1]
		last.To = at
		if last.Sample == sample {
			return spans
		}
	}
	return append(spans, Span{sample, at, at})
}

// Since cuts off all before a time.
func (t Timeline) Since(from time.Time) Timeline {
	cut := Timeline{}
	for node, spans := range t {
		for _, span := range spans {
			if span.From.Before(from) {
				if !span.To.After(from) {
					continue
				}
				span.From = from
			}
			cut[node] = append(cut[node], span)
		}
	}
	return cut
}

// Downtime is how long a node did not serve, in all.
func (t Timeline) Downtime(node string) (total time.Duration) {
	for _, span := range t[node] {
		if !span.Serving {
			total += span.To.Sub(span.From)
		}
	}
	return total
}

// Boots returns the revision of each process that answered on a node, the one
// that ran at the start included. One clean rollout from revision 1 gives [1 2].
func (t Timeline) Boots(node string) []int32 {
	var revisions []int32
	last := ""
	for _, span := range t[node] {
		if span.Boot != "" && span.Boot != last {
			revisions, last = append(revisions, span.Revision), span.Boot
		}
	}
	return revisions
}

// MostDown is the largest number of nodes that did not serve at one moment.
func (t Timeline) MostDown() (most int) {
	var outages []Span
	for _, spans := range t {
		for _, span := range spans {
			if !span.Serving {
				outages = append(outages, span)
			}
		}
	}
	for i, outage := range outages {
		down := 1
		for j, other := range outages {
			if i != j && !other.From.After(outage.From) && other.To.After(outage.From) {
				down++
			}
		}
		most = max(most, down)
	}
	return most
}

func (t Timeline) String() string {
	var text strings.Builder
	for _, node := range slices.Sorted(maps.Keys(t)) {
		for _, span := range t[node] {
			fmt.Fprintf(&text, "%s %s for %-8s serving=%-5t revision=%d boot=%.6s\n", node, span.From.Format("15:04:05.000"),
				span.To.Sub(span.From).Round(time.Millisecond), span.Serving, span.Revision, span.Boot)
		}
	}
	return text.String()
}
