package clusteroperator_test

import (
	"errors"
	"testing"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/keelson-project/keelson/status"
	"github.com/keelson-project/keelson/status/clusteroperator"
)

var errSync = errors.New("boom")

func follow(s *server, outcomes clusteroperator.Outcomes) (send func(count int, err error)) {
	outcomes.Name, outcomes.Versions = "a", []status.Version{operatorAt("2")}
	syncs := make(chan error)
	go outcomes.Follow(s.t.Context(), s.monitor(clusteroperator.Options{}), syncs)
	return func(count int, err error) {
		for range count {
			syncs <- err
		}
	}
}

func TestOutcomesWarmUpThenJudgeARecentWindow(t *testing.T) {
	withServer(t, func(s *server) {
		send := follow(s, clusteroperator.Outcomes{})
		send(9, nil)
		s.expect("a", "[]", waiting[:2]...)
		send(1, nil)
		s.expect("a", "[{operator 2}]", "Available=True", "Progressing=False", "Degraded=False")

		send(1000, nil)
		send(4, errSync)
		s.expect("a", "[{operator 2}]", "Degraded=False")
		send(1, errSync)
		send(2, nil)
		s.expect("a", "[{operator 2}]", "Available=True", "Degraded=True SyncError: boom")
		send(1, nil)
		s.expect("a", "[{operator 2}]", "Degraded=False")
	})
}

func TestOutcomesDegradeBeforeWarmUpEnds(t *testing.T) {
	withServer(t, func(s *server) {
		send := follow(s, clusteroperator.Outcomes{})
		send(5, errSync)
		s.expect("a", "[]", "Available=False", "Degraded=True")
		send(5, errSync)
		send(4, nil)
		s.expect("a", "[]", "Available=False", "Degraded=False")
		send(1, nil)
		s.expect("a", "[{operator 2}]", "Available=True")
	})
}

func TestOutcomesKeepWhatAnEarlierProcessSaid(t *testing.T) {
	withServer(t, func(s *server) {
		s.seed("a", func(b *clusteroperator.Builder) {
			b.WithVersions(operatorAt("1")).WithConditions(status.Condition("Available", true, "", ""),
				status.Condition("Progressing", false, "", ""), status.Condition("Degraded", true, "Old", "m"))
		})
		follow(s, clusteroperator.Outcomes{})(1, nil)
		s.expect("a", "[{operator 1}]", "Available=True", "Progressing=True", "Degraded=True Old")
	})
}

func TestAFailedListKeepsTheRelatedObjects(t *testing.T) {
	withServer(t, func(s *server) {
		names := []string{"old", "new", ""}
		follow(s, clusteroperator.Outcomes{Related: func() ([]configv1.ObjectReference, error) {
			name := names[0]
			if names = names[1:]; name == "" {
				return nil, errSync
			}
			return []configv1.ObjectReference{{Resource: "namespaces", Name: name}}, nil
		}})(3, nil)
		if related := s.expect("a", "[]").RelatedObjects; len(related) != 1 || related[0].Name != "new" {
			s.t.Errorf("related objects are %v", related)
		}
	})
}
