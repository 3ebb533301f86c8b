package metrics_test

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/keelson-project/keelson/status"
	"github.com/keelson-project/keelson/status/metrics"
	"github.com/keelson-project/keelson/status/nodereport"
)

func TestSeriesFollowTheBoardsAndEndWithThePublisher(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var board status.Board
		var nodes nodereport.Board
		reporter := board.Declare(status.Source{Name: "A"})
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		publisher := &status.Publisher{Board: &board, Others: []status.Destination{metrics.Conditions("t"), metrics.Nodes("t", &nodes)}}
		go func() { _ = publisher.Run(ctx) }()
		expect := func(prefix string, want ...string) {
			t.Helper()
			time.Sleep(time.Second)
			if got := scrape(prefix, "t"); !slices.Equal(got, want) {
				t.Errorf("got  %q\nwant %q", got, want)
			}
		}

		nodes.Set(nodereport.Report{Nodes: []nodereport.Node{{Name: "a", Assigned: 2, Active: 1, LastKnownGood: 1}, {Name: "b"}}})
		expect("keelson_node_revision",
			`keelson_node_revision{kind="active",node="a",operator="t"} 1`,
			`keelson_node_revision{kind="assigned",node="a",operator="t"} 2`,
			`keelson_node_revision{kind="last_known_good",node="a",operator="t"} 1`)
		nodes.Set(nodereport.Report{Nodes: []nodereport.Node{{Name: "b", Failure: nodereport.Failure{Revision: 2}}}})
		expect("keelson_node", `keelson_node_error{node="b",operator="t"} 1`)

		reporter.Report(status.Result{}.WithVersions(status.Version{Name: "x", Version: "1"}))
		expect("keelson_status_version", `keelson_status_version_serving{name="x",operator="t",version="1"} 1`)
		reporter.Report(status.Progress("p").WithVersions(status.Version{Name: "x", Version: "2"}))
		expect("keelson_status_version",
			`keelson_status_version_serving{name="x",operator="t",version="1"} 1`,
			`keelson_status_version_serving{name="x",operator="t",version="2"} 0`)

		stop()
		expect("keelson")
	})
}
