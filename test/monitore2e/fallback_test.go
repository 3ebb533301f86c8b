package monitore2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/internal/must"
)

const (
	// promised is how soon the good revision must serve again.
	promised = time.Minute
	// hangTimeout is the monitor's for a revision that hangs. Others get longer than the promise.
	hangTimeout = 5 * time.Second

	// freeze stops the API server as soon as it listens on 6443, and outlasts SIGTERM.
	freeze = `trap '' TERM; "$@" &
until grep -q ':192B 0*:0000 0A' /proc/net/tcp /proc/net/tcp6; do sleep 0.01; done
kill -STOP $!; echo frozen with the port held; sleep 3600`
)

func badFlag(command []string) []string { return append(command, "--no-such-flag") }
func hang(command []string) []string {
	return append([]string{"bash", "-c", freeze, "freeze"}, command...)
}

// The cases share a cluster, and so also show that a node survives one bad revision after another.
func TestGoodAPIServerReturnsUnaidedAndStatusSaysWhy(t *testing.T) {
	c := start(t)
	defer func(began time.Time) { t.Logf("the cases took %s", time.Since(began).Round(time.Second)) }(time.Now())
	for _, bad := range []struct {
		name     string
		spoil    func([]string) []string
		monitor  time.Duration
		powerCut bool
		cause    string
	}{
		{"bad flag, installer alone", badFlag, 0, false, "unknown flag: --no-such-flag"},
		{"bad flag", badFlag, 2 * promised, false, "unknown flag: --no-such-flag"},
		{"bad flag and power cut", badFlag, 2 * promised, true, "unknown flag: --no-such-flag"},
		{"hang", hang, hangTimeout, false, "frozen with the port held"},
		{"hang and power cut", hang, hangTimeout, true, "frozen with the port held"},
	} {
		earlier := c.started()
		revision := c.revise(bad.spoil, bad.monitor)
		c.Eventually("the manifest is swapped", func() bool { return content.Revision(c.manifest()) == revision })
		lost := time.Now()
		c.Eventually("the bad pod starts", func() bool {
			return slices.ContainsFunc(c.started(), func(log string) bool { return !slices.Contains(earlier, log) })
		})
		if bad.powerCut {
			must.Succeed(t, c.node.PowerOff(t.Context()))
			if content.Revision(c.manifest()) != revision {
				t.Fatalf("%s: the fallback came before the power cut", bad.name)
			}
			must.Succeed(t, c.node.PowerOn(t.Context()))
			lost = time.Now()
		}
		if c.serves() {
			t.Fatalf("%s: the API was never lost", bad.name)
		}
		c.Eventually("the API serves", c.serves)
		outage := time.Since(lost)
		if outage > promised {
			t.Errorf("%s: the API was away for %s", bad.name, outage)
		}
		// After a power cut, the return to the proper name is part of what must happen unaided.
		c.reconnect(!bad.powerCut)
		c.Eventually("status says why", func() bool {
			status := c.status()
			return status.Node(c.node.Name).LastFailedRevision == revision &&
				strings.Contains(status.Condition(api.NodeInstallerDegraded).Message, bad.cause)
		})
		c.awaitSteady(1)
		if node := c.status().Node(c.node.Name); node.CurrentRevision != 1 || node.LastFallbackCount != 1 {
			t.Errorf("%s: the node's status is %+v", bad.name, node)
		}
		t.Logf("%s: served after %.0f s, steady after %.0f s", bad.name, outage.Seconds(), time.Since(lost).Seconds())
	}

	fixed := c.revise(slices.Clone, 2*promised)
	c.Eventually("the monitor proves a good revision", func() bool { return c.proven() == fixed })
	c.reconnect(true)
	c.Eventually("status has it", func() bool { return c.status().At(fixed, c.node.Name) })
	c.awaitSteady(fixed)
}
