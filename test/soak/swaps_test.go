package soak_test

import (
	"bytes"
	"context"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/installer/plan"
	"github.com/keelson-project/keelson/test/etcd"
	"github.com/keelson-project/keelson/test/harness"
)

// blindWindow is how long a node may have been dead without the operator being able to know.
const blindWindow = plan.LeaseOverdue + api.PermitLifetime

// A swap is a change to a manifest, as seen on the node's disk.
type swap struct {
	node string
	at   time.Time
}

func watchSwaps(ctx context.Context, c *etcd.Cluster) func() []swap {
	var mutex sync.Mutex
	var swaps []swap
	manifests := map[string][]byte{}
	go wait.UntilWithContext(ctx, func(context.Context) {
		mutex.Lock()
		defer mutex.Unlock()
		for _, node := range c.Env.Nodes {
			manifest, _ := os.ReadFile(c.ManifestPath(node)) // a missing one is a change too
			if old, known := manifests[node.Name]; known && !bytes.Equal(old, manifest) {
				swaps = append(swaps, swap{node.Name, time.Now()})
			}
			manifests[node.Name] = manifest
		}
	}, 20*time.Millisecond)
	return func() []swap {
		mutex.Lock()
		defer mutex.Unlock()
		return slices.Clone(swaps)
	}
}

// outage returns when the outage began that a member was in at a time.
func outage(spans []harness.Span, at time.Time) (since time.Time, down bool) {
	i := slices.IndexFunc(spans, func(s harness.Span) bool { return !s.Serving && !s.From.After(at) && s.To.After(at) })
	if i < 0 {
		return time.Time{}, false
	}
	return spans[i].From, true
}

// judge fails for each swap of a running member while a peer was down for long
// enough to know, or was down because it had been swapped itself.
func judge(b *testing.B, swaps []swap, timeline harness.Timeline) {
	b.Helper()
	const sampling = 500 * time.Millisecond
	blind, known, longest := 0, 0, time.Duration(0)
	for i, s := range swaps {
		if _, down := outage(timeline[s.node], s.at.Add(-sampling)); down {
			continue
		}
		for peer, spans := range timeline {
			since, down := outage(spans, s.at)
			if peer == s.node || !down {
				continue
			}
			ourDoing := slices.ContainsFunc(swaps[:i], func(earlier swap) bool { return earlier.node == peer && since.Sub(earlier.at).Abs() < sampling })
			if age := s.at.Sub(since); ourDoing || age > blindWindow {
				known++
				b.Errorf("%s was swapped at %s, when %s had been down for %s", s.node, s.at.Format(time.TimeOnly), peer, age)
			} else {
				blind, longest = blind+1, max(longest, age)
			}
		}
	}
	b.Logf("swaps: %d; with a peer known down: %d; with a peer too newly down to know: %d, by at most %s", len(swaps), known, blind, longest.Round(100*time.Millisecond))
}
