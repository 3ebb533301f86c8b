package statuse2e

import (
	"fmt"
	"testing"
	"time"

	operatorv1 "github.com/openshift/api/operator/v1"
	"github.com/openshift/library-go/pkg/operator/v1helpers"

	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/status"
	"github.com/keelson-project/keelson/status/operatorcr"
	"github.com/keelson-project/keelson/test/cluster"
)

const changes = 1000

// A writer sets LoadDegraded through a client.
type writer func(b *testing.B, p *process) (set func(failing bool, message string))

func keelson(b *testing.B, p *process) func(bool, string) {
	var board status.Board
	reporter := board.Declare(status.Source{Name: "Load"})
	p.publish(b, &status.Publisher{Board: &board, Resource: operatorcr.New(p.operatorClient(b), manager)})
	return func(failing bool, message string) {
		reporter.Report(status.Result{}.WithConditions(status.Condition("LoadDegraded", failing, "Load", message)))
	}
}

func libraryGo(b *testing.B, p *process) func(bool, string) {
	client := p.operatorClient(b)
	return func(failing bool, message string) {
		condition := operatorv1.OperatorCondition{Type: "LoadDegraded", Status: operatorv1.ConditionFalse, Reason: "Load", Message: message}
		if failing {
			condition.Status = operatorv1.ConditionTrue
		}
		_, _, err := v1helpers.UpdateStatus(p.ctx, client, v1helpers.UpdateConditionFn(condition))
		must.Succeed(b, err)
	}
}

// BenchmarkChanges makes 1,000 changes to a condition in each iteration, and
// waits until the last is on the server. Neither client has a rate limit.
func BenchmarkChanges(b *testing.B) {
	c := cluster.ForTest(b, apiOnly)
	for _, load := range []struct {
		name string
		// period is the least time from one change to the next.
		period time.Duration
		// flips says that the status changes each time, and not only the message.
		flips bool
	}{
		{"burst", 0, true},
		{"messages-at-100Hz", 10 * time.Millisecond, false},
	} {
		for i, start := range []writer{keelson, libraryGo} {
			b.Run(load.name+"/"+[]string{"keelson", "library-go"}[i], func(b *testing.B) {
				scheduler, p := newScheduler(b, c), newProcess(b, c)
				set := start(b, p)
				var blocked time.Duration
				count := 0
				for b.Loop() {
					for range changes {
						count++
						began := time.Now()
						set(!load.flips || count%2 == 0, fmt.Sprint(count))
						blocked += time.Since(began)
						time.Sleep(load.period - time.Since(began))
					}
					scheduler.await(fmt.Sprintf("LoadDegraded=True Load: %d;", count))
				}
				b.ReportMetric(float64(blocked.Nanoseconds())/float64(count), "ns/report")
				b.ReportMetric(float64(p.writes.Load())*changes/float64(count), "writes/1000")
			})
		}
	}
}
