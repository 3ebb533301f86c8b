package bench

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

type rollout struct {
	took, downtime, stall time.Duration
	mostDown              int
	requests              requests
	installerPeak         megabytes
}

type idleness struct {
	requests requests
	lasted   time.Duration
}

// A result is one way to roll an operand. What was not measured is zero.
type result struct {
	name         string
	rollouts     []rollout
	idle         *idleness
	operatorPeak megabytes
}

func measured(results ...result) []result {
	return slices.DeleteFunc(results, func(r result) bool { return len(r.rollouts) == 0 })
}

// each returns a figure for each rollout, or a single zero if there was none.
func (r result) each(figure func(rollout) float64) []float64 {
	figures := make([]float64, max(len(r.rollouts), 1))
	for i, rollout := range r.rollouts {
		figures[i] = figure(rollout)
	}
	return figures
}

func (r result) times() []float64 { return r.each(func(r rollout) float64 { return r.took.Seconds() }) }

func (r result) time() float64 { return median(r.times()) }

func (r result) downtime() float64 {
	return median(r.each(func(r rollout) float64 { return r.downtime.Seconds() }))
}

func (r result) stall() float64 {
	return slices.Max(r.each(func(r rollout) float64 { return r.stall.Seconds() }))
}

func (r result) requested(count func(requests) float64) float64 {
	return median(r.each(func(r rollout) float64 { return count(r.requests) }))
}

func (r result) requests() float64 { return r.requested(requests.total) }

func (r result) operatorMB() float64 { return float64(r.operatorPeak) }

func (r result) installerMB() float64 {
	return slices.Max(r.each(func(r rollout) float64 { return float64(r.installerPeak) }))
}

// summary has a column for each result, and leaves out a row with nothing in it.
func summary(results []result) table {
	var t table
	row := func(title string, cell func(result) string) {
		cells := []string{title}
		for _, r := range results {
			cells = append(cells, cell(r))
		}
		if strings.Join(cells[1:], "") != "" {
			t.add(cells...)
		}
	}
	figure := func(title, format string, of func(result) float64) {
		row(title, func(r result) string { return when(of(r) != 0, fmt.Sprintf(format, of(r))) })
	}
	requested := func(title string, count func(requests) float64) {
		figure(title, "%.0f", func(r result) float64 { return r.requested(count) })
	}
	row("", func(r result) string { return r.name })
	figure("Rollout time", "%.1f s", result.time)
	row("Fastest to slowest", func(r result) string {
		return when(len(r.rollouts) > 1, fmt.Sprintf("%.1f to %.1f s, of %d", slices.Min(r.times()), slices.Max(r.times()), len(r.rollouts)))
	})
	figure("Operand downtime, worst node", "%.2f s", result.downtime)
	figure("Most operands down at once", "%.0f", func(r result) float64 {
		return slices.Max(r.each(func(r rollout) float64 { return float64(r.mostDown) }))
	})
	figure("Longest write stall", "%.2f s", result.stall)
	requested("Requests per rollout, operator", func(r requests) float64 { return r.by(byOperator) })
	requested("Requests per rollout, its pods", func(r requests) float64 { return r.by(byPods) })
	requested("Watches opened per rollout", requests.watches)
	row("Requests when idle", func(r result) string { return r.idle.String() })
	figure("Operator's peak memory", "%.0f MB", result.operatorMB)
	figure("Installer's peak memory", "%.0f MB", result.installerMB)
	return t
}

func when(holds bool, text string) string {
	if holds {
		return text
	}
	return ""
}

func (i *idleness) String() string {
	if i == nil {
		return ""
	}
	return fmt.Sprintf("%.0f in %.0f s", i.requests.total(), i.lasted.Seconds())
}

func (i *idleness) counts() requests {
	if i == nil {
		return nil
	}
	return i.requests
}

func breakdown(results []result) table {
	t, all := table{{""}}, []requests{}
	for _, r := range results {
		t[0], all = append(t[0], r.name), append(all, r.idle.counts())
		for _, rollout := range r.rollouts {
			all = append(all, rollout.requests)
		}
	}
	for _, kind := range kinds(all...) {
		cells := []string{kind.String()}
		for _, r := range results {
			cells = append(cells, fmt.Sprintf("%g / %d", r.requested(func(r requests) float64 { return float64(r[kind]) }), r.idle.counts()[kind]))
		}
		t.add(cells...)
	}
	return t
}

func taking(name string, seconds ...int) result {
	r := result{name: name}
	for _, s := range seconds {
		r.rollouts = append(r.rollouts, rollout{took: time.Duration(s) * time.Second})
	}
	return r
}

func TestSummaryShowsMediansAndOnlyWhatWasMeasured(t *testing.T) {
	got := summary(measured(taking("odd", 90, 10, 20), taking("absent"), taking("even", 30, 50), taking("one", 160))).String()
	const want = `|  | odd | even | one |
|---|---|---|---|
| Rollout time | 20.0 s | 40.0 s | 160.0 s |
| Fastest to slowest | 10.0 to 90.0 s, of 3 | 30.0 to 50.0 s, of 2 |  |
`
	if got != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
}
