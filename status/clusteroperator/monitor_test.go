package clusteroperator_test

import (
	"errors"
	"fmt"
	"maps"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	clienttesting "k8s.io/client-go/testing"

	"github.com/keelson-project/keelson/status"
	"github.com/keelson-project/keelson/status/clusteroperator"
)

var waiting = []string{"Available=False WaitingForOperator", "Progressing=True WaitingForOperator", "Degraded=False WaitingForOperator"}

func TestEachNameIsEnsuredOnItsOwn(t *testing.T) {
	withServer(t, func(s *server) {
		s.seed("old", func(b *clusteroperator.Builder) { b.WithConditions(status.Condition("Available", true, "Old", "")) })
		s.PrependReactor("create", "*", func(action clienttesting.Action) (bool, runtime.Object, error) {
			return action.(clienttesting.CreateAction).GetObject().(metav1.Object).GetName() == "refused", nil, errors.New("refused")
		})
		s.monitor(clusteroperator.Options{Others: []string{"a", "refused", "z", "old"}})
		s.expect("a", "[]", waiting...)
		s.expect("z", "[]", waiting...)
		s.expect("old", "[]", "Available=True Old")
	})
}

func TestAnObjectThatTheCacheMissedIsReadAgain(t *testing.T) {
	withServer(t, func(s *server) {
		s.PrependWatchReactor("*", clienttesting.DefaultWatchReactor(watch.NewFake(), nil))
		monitor := s.monitor(clusteroperator.Options{})
		time.Sleep(time.Second)
		s.seed("a", setVersion("theirs", "1"))
		monitor.Send("a", "k", setVersion("ours", "1"))
		s.expect("a", "[{ours 1} {theirs 1}]")
	})
}

func TestTheLatestMutatorOfEachKeySurvivesAConflict(t *testing.T) {
	withServer(t, func(s *server) {
		s.seed("a", func(*clusteroperator.Builder) {})
		raced := false
		s.PrependReactor("update", "*", func(clienttesting.Action) (bool, runtime.Object, error) {
			if raced {
				return false, nil, nil
			}
			raced = true
			s.seed("a", setVersion("theirs", "1"))
			return true, nil, apierrors.NewConflict(clusterOperators.GroupResource(), "a", errors.New("stale"))
		})
		monitor := s.monitor(clusteroperator.Options{})
		monitor.Send("a", "first", setVersion("x", "1"))
		for i := range 1000 {
			monitor.Send("a", "second", setVersion("y", fmt.Sprint(i)))
		}
		monitor.Send("a", "second", nil)
		s.expect("a", "[{theirs 1} {x 1} {y 999}]")
	})
}

func TestAnAbsentAPIIsNoErrorAndIsPickedUp(t *testing.T) {
	withServer(t, func(s *server) {
		s.setDiscovery(func() (*metav1.APIResourceList, error) { return nil, errors.New("connection refused") })
		monitor := s.monitor(clusteroperator.Options{})
		monitor.Send("a", "k", setVersion("x", "1"))
		time.Sleep(time.Second)
		if s.publisher.Flush(s.t.Context()) == nil {
			s.t.Error("a failed look was taken for absence")
		}
		for _, absent := range []func() (*metav1.APIResourceList, error){
			serving("infrastructures"),
			func() (*metav1.APIResourceList, error) {
				return nil, apierrors.NewNotFound(clusterOperators.GroupResource(), "")
			},
		} {
			s.setDiscovery(absent)
			time.Sleep(time.Hour)
			s.must(s.publisher.Flush(s.t.Context()))
		}
		if len(s.Actions()) > 0 {
			s.t.Errorf("an absent API got the requests %v", s.Actions())
		}

		monitor.Send("a", "k", setVersion("x", "2"))
		s.setDiscovery(serving(clusterOperators.Resource))
		time.Sleep(clusteroperator.DefaultProbe)
		s.expect("a", "[{x 2}]")
	})
}

func TestTheSummaryThroughAnInstallAnUpgradeAndAFailure(t *testing.T) {
	withServer(t, func(s *server) {
		reporter := s.board.Declare(status.Source{Name: "Pods", Progressing: "PodsProgressing"})
		report := func(result status.Result, version string) {
			reporter.Report(result.WithVersions(operatorAt(version)).WithConditions(status.Condition("PodsAvailable", true, "", "")))
		}
		s.monitor(clusteroperator.Options{Name: "a"})
		s.expect("a", "[]", waiting...)
		report(status.Progress("installing"), "1")
		s.expect("a", "[]", "Available=False", "Progressing=True RollingOut: installing")
		report(status.Result{}, "1")
		s.expect("a", "[{operator 1}]", "Available=True", "Progressing=False", "Degraded=False AsExpected", "Upgradeable=True")

		report(status.Progress("upgrading").Merge(status.Fail(errors.New("stuck"))), "2")
		s.expect("a", "[{operator 1}]", "Available=True", "Progressing=True", "Degraded=False")
		time.Sleep(status.DefaultDegradedAfter)
		s.must(s.Tracker().Delete(clusterOperators, "", "a"))
		s.expect("a", "[{operator 1}]", "Available=True", "Degraded=True SyncError: stuck")

		report(status.Result{}, "2")
		s.expect("a", "[{operator 2}]", "Degraded=False")
		s.ClearActions()
		if time.Sleep(time.Hour); len(s.Actions()) > 0 {
			s.t.Errorf("requests at rest: %v", s.Actions())
		}
	})
}

func TestARestartClearsOnlyAFailureThatHasEnded(t *testing.T) {
	for failure, want := range map[string]string{"stuck": "Degraded=True", "something new": "Degraded=False"} {
		withServer(t, func(s *server) {
			s.seed("a", func(b *clusteroperator.Builder) {
				b.WithConditions(status.Condition("Degraded", true, "SyncError", "stuck"))
			})
			s.board.Declare(status.Source{Name: "Pods"}).Report(status.Fail(errors.New(failure)))
			s.monitor(clusteroperator.Options{Name: "a"})
			s.expect("a", "[]", want)
		})
	}
}

type versionMap map[string]string

func (v versionMap) SetVersion(name, version string) { v[name] = version }
func (v versionMap) GetVersions() map[string]string  { return maps.Clone(v) }

func TestVersionsReachARecorderOnlyWhenRolledOut(t *testing.T) {
	var board status.Board
	reporter, recorded := board.Declare(status.Source{Name: "Pods"}), versionMap{}
	publisher := &status.Publisher{Board: &board, Others: []status.Destination{clusteroperator.Versions(recorded)}}
	for i, result := range []status.Result{status.Progress("p"), {}} {
		reporter.Report(result.WithVersions(operatorAt("2")))
		if err := publisher.Flush(t.Context()); err != nil || recorded["operator"] != []string{"", "2"}[i] {
			t.Errorf("report %d: %v, %v", i, recorded, err)
		}
	}
}
