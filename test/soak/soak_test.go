package soak_test

import (
	"context"
	"flag"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/test/cluster"
	"github.com/keelson-project/keelson/test/etcd"
	"github.com/keelson-project/keelson/test/harness"
	"github.com/keelson-project/keelson/test/operand"
)

var (
	duration = flag.Duration("duration", 30*time.Minute, "how long to soak")
	seed     = flag.Uint64("seed", 1, "what the faults are drawn from")
)

// A fault comes at random intervals of up to twice every, and lasts up to longest.
type fault struct {
	name           string
	every, longest time.Duration
	begin          func() (end func())

	next  time.Time
	end   func()
	count int
}

func (f *fault) advance(b *testing.B, random *rand.Rand) {
	b.Helper()
	if time.Now().Before(f.next) {
		return
	}
	span := 2 * f.every
	if f.end != nil {
		f.end()
		f.end = nil
	} else if !f.next.IsZero() {
		f.end, span = f.begin(), f.longest
		f.count++
	}
	f.next = time.Now().Add(time.Duration(random.Int64N(int64(span))))
}

func BenchmarkSoak(b *testing.B) {
	env := harness.Start(b, harness.Options{Images: []cluster.Image{etcd.Image()}, Private: true})
	c, random := etcd.Deploy(b, env), rand.New(rand.NewPCG(*seed, 0))
	c.Timeout = 5 * time.Minute
	operator := c.Run(harness.Keelson)
	c.AwaitRevision(1)
	writer, swaps := c.Write(), watchSwaps(b.Context(), c)
	prober := c.ProbeWith(func(_ context.Context, node *cluster.Node) harness.Sample {
		return harness.Sample{Serving: c.Listens(node)}
	})

	apiUp := true
	faults := []*fault{
		{name: "operator kills", every: 25 * time.Second, longest: 3 * time.Second, begin: func() func() {
			operator.Kill()
			return func() { operator = c.Run(harness.Keelson) }
		}},
		{name: "API outages", every: 2 * time.Minute, longest: 25 * time.Second, begin: func() func() {
			env.StopAPI()
			apiUp = false
			return func() { must.Succeed(b, env.StartAPI(b.Context())); apiUp = true }
		}},
		{name: "power cuts", every: 70 * time.Second, longest: 50 * time.Second, begin: func() func() {
			node := env.Nodes[random.IntN(len(env.Nodes))]
			must.Succeed(b, node.PowerOff(b.Context()))
			return func() { must.Succeed(b, node.PowerOn(b.Context())) }
		}},
	}
	revision, progressed := int32(1), time.Now()
	for end := time.Now().Add(*duration); time.Now().Before(end); time.Sleep(100 * time.Millisecond) {
		for _, f := range faults {
			f.advance(b, random)
		}
		if apiUp && c.Status().At(revision, "n1", "n2", "n3") {
			revision, progressed = revision+1, time.Now()
			c.SetConfig(operand.Config{Value: strconv.Itoa(int(revision))})
		}
		if time.Since(progressed) > c.Timeout {
			b.Errorf("revision %d has not rolled out in %s", revision, c.Timeout)
			break
		}
	}
	for _, f := range faults {
		if f.end != nil {
			f.end()
		}
		b.Logf("%s: %d", f.name, f.count)
	}
	c.AwaitRevision(revision)
	writer.Verify()
	b.Logf("rollouts: %d; acknowledged writes: %d, at most %s apart", revision-1, writer.Acknowledged(), writer.LongestGap().Round(100*time.Millisecond))
	judge(b, swaps(), prober.Timeline())
}
