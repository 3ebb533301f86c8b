package statustest_test

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-project/keelson/status"
	"github.com/keelson-project/keelson/status/statustest"
)

// The places of the conditions in sound.
const (
	available = iota
	progressing
	degraded
	theirs
)

var (
	checker = statustest.Checker{Ours: []string{"Available", "Progressing", "Degraded"}, Versioned: true}
	hourAgo = time.Now().Add(-time.Hour)
)

func sound() statustest.Status {
	return statustest.Status{
		Generation: 2, ObservedGeneration: 2, LatestRevision: 5, ClusterOperator: true,
		Conditions: status.Overlay(nil, []metav1.Condition{
			status.Condition("Available", true, "", ""),
			status.Condition("Progressing", true, "RollingOut", "node a has 5m0s to start\nnode b waits"),
			status.Condition("Degraded", false, "", ""),
			status.Condition("TheirsDegraded", true, "", ""),
		}, nil, hourAgo),
		Nodes:    []operatorv1.NodeStatus{{NodeName: "a", CurrentRevision: 3, TargetRevision: 4}, {NodeName: "b", CurrentRevision: 3}},
		Versions: []configv1.OperandVersion{{Name: "operator", Version: "1"}},
		Related:  []configv1.ObjectReference{{Resource: "namespaces", Name: "ns"}},
	}
}

func expectRule(t *testing.T, name string, err error, rule int) {
	t.Helper()
	var want []string
	if rule != 0 {
		want = []string{fmt.Sprintf("rule %d:", rule)}
	}
	got := slices.Compact(regexp.MustCompile(`rule \d+:`).FindAllString(fmt.Sprint(err), -1))
	if !slices.Equal(got, want) || errors.As(err, &statustest.Violation{}) != (rule != 0) {
		t.Errorf("%s: want only rule %d, got %v", name, rule, err)
	}
}

func TestEachBreachNamesItsRule(t *testing.T) {
	type s = statustest.Status
	one := func(_, after s) error { return checker.Status(after) }
	for name, test := range map[string]struct {
		rule  int
		check func(before, after s) error
		spoil func(*s)
	}{
		"sound":           {0, checker.Publish, func(*s) {}},
		"twice":           {1, one, func(s *s) { s.Conditions = append(s.Conditions, s.Conditions[0]) }},
		"bad type":        {1, one, func(s *s) { s.Conditions[theirs].Type = "a b" }},
		"bad status":      {1, one, func(s *s) { s.Conditions[theirs].Status = "Yes" }},
		"no time":         {1, one, func(s *s) { s.Conditions[0].LastTransitionTime = metav1.Time{} }},
		"future":          {1, one, func(s *s) { s.Seen = hourAgo.Add(-time.Minute) }},
		"bad reason":      {2, one, func(s *s) { s.Conditions[progressing].Reason = "rolling out" }},
		"no message":      {2, one, func(s *s) { s.Conditions[progressing].Message = "" }},
		"long":            {2, one, func(s *s) { s.Conditions[0].Message = strings.Repeat("x", status.MaxMessage+1) }},
		"ago":             {2, one, func(s *s) { s.Conditions[0].Message = "started 3 minutes ago" }},
		"elapsed":         {2, one, func(s *s) { s.Conditions[0].Message = "waited 1m3.04127s" }},
		"ticks":           {2, checker.Change, func(s *s) { s.Conditions[progressing].Message = "node a has 4m50s to start\nnode b waits" }},
		"reorders":        {2, checker.Change, func(s *s) { s.Conditions[progressing].Message = "node b waits\nnode a has 5m0s to start" }},
		"incomplete":      {3, one, func(s *s) { s.Conditions = s.Conditions[:degraded] }},
		"no version":      {3, one, func(s *s) { s.Versions = nil }},
		"version twice":   {4, one, func(s *s) { s.Versions = append(s.Versions, s.Versions[0]) }},
		"related twice":   {4, one, func(s *s) { s.Related = append(s.Related, s.Related[0]) }},
		"kind":            {4, one, func(s *s) { s.Related[0].Resource = "Namespace" }},
		"two targets":     {5, one, func(s *s) { s.Nodes[1].TargetRevision = 4 }},
		"beyond latest":   {5, one, func(s *s) { s.Nodes[0].TargetRevision = 6 }},
		"generation":      {5, one, func(s *s) { s.ObservedGeneration = 3 }},
		"restamped":       {6, checker.Change, func(s *s) { s.Conditions[0].LastTransitionTime = metav1.Now() }},
		"not restamped":   {6, checker.Change, func(s *s) { s.Conditions[progressing].Status = "False" }},
		"latest falls":    {7, checker.Change, func(s *s) { s.LatestRevision = 4 }},
		"current falls":   {7, checker.Change, func(s *s) { s.Nodes[1].CurrentRevision = 2 }},
		"early version":   {8, checker.Change, func(s *s) { s.Versions[0].Version = "2" }},
		"theirs dropped":  {9, checker.Publish, func(s *s) { s.Conditions = s.Conditions[:theirs] }},
		"nodes published": {9, checker.Publish, func(s *s) { s.Nodes[0].TargetRevision = 0 }},
	} {
		after := sound()
		test.spoil(&after)
		expectRule(t, name, test.check(sound(), after), test.rule)
	}
}

func TestRuns(t *testing.T) {
	turned := func(c metav1.Condition) []statustest.Status {
		after := sound()
		after.Conditions = status.Overlay(after.Conditions, []metav1.Condition{c}, nil, time.Now())
		return []statustest.Status{sound(), after}
	}
	var board status.Board
	board.Declare(status.Source{Name: "A"}).Report(status.Fail(errors.New("m")))
	resource := func(message string) []statustest.Status {
		return []statustest.Status{{Conditions: status.Overlay(nil, []metav1.Condition{status.Condition("ADegraded", true, "SyncError", message)}, nil, hourAgo)}}
	}
	unavailable := turned(status.Condition("Available", false, "R", "m"))

	expectRule(t, "write", checker.Run(statustest.Run{IdleWrites: 1}), 10)
	expectRule(t, "event", checker.Run(statustest.Run{IdleEvents: 1}), 10)
	expectRule(t, "converged", checker.Run(statustest.Run{History: resource("m"), Board: board.Snapshot()}), 0)
	expectRule(t, "stale", checker.Run(statustest.Run{History: resource("old"), Board: board.Snapshot()}), 11)
	expectRule(t, "with a fault", checker.Run(statustest.Run{History: unavailable}), 0)
	expectRule(t, "unavailable", checker.Run(statustest.Run{History: unavailable, FaultFree: true}), 12)
	expectRule(t, "degraded", checker.Run(statustest.Run{History: turned(status.Condition("Degraded", true, "R", "m")), FaultFree: true}), 12)
	expectRule(t, "history", checker.Run(statustest.Run{History: []statustest.Status{{LatestRevision: 2}, {LatestRevision: 1}}}), 7)
}
