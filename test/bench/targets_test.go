package bench

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"
)

// installerLimit holds for the largest revision too.
const installerLimit megabytes = 64

type comparison struct{ libraryGo, keelson, noSoak, floor result }

func (c comparison) verdicts() table {
	t := table{{"Measure", "Target", "Measured", "Verdict"}}
	ratio := func(measure, target, format string, over, under float64, met func(ratio float64) bool) {
		if over == 0 || under == 0 {
			t.add(measure, target, "", "not measured")
			return
		}
		t.add(measure, target, fmt.Sprintf(format, over/under), verdict(met(over/under)))
	}
	atLeast := func(measure, better string, times float64, figure func(result) float64, ours result) {
		ratio(measure, fmt.Sprintf("%g times %s", times, better), "%.2f times", figure(c.libraryGo), figure(ours),
			func(ratio float64) bool { return ratio >= times })
	}
	atLeast("Rollout time", "faster", 8, result.time, c.keelson)
	atLeast("Rollout time with no soak", "faster", 15, result.time, c.noSoak)
	ratio("The same, against the floor", "within 2.5 times", "%.2f times", c.noSoak.time(), c.floor.time(), func(r float64) bool { return r <= 2.5 })
	atLeast("Operand downtime", "shorter", 8, result.downtime, c.keelson)
	atLeast("Requests per rollout, watches aside", "fewer", 5, result.requests, c.keelson)
	t.add("Requests when idle", "none", c.keelson.idle.String(), verdict(c.keelson.idle.requests.total() == 0))
	ratio("Operator's peak memory", "no more", "%.2f times", c.keelson.operatorMB(), c.libraryGo.operatorMB(), func(r float64) bool { return r <= 1 })
	t.add(installerVerdict("Installer's peak memory", megabytes(math.Max(c.keelson.installerMB(), c.noSoak.installerMB())))...)
	return t
}

func installerVerdict(measure string, peak megabytes) []string {
	return []string{measure, "under " + installerLimit.String(), peak.String(), verdict(peak > 0 && peak < installerLimit)}
}

func TestVerdictsFollowTheFigures(t *testing.T) {
	c := comparison{libraryGo: taking("", 160), keelson: taking("", 20), noSoak: taking("", 11), floor: taking("", 5)}
	c.libraryGo.rollouts[0].requests = requests{{byOperator, "get", "pods"}: 400}
	c.keelson.rollouts[0].requests = requests{{byOperator, "get", "pods"}: 50, {byPods, "get", "pods"}: 30, {byPods, "watch", "pods"}: 6}
	c.keelson.idle = &idleness{requests{{byOperator, "get", "pods"}: 1}, time.Minute}
	c.libraryGo.operatorPeak, c.keelson.operatorPeak, c.noSoak.rollouts[0].installerPeak = 70, 50, 64
	var got []string
	for _, row := range c.verdicts()[1:] {
		got = append(got, row[3])
	}
	met, missed := verdict(true), verdict(false)
	if want := []string{met, missed, met, "not measured", met, missed, met, missed}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
