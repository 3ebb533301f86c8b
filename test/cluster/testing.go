package cluster

import (
	"os"
	"testing"
)

// Require skips a test where no cluster can run, and under -short. When the
// variable CI is set it fails the test instead, so that a run cannot pass by
// leaving tests out.
func Require(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("left out: -short starts no real cluster")
	}
	if err := Supported(); err != nil {
		if os.Getenv("CI") != "" {
			t.Fatalf("CI is set, but %v", err)
		}
		t.Skipf("left out: %v", err)
	}
}

// ForTest starts a cluster that stops when the test ends. If the test fails, it says where the logs are kept.
func ForTest(t testing.TB, options Options) *Cluster {
	t.Helper()
	Require(t)
	options.Logf = t.Logf
	c, err := Start(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		c.SaveLogsIfFailed(t)
		if err := c.Stop(); err != nil {
			t.Error(err)
		}
	})
	return c
}

// SaveLogsIfFailed keeps the logs of a test that has failed, and names their directory.
func (c *Cluster) SaveLogsIfFailed(t testing.TB) {
	t.Helper()
	if !t.Failed() {
		return
	}
	dir, err := c.SaveLogs()
	if err != nil {
		t.Logf("saving the cluster's logs: %v", err)
	}
	t.Logf("the cluster's logs are in %s", dir)
}
