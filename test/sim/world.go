package sim

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/keelson-project/keelson/installer/plan"
)

// Sabotage removes one safeguard, to show that the checks would notice.
type Sabotage string

// The safeguards that can be removed.
const (
	NoGate  Sabotage = "gate"
	NoFence Sabotage = "fence"
	NoKeep  Sabotage = "keep rule"
)

// An instant is the true time since the start of a run.
type instant = time.Duration

const never = instant(1 << 62)

var epoch = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

type world struct {
	random   *rand.Rand
	sabotage Sabotage
	policy   plan.Policy
	// quorate operands are ready only while a majority runs, as etcd is.
	quorate bool
	limit   int32

	now, next instant
	// calm is when the faults stop.
	calm      instant
	nextFault instant

	api       apiServer
	nodes     []*node
	operators []*operator
	checks    checks
	tally     *Tally

	tracing bool
	trace   strings.Builder
	failure error
}

// Tally counts what runs went through, so that a model which stopped exercising something shows.
type Tally struct {
	Steps, Faults, Swaps, Reverts, Repairs, StalePermits, Pruned int
}

// Run simulates one seed. Its error says what went wrong, with a trace of the run.
func Run(seed uint64, sabotage Sabotage, tally *Tally) error {
	if newWorld(seed, sabotage, tally).run() == nil {
		return nil
	}
	w := newWorld(seed, sabotage, &Tally{})
	w.tracing = true
	err := w.run()
	return fmt.Errorf("seed %d: %w\n%s", seed, err, &w.trace)
}

func newWorld(seed uint64, sabotage Sabotage, tally *Tally) *world {
	w := &world{random: rand.New(rand.NewPCG(seed, 0)), sabotage: sabotage, tally: tally}
	w.quorate, w.policy.Repair, w.limit = w.chance(3), w.chance(2), 1+w.random.Int32N(3)
	if w.chance(4) {
		minReady := time.Duration(w.random.IntN(3)) * 15 * time.Second
		w.policy.MinReady = &minReady
	}
	if sabotage == NoGate {
		w.policy.MinAvailable = new(int)
	}
	w.calm = w.within(3 * time.Minute)
	w.api.revisions = map[int32]*revision{}
	for range 1 + w.random.IntN(7) {
		w.addNode()
	}
	w.operators = []*operator{w.newOperator()}
	return w
}

func (w *world) run() error {
	w.log("%d nodes, quorate %t, repair %t, min ready %v, limit %d", len(w.nodes), w.quorate, w.policy.Repair, w.policy.MinReady, w.limit)
	w.edit(good)
	w.nextFault = w.within(40 * time.Second)
	for w.failure == nil && !w.finished() {
		w.next = never
		w.injectFaults()
		for _, n := range w.nodes {
			w.stepKubelet(n)
			w.stepInstallers(n)
		}
		for _, o := range w.operators {
			w.stepOperator(o)
		}
		w.checkDisks()
		w.now = w.next
		w.tally.Steps++
	}
	return w.failure
}

// due reports whether a moment has come, and has the world stop at it if not.
func (w *world) due(at instant) bool {
	if w.now >= at {
		return true
	}
	w.next = min(w.next, at)
	return false
}

// stir has everything look again shortly, since something has changed.
func (w *world) stir() { w.due(w.now + 100*time.Millisecond) }

func (w *world) chance(oneIn int) bool { return w.random.IntN(oneIn) == 0 }

// mishap is a chance that ends with the faults.
func (w *world) mishap(oneIn int) bool { return w.now < w.calm && w.chance(oneIn) }

func (w *world) within(limit time.Duration) instant {
	return w.now + time.Duration(w.random.Int64N(int64(limit/time.Millisecond)))*time.Millisecond
}

func (w *world) log(format string, args ...any) {
	if w.tracing {
		fmt.Fprintf(&w.trace, "%9.1fs  %s\n", w.now.Seconds(), fmt.Sprintf(format, args...))
	}
}

func (w *world) fail(format string, args ...any) {
	if w.failure == nil {
		w.failure = fmt.Errorf(format, args...)
		w.log("VIOLATION: %v", w.failure)
	}
}
