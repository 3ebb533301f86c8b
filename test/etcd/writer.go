package etcd

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/keelson-project/keelson/test/cluster"
)

const writeInterval = 25 * time.Millisecond

// A Writer writes new keys through each member in turn until the test ends, and
// remembers those that etcd acknowledged.
type Writer struct {
	cluster *Cluster

	mu           sync.Mutex
	acknowledged map[string]string
	last         time.Time
	longestGap   time.Duration
}

// Write starts a Writer.
func (c *Cluster) Write() *Writer {
	w := &Writer{cluster: c, acknowledged: map[string]string{}, last: time.Now()}
	var running sync.WaitGroup
	running.Go(func() { w.run(c.t.Context()) })
	c.t.Cleanup(running.Wait)
	return w
}

func (w *Writer) run(ctx context.Context) {
	nodes, name := w.cluster.Env.Nodes, rand.Text()
	for i := 0; ctx.Err() == nil; i++ {
		key, value := fmt.Sprintf("%s/%08d", name, i), rand.Text()
		if w.cluster.client.put(ctx, nodes[i%len(nodes)], key, value) == nil {
			w.mu.Lock()
			w.acknowledged[key] = value
			w.longestGap, w.last = max(w.longestGap, time.Since(w.last)), time.Now()
			w.mu.Unlock()
		}
		time.Sleep(writeInterval)
	}
}

// Pretend counts a key as acknowledged without writing it, to show that Lost can find a loss.
func (w *Writer) Pretend(key string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.acknowledged[key] = rand.Text()
}

// Acknowledged is the number of writes that etcd has acknowledged so far.
func (w *Writer) Acknowledged() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.acknowledged)
}

// LongestGap is the longest time without an acknowledged write, up to now.
func (w *Writer) LongestGap() time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	return max(w.longestGap, time.Since(w.last))
}

// TakeLongestGap returns LongestGap, and starts to measure it afresh.
func (w *Writer) TakeLongestGap() time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	longest := max(w.longestGap, time.Since(w.last))
	w.longestGap, w.last = 0, time.Now()
	return longest
}

// Lost returns the acknowledged keys that a member lacks or holds with another
// value. It waits for that member to have a quorum.
func (w *Writer) Lost(node *cluster.Node) []string {
	c := w.cluster
	c.t.Helper()
	w.mu.Lock()
	lost := maps.Clone(w.acknowledged)
	w.mu.Unlock()
	c.Eventually(node.Name+" answers a read", func() bool {
		stored, err := c.client.list(c.t.Context(), node)
		maps.DeleteFunc(lost, func(key, value string) bool { return stored[key] == value })
		return err == nil
	})
	return slices.Sorted(maps.Keys(lost))
}

// Verify fails the test unless there were writes, and the members on these nodes
// hold them all. With none named it means all.
func (w *Writer) Verify(nodes ...*cluster.Node) {
	t := w.cluster.t
	t.Helper()
	if w.Acknowledged() == 0 {
		t.Error("etcd has acknowledged no write")
	}
	for _, node := range w.cluster.orAll(nodes) {
		if lost := w.Lost(node); len(lost) > 0 {
			t.Errorf("%s lacks %d acknowledged writes, the first being %s", node.Name, len(lost), lost[0])
		}
	}
}
