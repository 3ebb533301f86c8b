package status_test

import (
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/keelson-project/keelson/status"
)

// Independent steps all run, and their Results merge into what a reconciler returns.
func ExampleResult() {
	result := status.WaitForCreation(status.Object{Kind: "Secret", Namespace: "shop", Name: "tls"}).Merge(
		status.WaitForExternal("the DNS record", time.Minute),
		status.Fail(status.Terminal("InvalidSpec", errors.New("spec.image is empty"))),
	)
	for _, wait := range result.Waits() {
		fmt.Println(wait)
	}
	fmt.Println(result.Reconcile())

	// One transient error is enough for a retry.
	fmt.Println(result.Merge(status.Fail(errors.New("timeout"))).Retry())
	// Output:
	// waiting for Secret shop/tls to be created
	// waiting for the DNS record
	// 1m0s <nil>
	// true
}

// The highest-ranked failure is the headline. Clearing it reveals the next.
func ExampleSummarize() {
	var board status.Board
	config := board.Declare(status.Source{Name: "Config", Rank: 2})
	pods := board.Declare(status.Source{Name: "Pods", Rank: 1})
	headline := func() {
		summary := status.Summarize(board.Snapshot(), status.Published{}, time.Now())
		degraded := meta.FindStatusCondition(summary.Overall, status.Degraded)
		fmt.Println(degraded.Reason+":", degraded.Message)
	}

	pods.Report(status.Fail(errors.New("web-1 is crashing")))
	config.Report(status.Fail(status.Terminal("InvalidSpec", errors.New("port 0 is out of range"))))
	headline()
	config.Report(status.Result{})
	headline()
	// Output:
	// InvalidSpec: port 0 is out of range
	// SyncError: web-1 is crashing
}
