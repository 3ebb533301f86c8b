package statuse2e

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/status"
	"github.com/keelson-project/keelson/status/operatorcr"
	"github.com/keelson-project/keelson/status/statustest"
	"github.com/keelson-project/keelson/test/cluster"
)

const (
	reporters   = 50
	reportsEach = 200
)

// stormResult is a source's word at a step. The sources turn at different steps, and end in different states.
func stormResult(source, step int) status.Result {
	switch (source + step/7) % 3 {
	case 0:
		return status.Fail(fmt.Errorf("step %d failed", step))
	case 1:
		return status.Progress("at step %d", step)
	}
	return status.Result{}
}

type stormOperator struct {
	*process
	board     status.Board
	reporters []*status.Reporter
}

func startStorm(t *testing.T, c *cluster.Cluster) *stormOperator {
	o := &stormOperator{process: newProcess(t, c)}
	for i := range reporters {
		name := fmt.Sprintf("Source%d", i)
		o.reporters = append(o.reporters, o.board.Declare(status.Source{Name: name, Rank: i, Progressing: name + status.Progressing}))
	}
	o.publish(t, &status.Publisher{Board: &o.board, Resource: operatorcr.New(o.operatorClient(t), manager)})
	return o
}

// report has every source report some steps, each from its own goroutine.
func (o *stormOperator) report(from, to int) {
	var all sync.WaitGroup
	for source, reporter := range o.reporters {
		all.Go(func() {
			for step := from; step < to; step++ {
				reporter.Report(stormResult(source, step))
				time.Sleep(20 * time.Millisecond)
			}
		})
	}
	all.Wait()
}

// rival writes a condition, a node and the latest revision over and over. It
// fails if it finds one of its writes undone, and returns its last.
func rival(ctx context.Context, scheduler object) (last int, lost error) {
	for revision := 3; ctx.Err() == nil; revision++ {
		if live, err := scheduler.client.Get(ctx, scheduler.name, metav1.GetOptions{}); err == nil && last > 0 {
			lost = errors.Join(lost, holdsRival(sighting(scheduler.t, live), last))
		}
		if scheduler.applyStatus("rival", `{"latestAvailableRevision": %[1]d, "nodeStatuses": [{"nodeName": "a", "currentRevision": %[1]d}],
			"conditions": [{"type": "Rival", "status": "True", "message": "%[1]d", "lastTransitionTime": "2020-01-01T00:00:00Z"}]}`, revision) == nil {
			last = revision
		}
		time.Sleep(50 * time.Millisecond)
	}
	return last, lost
}

// holdsRival allows a later revision: a write that the outage cut off may have landed.
func holdsRival(seen statustest.Status, revision int) error {
	for _, condition := range seen.Conditions {
		if condition.Type == "Rival" && condition.Message == fmt.Sprint(seen.LatestRevision) &&
			seen.Nodes[0].CurrentRevision == seen.LatestRevision && int(seen.LatestRevision) >= revision {
			return nil
		}
	}
	return fmt.Errorf("the rival's revision %d is lost from %+v", revision, seen)
}

func storm(t *testing.T, c *cluster.Cluster) {
	scheduler := newScheduler(t, c)
	seedNodes(scheduler)
	first, recorded := scheduler.get(), scheduler.record()
	operator := startStorm(t, c)

	var rivalry sync.WaitGroup
	defer rivalry.Wait()
	ctx, stopRival := context.WithCancel(t.Context())
	defer stopRival()
	var last int
	var lost error
	rivalry.Go(func() { last, lost = rival(ctx, scheduler) })

	operator.report(0, 80)
	must.Succeed(t, statustest.Checker{}.Run(statustest.Run{History: recorded()}))
	// The API returns only after these reports have, so a reporter that waited for it would hang the test.
	c.StopAPI()
	operator.report(80, 120)
	must.Succeed(t, c.StartAPI(t.Context()))
	recorded = scheduler.record()
	operator.report(120, reportsEach)
	stopRival()
	rivalry.Wait()

	eventually(t, func() error {
		return statustest.Checker{}.Run(statustest.Run{History: []statustest.Status{sighting(t, scheduler.get())}, Board: operator.board.Snapshot()})
	})
	seen := scheduler.await("Source0Progressing=True RollingOut: at step 199", "Source1Degraded=False", "Source2Degraded=True SyncError: step 199 failed")
	must.Succeed(t, errors.Join(lost, holdsRival(seen, last), statustest.Checker{}.Run(statustest.Run{History: recorded()})))
	if was, is := rawNodes(first)[1], rawNodes(scheduler.get())[1]; !reflect.DeepEqual(was, is) {
		t.Errorf("node b went from %v to %v", was, is)
	}
	t.Logf("%d reports cost %d write requests", reporters*reportsEach, operator.writes.Load())

	operator.stop()
	restarted := startStorm(t, c)
	restarted.report(reportsEach-1, reportsEach)
	restarted.expectIdle(t)
}
