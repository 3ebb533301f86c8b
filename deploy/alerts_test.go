package deploy_test

import (
	"os"
	"regexp"
	"slices"
	"testing"

	"k8s.io/component-base/metrics/legacyregistry"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/installer/plan"
	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/status"
	"github.com/keelson-project/keelson/status/metrics"
	"github.com/keelson-project/keelson/status/nodereport"
)

// published returns the label names of each metric, and the values of the label "kind".
func published(t *testing.T) (labels map[string][]string, kinds []string) {
	var nodes nodereport.Board
	nodes.Set(nodereport.Report{Nodes: []nodereport.Node{{Name: "n1", Active: 1, Assigned: 1, LastKnownGood: 1}}})
	var board status.Board
	board.Declare(status.Source{Name: "Guard"}).Report(status.Result{})
	publisher := &status.Publisher{Board: &board, Others: []status.Destination{metrics.Conditions("etcd"), metrics.Nodes("etcd", &nodes)}}
	must.Succeed(t, publisher.Flush(t.Context()))
	families, err := legacyregistry.DefaultGatherer.Gather()
	must.Succeed(t, err)
	labels = map[string][]string{}
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			for _, label := range metric.GetLabel() {
				labels[family.GetName()] = append(labels[family.GetName()], label.GetName())
				if label.GetName() == "kind" {
					kinds = append(kinds, label.GetValue())
				}
			}
		}
	}
	return labels, kinds
}

func TestTheAlertsNameOnlyWhatIsPublished(t *testing.T) {
	labels, kinds := published(t)
	values := map[string][]string{
		"type": append(plan.ConditionTypes(), api.RevisionControllerDegraded), "status": {"True", "False"},
		"reason": {api.OperandFailed, api.OperandFailedFallback}, "kind": kinds,
	}
	rules, err := os.ReadFile("alerts/rules.yaml")
	must.Succeed(t, err)
	selectors := regexp.MustCompile(`(keelson_\w+)(\{.*?\})?`).FindAllStringSubmatch(string(rules), -1)
	if len(selectors) == 0 {
		t.Fatal("the rules name no metric")
	}
	for _, selector := range selectors {
		if !slices.Contains(labels[selector[1]], "operator") {
			t.Errorf("%s: no such metric has the label operator", selector[0])
		}
		for _, matcher := range regexp.MustCompile(`(\w+)\W+"(.*?)"`).FindAllStringSubmatch(selector[2], -1) {
			if !slices.Contains(labels[selector[1]], matcher[1]) || !slices.Contains(values[matcher[1]], matcher[2]) {
				t.Errorf("%s: no series has %s", selector[0], matcher[0])
			}
		}
	}
}
