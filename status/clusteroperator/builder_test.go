package clusteroperator_test

import (
	"fmt"
	"reflect"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/keelson-project/keelson/status"
	"github.com/keelson-project/keelson/status/clusteroperator"
	"github.com/keelson-project/keelson/status/internal/brief"
	"github.com/keelson-project/keelson/status/internal/convert"
)

func TestBuilder(t *testing.T) {
	start := time.Unix(1000, 0)
	a, b := configv1.ObjectReference{Resource: "namespaces", Name: "a"}, configv1.ObjectReference{Resource: "namespaces", Name: "b"}
	edit := func(from configv1.ClusterOperatorStatus, now time.Time) *clusteroperator.Builder {
		return clusteroperator.NewBuilder(from, now).
			WithConditions(status.Condition("Degraded", false, "", ""), status.Condition("Degraded", true, "Broken", "why")).
			WithVersions(operatorAt("1"), status.Version{Name: "etcd", Version: "3"}, operatorAt("2")).WithRelated(b, a, b)
	}
	builder := edit(configv1.ClusterOperatorStatus{}, start)
	builder.Status().Versions[0].Version = "changed"
	first := builder.Status()
	brief.Expect(t, convert.FromClusterOperator(first.Conditions), "Degraded=True Broken: why")
	if got := fmt.Sprint(first.Versions, first.RelatedObjects); got != "[{etcd 3} {operator 2}] [{ namespaces  a} { namespaces  b}]" {
		t.Errorf("got %s", got)
	}
	if again := edit(first, start.Add(time.Hour)).Status(); !reflect.DeepEqual(again, first) {
		t.Errorf("the same edits turned %v into %v", first, again)
	}

	later := clusteroperator.NewBuilder(first, start.Add(time.Hour)).WithWaiting().
		WithConditions(status.Condition("Degraded", false, "", "")).WithoutVersion("etcd").WithoutRelated(a).Status()
	if got := fmt.Sprint(len(later.Conditions), later.Conditions[0].LastTransitionTime.Sub(start), later.Versions, later.RelatedObjects); got != "1 1h0m0s [{operator 2}] [{ namespaces  b}]" {
		t.Errorf("got %s", got)
	}
	if len(first.Versions) != 2 || first.Versions[0].Name != "etcd" {
		t.Errorf("the Builder changed its input to %v", first)
	}
}
