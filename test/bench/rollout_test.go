package bench

import (
	"flag"
	"os"
	"testing"
	"time"

	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/test/harness"
)

var (
	idle      = flag.Duration("idle", time.Minute, "how long to count the requests of an idle operator")
	chartFile = flag.String("chart", "", "where to draw the comparison with library-go, as SVG")
)

// BenchmarkRollout gives one operand to each operator in turn. Keelson without
// a soak goes first, so that the two at default settings both find enough old
// revisions to prune.
func BenchmarkRollout(b *testing.B) {
	once(b)
	env := harness.Start(b, harness.Options{Nodes: 3, Builds: builds(), Private: true})
	s, times := newSubject(b, env.Deploy(b, harness.Spec{})), rolloutsOr(5)
	var c comparison

	s.handTo(harness.Keelson, noSoak)
	s.prober = s.Probe()
	c.noSoak = s.measure("Keelson, no soak", times)

	s.handTo(harness.Keelson, nil)
	c.keelson = s.measure("Keelson", times)
	// The floor needs no operator, so it is measured while this one is idle.
	c.keelson.idle = s.idleDuring(func() { c.floor = startTwin(b, s.Operand).floor(times) })

	if *baseline {
		s.handTo(harness.LibraryGo, nil)
		c.libraryGo = s.measure("library-go", 1)
		c.libraryGo.idle = s.idleDuring(func() {})
	}

	results := measured(c.libraryGo, c.keelson, c.noSoak, c.floor)
	publish("3 nodes, 10 ConfigMaps, 5 Secrets, default client rate limits. "+machine(b, env.Cluster)+".", summary(results))
	if *detailed {
		publish("Requests per rollout / when idle.", breakdown(results))
	}
	publish("Targets.", c.verdicts())
	if *baseline && *chartFile != "" {
		must.Succeed(b, os.WriteFile(*chartFile, []byte(chart(results)), 0o644))
	}
}

func (s *subject) idleDuring(otherWork func()) *idleness {
	began := time.Now()
	counted := s.during(func() {
		otherWork()
		time.Sleep(*idle - time.Since(began))
	})
	return &idleness{counted, time.Since(began)}
}
