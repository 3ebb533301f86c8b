package e2e_test

import (
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/test/harness"
	"github.com/keelson-project/keelson/test/operand"
)

const certSecret = "serving-cert"

func keyPair(version string) harness.Data {
	return harness.Data{"tls.crt": version, "tls.key": version}
}

// A scenario is the test operand with guards and a cert-syncer, under one operator at a time.
type scenario struct {
	*harness.Operand
	t        *testing.T
	operator *harness.Operator
	// env overrides the environment of each operator.
	env []string
}

func deploy(t *testing.T, env *harness.Env, syncer harness.Build) *scenario {
	o := env.Deploy(t, harness.Spec{CertSecrets: map[string]harness.Data{certSecret: keyPair("1")}, CertSyncer: syncer})
	o.Settings.GuardPort, o.Settings.MinReady = o.Port+1, new(time.Duration(0))
	return &scenario{Operand: o, t: t}
}

// handTo kills the operator that runs, if any, and starts a build.
func (s *scenario) handTo(build harness.Build) {
	if s.operator != nil {
		s.operator.Kill()
	}
	s.operator = s.Run(build, s.env...)
}

// step logs how long a part of a scenario takes, and ends the test if it failed.
func (s *scenario) step(name string, run func()) {
	s.t.Helper()
	start := time.Now()
	run()
	s.t.Logf("%5.1f s  %s", time.Since(start).Seconds(), name)
	if s.t.Failed() {
		s.t.FailNow()
	}
}

func (s *scenario) ctx() context.Context { return s.t.Context() }

func (s *scenario) podsOf(app api.App) []corev1.Pod {
	return slices.DeleteFunc(s.Pods(), func(pod corev1.Pod) bool { return pod.Labels[api.LabelApp] != string(app) })
}

// readyGuards waits until every node's guard is ready, and returns what would change if one restarted.
func (s *scenario) readyGuards() (identities []string) {
	s.t.Helper()
	s.Eventually("every guard is ready", func() bool {
		identities = nil
		for _, pod := range s.podsOf(api.AppGuard) {
			if content.Ready(&pod) {
				identities = append(identities, fmt.Sprint(pod.Name, " ", pod.UID, " ", pod.Status.ContainerStatuses[0].ContainerID))
			}
		}
		return len(identities) == len(s.Env.Nodes)
	})
	return identities
}

// rotate returns how long a new key pair took to reach every operand.
func (s *scenario) rotate(version string) time.Duration {
	s.t.Helper()
	s.SetSecret(certSecret, keyPair(version))
	start := time.Now()
	for _, node := range s.Env.Nodes {
		s.Eventually(node.Name+" has the new certificate", func() bool {
			data, _ := os.ReadFile(node.Path(api.ResourceDir, s.Settings.CertDir, "secrets", certSecret, "tls.key"))
			return string(data) == version
		})
	}
	took := time.Since(start)
	for _, node := range s.Env.Nodes {
		if seen := s.Files(node)[path.Join(operand.CertDir, "secrets", certSecret, "tls.crt")]; string(seen) != version {
			s.t.Errorf("the operand on %s sees certificate %q; want %q", node.Name, seen, version)
		}
	}
	return took
}

// expectBoots checks the revision of every operand process that each node has run.
func (s *scenario) expectBoots(prober *harness.Prober, want ...int32) {
	s.t.Helper()
	for _, node := range s.Env.Nodes {
		s.Eventually("the prober has seen "+node.Name, func() bool { return len(prober.Timeline().Boots(node.Name)) >= len(want) })
		if got := prober.Timeline().Boots(node.Name); !slices.Equal(got, want) {
			s.t.Errorf("%s has run revisions %v; want %v", node.Name, got, want)
		}
	}
	if latest := s.Status().LatestAvailableRevision; latest != want[len(want)-1] {
		s.t.Errorf("the latest revision is %d; want %d", latest, want[len(want)-1])
	}
}
