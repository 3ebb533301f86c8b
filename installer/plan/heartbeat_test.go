package plan_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/installer/plan"

	operatorv1 "github.com/openshift/api/operator/v1"
)

func TestLeasesAreDatedByTheOperatorsClock(t *testing.T) {
	const s, never = time.Second, time.Duration(-1)
	start := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	type renewal struct{ stamp, seen time.Duration }
	for name, c := range map[string]struct {
		renewals []renewal
		want     time.Duration
	}{
		"recent at start-up":                  {[]renewal{{0, 4 * s}}, 0},
		"old at start-up":                     {[]renewal{{0, time.Minute}}, never},
		"a dead node's clock was ahead":       {[]renewal{{time.Hour, 0}}, never},
		"a live node's clock is ahead":        {[]renewal{{time.Hour, 0}, {time.Hour + 10*s, 10 * s}}, 10 * s},
		"a live node's clock is behind":       {[]renewal{{-time.Hour, 0}, {-time.Hour + 10*s, 10 * s}}, 10 * s},
		"a relist shows the same Lease":       {[]renewal{{0, 0}, {0, time.Minute}}, 0},
		"a stalled watch delivers old events": {[]renewal{{0, 0}, {10 * s, time.Minute}, {20 * s, time.Minute}}, never},
	} {
		var beat plan.Heartbeat
		for _, r := range c.renewals {
			beat = beat.Next(start.Add(r.stamp), start.Add(r.seen))
		}
		if got := beat.Renewed; got.IsZero() != (c.want == never) || c.want != never && !got.Equal(start.Add(c.want)) {
			t.Errorf("%s: renewed at %s, want %s after the start", name, got, c.want)
		}
	}
}

func ExampleDecide() {
	now := time.Now()
	member := func(name string, ready bool) plan.Member {
		return plan.Member{
			Status: operatorv1.NodeStatus{NodeName: name, CurrentRevision: 1},
			Node:   plan.Node{Ready: true, Renewed: now},
			Mirror: plan.Mirror{Identity: name, Revision: 1, Ready: ready},
		}
	}
	decision := plan.Decide(&plan.Snapshot{
		Now: now, Latest: 2, Revisions: map[int32]plan.Revision{2: {Digest: "d", Allowance: api.ReadyTimeout}},
		Members: []plan.Member{member("a", true), member("b", false)},
	})
	fmt.Println(decision.Launch)
	fmt.Println(decision.Waits[0])
	// Output:
	// [{b 2 0}]
	// a waits: stopping it would leave 0 of 2 serving; in doubt: b (its pod is not ready) (released when: 1 of the others serve)
}
