package status

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/keelson-project/keelson/internal/notify"
)

// A Board holds the latest word of each Source. The zero Board is ready, and
// safe to use from any goroutine.
type Board struct {
	changed notify.Signal

	mu      sync.Mutex
	entries map[string]Entry
}

// A Snapshot is a copy of a Board, highest rank first.
type Snapshot []Entry

// A Reporter posts the Results of one Source.
type Reporter struct {
	board *Board
	name  string
}

// Declare adds a Source, or replaces the declaration of that name. Declare
// them all before the Publisher runs: it carries forward only what is declared.
func (b *Board) Declare(source Source) *Reporter {
	source.Degraded = cmp.Or(source.Degraded, source.Name+Degraded)
	source.DegradedAfter = cmp.Or(source.DegradedAfter, DefaultDegradedAfter)
	source.Conditions = slices.Clone(source.Conditions)

	b.mu.Lock()
	defer b.mu.Unlock()
	if b.entries == nil {
		b.entries = map[string]Entry{}
	}
	entry := b.entries[source.Name]
	entry.Source = source
	b.entries[source.Name] = entry
	b.changed.Notify()
	return &Reporter{board: b, name: source.Name}
}

// Report replaces the source's Result. It does no I/O, and wakes the Publisher
// only if something changed.
func (r *Reporter) Report(result Result) {
	b := r.board
	b.mu.Lock()
	defer b.mu.Unlock()
	before := b.entries[r.name]
	if after := before.after(result, time.Now()); !after.sameReport(before) {
		b.entries[r.name] = after
		b.changed.Notify()
	}
}

// Snapshot returns a copy of the Board.
func (b *Board) Snapshot() Snapshot {
	b.mu.Lock()
	snapshot := make(Snapshot, 0, len(b.entries))
	for _, entry := range b.entries {
		snapshot = append(snapshot, entry.clone())
	}
	b.mu.Unlock()

	slices.SortFunc(snapshot, func(a, b Entry) int {
		return cmp.Or(cmp.Compare(b.Source.Rank, a.Source.Rank), cmp.Compare(a.Source.Name, b.Source.Name))
	})
	return snapshot
}
