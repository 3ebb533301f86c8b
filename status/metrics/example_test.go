package metrics_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	"k8s.io/component-base/metrics/legacyregistry"

	"github.com/keelson-project/keelson/status"
	"github.com/keelson-project/keelson/status/metrics"
)

func Example() {
	var board status.Board
	board.Declare(status.Source{Name: "Guard"}).Report(status.Fail(errors.New("timeout")))
	publisher := &status.Publisher{Board: &board, Others: []status.Destination{metrics.Conditions("etcd")}}
	_ = publisher.Flush(context.Background())

	fmt.Println(strings.Join(scrape("keelson_status_condition", "etcd"), "\n"))
	// Output:
	// keelson_status_condition{operator="etcd",reason="AsExpected",status="False",type="Progressing"} 1
	// keelson_status_condition{operator="etcd",reason="AsExpected",status="True",type="Upgradeable"} 1
	// keelson_status_condition{operator="etcd",reason="SyncError",status="True",type="Degraded"} 1
	// keelson_status_condition{operator="etcd",reason="SyncError",status="True",type="GuardDegraded"} 1
}

// scrape returns some of one operator's lines from /metrics.
func scrape(prefix, operator string) (lines []string) {
	response := httptest.NewRecorder()
	legacyregistry.Handler().ServeHTTP(response, httptest.NewRequestWithContext(context.Background(), http.MethodGet, "/metrics", nil))
	for line := range strings.SplitSeq(response.Body.String(), "\n") {
		if strings.HasPrefix(line, prefix) && strings.Contains(line, fmt.Sprintf("operator=%q", operator)) {
			lines = append(lines, line)
		}
	}
	return lines
}
