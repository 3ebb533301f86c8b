package bench

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"
)

type party string

const (
	byOperator   party = "operator"
	byInstallers party = "installers"
)

type request struct {
	by             party
	verb, resource string
}

type requests map[request]int

func count(events []auditv1.Event, parties map[string]party) requests {
	counts := requests{}
	for _, event := range events {
		resource, _, _ := strings.Cut(event.RequestURI, "?")
		if ref := event.ObjectRef; ref != nil {
			resource = path.Join(ref.Resource, ref.Subresource)
		}
		if by, ours := parties[event.User.Username]; ours {
			counts[request{by, event.Verb, resource}]++
		}
	}
	return counts
}

func (r requests) total(by party) (total float64) {
	for request, n := range r {
		if request.by == by {
			total += float64(n)
		}
	}
	return total
}

type rollout struct {
	took, downtime time.Duration
	mostDown       int
	requests       requests
}

func (r rollout) seconds() float64 { return r.took.Seconds() }

type result struct {
	name     string
	rollouts []rollout
	idle     requests
	peakMiB  float64
}

func sorted(rollouts []rollout, figure func(rollout) float64) []float64 {
	var figures []float64
	for _, r := range rollouts {
		figures = append(figures, figure(r))
	}
	slices.Sort(figures)
	return figures
}

func median(rollouts []rollout, figure func(rollout) float64) float64 {
	figures := sorted(rollouts, figure)
	return (figures[(len(figures)-1)/2] + figures[len(figures)/2]) / 2
}

// A row has a cell for each result.
type row struct {
	title string
	cell  func(result) string
}

func medianRow(title, format string, figure func(rollout) float64) row {
	return row{title, func(r result) string { return fmt.Sprintf(format, median(r.rollouts, figure)) }}
}

func table(results []result, rows []row) string {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	for _, row := range append([]row{{"", func(r result) string { return r.name }}}, rows...) {
		cells := []string{row.title}
		for _, r := range results {
			cells = append(cells, row.cell(r))
		}
		_, _ = fmt.Fprintln(columns, strings.Join(cells, "\t"))
	}
	_ = columns.Flush() // a strings.Builder cannot fail
	return text.String()
}

// summary compares each result's speed with the last one's.
func summary(results []result, idle time.Duration) string {
	last := results[len(results)-1]
	return table(results, []row{
		{"rollouts measured", func(r result) string { return fmt.Sprint(len(r.rollouts)) }},
		medianRow("rollout time", "%.1f s", rollout.seconds),
		{"  fastest to slowest", func(r result) string {
			times := sorted(r.rollouts, rollout.seconds)
			return fmt.Sprintf("%.1f to %.1f s", times[0], times[len(times)-1])
		}},
		{"  speed against " + last.name, func(r result) string {
			return fmt.Sprintf("%.1fx", median(last.rollouts, rollout.seconds)/median(r.rollouts, rollout.seconds))
		}},
		medianRow("operand downtime, worst node", "%.2f s", func(r rollout) float64 { return r.downtime.Seconds() }),
		{"most operands down at once", func(r result) string {
			return fmt.Sprint(slices.Max(sorted(r.rollouts, func(r rollout) float64 { return float64(r.mostDown) })))
		}},
		medianRow("requests per rollout, operator", "%.0f", func(r rollout) float64 { return r.requests.total(byOperator) }),
		medianRow("requests per rollout, installers", "%.0f", func(r rollout) float64 { return r.requests.total(byInstallers) }),
		{"requests in " + idle.String() + " idle", func(r result) string { return fmt.Sprint(r.idle.total(byOperator) + r.idle.total(byInstallers)) }},
		{"operator's peak memory", func(r result) string { return fmt.Sprintf("%.0f MiB", r.peakMiB) }},
	})
}

func breakdown(results []result) string {
	seen := requests{}
	for _, r := range results {
		maps.Copy(seen, r.idle)
		for _, rollout := range r.rollouts {
			maps.Copy(seen, rollout.requests)
		}
	}
	var rows []row
	for _, kind := range slices.SortedFunc(maps.Keys(seen), func(a, b request) int {
		return cmp.Or(cmp.Compare(b.by, a.by), cmp.Compare(a.resource, b.resource), cmp.Compare(a.verb, b.verb))
	}) {
		rows = append(rows, row{fmt.Sprintf("%s: %s %s", kind.by, kind.verb, kind.resource), func(r result) string {
			return fmt.Sprintf("%g / %d", median(r.rollouts, func(r rollout) float64 { return float64(r.requests[kind]) }), r.idle[kind])
		}})
	}
	return "Requests per rollout / when idle\n" + table(results, rows)
}

func TestSummaryComparesMedians(t *testing.T) {
	taking := func(name string, seconds ...int) result {
		r := result{name: name}
		for _, s := range seconds {
			r.rollouts = append(r.rollouts, rollout{took: time.Duration(s) * time.Second})
		}
		return r
	}
	got := strings.Join(strings.Fields(summary([]result{taking("odd", 90, 10, 20), taking("even", 30, 50), taking("base", 160)}, time.Minute)), " ")
	for _, want := range []string{"rollout time 20.0 s 40.0 s 160.0 s", "10.0 to 90.0 s", "against base 8.0x 4.0x 1.0x"} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in: %s", want, got)
		}
	}
}
