package sim_test

import (
	"flag"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/keelson-project/keelson/test/sim"
)

var (
	first = flag.Uint64("seed", 0, "the first seed")
	runs  = flag.Uint64("runs", 5000, "how many seeds to run")
	most  = flag.Int("failures", 1, "how many failures to show")
)

func TestRolloutsAreSafeAndConverge(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(400))
	var tally sim.Tally
	failures := 0
	for seed := *first; seed < *first+*runs && failures < *most; seed++ {
		if err := sim.Run(seed, "", &tally); err != nil {
			failures++
			t.Error(err)
		}
	}
	t.Logf("%d runs from seed %d: %+v", *runs, *first, tally)
	if !t.Failed() && *runs >= 1000 && min(tally.Swaps, tally.Reverts, tally.Repairs, tally.StalePermits, tally.Pruned) == 0 {
		t.Errorf("the runs left something untried: %+v", tally)
	}
}

func TestRemovingASafeguardIsNoticed(t *testing.T) {
	for sabotage, symptom := range map[sim.Sabotage]string{
		sim.NoGate:  "were known not to serve",
		sim.NoFence: "were known not to serve",
		sim.NoKeep:  "was pruned while",
	} {
		t.Run(string(sabotage), func(t *testing.T) {
			for seed := range uint64(5000) {
				if err := sim.Run(seed, sabotage, &sim.Tally{}); err != nil && strings.Contains(err.Error(), symptom) {
					verdict, _, _ := strings.Cut(err.Error(), "\n")
					t.Log(verdict)
					return
				}
			}
			t.Errorf("no run failed without the %s", sabotage)
		})
	}
}
