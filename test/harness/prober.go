package harness

import (
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/keelson-project/keelson/test/cluster"
)

const probeInterval = 20 * time.Millisecond

// A Prober samples the operand on every node, by default about every 20 ms, until the test ends.
type Prober struct {
	mu    sync.Mutex
	spans Timeline
}

// Probe starts a Prober of the test operand. It returns once each node has a sample.
func (o *Operand) Probe() *Prober {
	return o.ProbeWith(func(_ context.Context, node *cluster.Node) Sample {
		status, _ := o.Ask(node) // no answer is the zero Sample
		return Sample{Serving: status.Ready, Boot: status.Boot, Revision: status.Revision}
	})
}

// ProbeWith is Probe for any operand. The function must bound its own time.
func (o *Operand) ProbeWith(sample func(context.Context, *cluster.Node) Sample) *Prober {
	return Watch(o.t, o.Env.Nodes, probeInterval, sample)
}

// Watch is ProbeWith for a test that has no Operand.
func Watch(t testing.TB, nodes []*cluster.Node, interval time.Duration, sample func(context.Context, *cluster.Node) Sample) *Prober {
	ctx, p := t.Context(), &Prober{spans: Timeline{}}
	var first, all sync.WaitGroup
	for _, node := range nodes {
		first.Add(1)
		all.Go(func() {
			p.record(node.Name, sample(ctx, node))
			first.Done()
			for tick := time.Tick(interval); ; <-tick {
				next := sample(ctx, node)
				if ctx.Err() != nil {
					return
				}
				p.record(node.Name, next)
			}
		})
	}
	first.Wait()
	t.Cleanup(func() {
		all.Wait()
		if t.Failed() {
			t.Logf("what the prober saw:\n%s", p.Timeline())
		}
	})
	return p
}

func (p *Prober) record(node string, sample Sample) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.spans[node] = extend(p.spans[node], sample, time.Now())
}

// Timeline returns all that the prober has seen so far.
func (p *Prober) Timeline() Timeline {
	p.mu.Lock()
	defer p.mu.Unlock()
	timeline := Timeline{}
	for node, spans := range p.spans {
		timeline[node] = slices.Clone(spans)
	}
	return timeline
}
