package nodereport

import (
	"context"
	"slices"
	"sync"

	"github.com/keelson-project/keelson/internal/notify"
	"github.com/keelson-project/keelson/status"
)

// A Board holds the latest Report and the overrides on it. The zero Board is
// ready, and safe to use from any goroutine. No method does I/O.
type Board struct {
	// Reporter, if set before first use, is given Report.Err at each change,
	// which puts the nodes' problems in that source's Degraded condition.
	Reporter *status.Reporter

	changed notify.Signal

	mu        sync.Mutex
	known     bool
	nodes     []Node
	rollout   Rollout
	overrides map[string]string
}

// Set replaces the Report, but for its Rollout's Inputs. A node that has left it loses its override.
func (b *Board) Set(report Report) {
	b.mu.Lock()
	defer b.mu.Unlock()
	staying := make(map[string]bool, len(report.Nodes))
	for _, node := range report.Nodes {
		staying[node.Name] = true
	}
	for _, old := range b.nodes {
		if !staying[old.Name] {
			delete(b.overrides, old.Name)
		}
	}
	b.store(report.Nodes)
	b.storeRollout(Rollout{Inputs: b.rollout.Inputs, Progress: report.Rollout.Progress})
}

// SetInputs replaces the Rollout's Inputs.
func (b *Board) SetInputs(inputs Inputs) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.storeRollout(Rollout{Inputs: inputs, Progress: b.rollout.Progress})
}

func (b *Board) storeRollout(rollout Rollout) {
	if rollout != b.rollout {
		b.rollout = rollout
		b.changed.Notify()
	}
}

// Override hides a node's Failure behind a text, until it is called with an empty one.
func (b *Board) Override(node, text string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.overrides[node] == text {
		return
	}
	if b.overrides == nil {
		b.overrides = map[string]string{}
	}
	b.overrides[node] = text
	if b.known {
		b.store(b.nodes)
	}
}

func (b *Board) store(nodes []Node) {
	nodes = slices.Clone(nodes)
	for i := range nodes {
		nodes[i].Override = b.overrides[nodes[i].Name]
	}
	if b.known && slices.Equal(nodes, b.nodes) {
		return
	}
	b.known, b.nodes = true, nodes
	if b.Reporter != nil {
		b.Reporter.Report(status.Fail(Report{Nodes: nodes}.Err()))
	}
	b.changed.Notify()
}

// Report returns a copy of the Report with its overrides. Known is false until the first Set.
func (b *Board) Report() (report Report, known bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return Report{Nodes: append([]Node{}, b.nodes...), Rollout: b.rollout}, b.known
}

// Watch has changed called at each change, until the context ends. It must
// neither block nor use the Board.
func (b *Board) Watch(ctx context.Context, changed func()) { b.changed.Subscribe(ctx, changed) }
