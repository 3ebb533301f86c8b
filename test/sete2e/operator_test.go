package sete2e

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"syscall"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/test/cluster"
	"github.com/keelson-project/keelson/test/operand"
)

const leaderAddress, standbyAddress = "127.0.0.1:8080", "127.0.0.1:8081"

// runOperators comes last, and so meets the sets that the other scenarios have left at rest.
func runOperators(s scene, leader *cluster.Process) {
	standby := s.rig.RunOperator(s, "second", "--listen="+standbyAddress)
	set := s.newSet("steady")
	s.roll(set, 1)
	before := s.serving(s.nodes[0])
	for _, address := range []string{leaderAddress, standbyAddress} {
		s.awaitPage(address + "/healthz")
		s.awaitPage(address + "/readyz")
	}
	s.awaitPage(leaderAddress+"/metrics", "keelson_", `"steady"`)
	s.awaitIdle()

	first := s.leaseHolder()
	must.Succeed(s, leader.Signal(syscall.SIGTERM))
	select {
	case <-leader.Done():
	case <-time.After(s.rig.Timeout):
		s.Fatal("the operator ignores SIGTERM")
	}
	if code, holder := leader.ExitCode(), s.leaseHolder(); code != 0 || holder == first {
		s.Errorf("after SIGTERM the exit status is %d and %q holds the Lease; want 0, and it given up", code, holder)
	}
	s.awaitPage(standbyAddress+"/metrics", `"steady"`)
	if s.serving(s.nodes[0]).Boot != before.Boot {
		s.Error("a new leader restarted the pod")
	}

	s.rig.RunOperator(s, "third")
	standby.Kill()
	s.rig.Configure(s, set, operand.Config{Value: "second"})
	s.rig.AwaitRevision(s, set.Name, 2)
	s.expectNothingForbidden(s.rig.User, "edge")
}

func (s scene) leaseHolder() string {
	s.Helper()
	lease, err := s.rig.Client.CoordinationV1().Leases(s.rig.Namespace).Get(s.Context(), "keelson", metav1.GetOptions{})
	must.Succeed(s, err)
	return ptr.Deref(lease.Spec.HolderIdentity, "")
}

func (s scene) awaitPage(address string, words ...string) {
	s.Helper()
	s.rig.Await(s, func() error {
		response, err := s.rig.HTTP.Get("http://" + address)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		if response.StatusCode != http.StatusOK {
			return fmt.Errorf("%s: %s", address, response.Status)
		}
		return errors.Join(err, mentions(string(body), words...))
	})
}

// awaitIdle waits for a stretch in which the operators ask for nothing but their Lease. It outlasts a node's heartbeat.
func (s scene) awaitIdle() {
	s.Helper()
	const stretch = 11 * time.Second
	s.rig.Await(s, func() error {
		events, err := s.rig.Audit(time.Now().Add(-stretch))
		must.Succeed(s, err)
		var requests []error
		for _, event := range events {
			if event.User.Username == s.rig.User && !strings.Contains(event.RequestURI, "/leases/keelson") {
				requests = append(requests, fmt.Errorf("not idle: %s %s", event.Verb, event.RequestURI))
			}
		}
		if len(requests) > 0 {
			time.Sleep(time.Second) // the log is long
		}
		return errors.Join(requests...)
	})
}

// expectNothingForbidden shows that a user's rights suffice, but for a namespace where it had none.
func (s scene) expectNothingForbidden(user, except string) {
	s.Helper()
	events, err := s.rig.Audit(time.Time{})
	must.Succeed(s, err)
	for _, event := range events {
		if event.User.Username == user && event.Annotations["authorization.k8s.io/decision"] == "forbid" &&
			!strings.Contains(event.RequestURI, "/namespaces/"+except+"/") {
			s.Errorf("%s may not %s %s", user, event.Verb, event.RequestURI)
		}
	}
}
