package startupmonitor

import (
	"context"
	"errors"
	"os"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/rest"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/node/internal/nodetest"
	"github.com/keelson-project/keelson/node/internal/store"
)

type checker struct {
	ready, broken atomic.Bool
	calls         atomic.Int32
	node, host    string
}

func (c *checker) IsReady(context.Context, int) (ready bool, reason, message string, err error) {
	if c.calls.Add(1); c.broken.Load() {
		return false, "", "", errors.New("no answer")
	}
	return c.ready.Load(), "NoEtcd", "cannot use key of two", nil
}

func (c *checker) SetNodeName(name string)           { c.node = name }
func (c *checker) SetRestConfig(config *rest.Config) { c.host = config.Host }

// A scene is a node on which revision 2 and its monitor have just replaced revision 1.
type scene struct {
	*nodetest.Node
	t     *testing.T
	trial store.Trial
}

func play(t *testing.T, served bool, script func(scene)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		n := nodetest.New(t)
		n.Install(1, nodetest.Revision("one"))
		swap := n.Swap(2, nodetest.WithPod(nodetest.Revision("two"), "web-startup-monitor"))
		swap.Serving = served
		script(scene{n, t, n.Do(swap)})
	})
}

// boot starts the monitor. Without a checker it has the pod logs, as in a Template.
func (s scene) boot(check ReadinessChecker) (powerOff func()) {
	if check == nil {
		s.StartPod("web-startup-monitor-a", "monitor", 0)
	}
	m := monitor{store: s.Store, revision: 2, node: nodetest.Name, podLogDir: s.Logs.Dir, timeout: 20 * time.Second, check: check}
	ctx, cancel := context.WithCancel(s.t.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := m.run(ctx); err != nil || ctx.Err() == nil {
			s.t.Errorf("the monitor exited by itself: %v", err)
		}
	}()
	powerOff = func() { cancel(); <-done }
	s.t.Cleanup(powerOff)
	return powerOff
}

func (s scene) expect(after time.Duration, onDisk, proven int32, monitored bool) {
	s.t.Helper()
	time.Sleep(after)
	synctest.Wait()
	if s.OnDisk() != onDisk || s.Proven() != proven || (s.Monitor(2) != nil) != monitored {
		s.t.Fatalf("on disk %d, proven %d, manifests %s", s.OnDisk(), s.Proven(), nodetest.Names(s.ManifestDir))
	}
}

func TestFinishedMonitorRemovesItselfAndIdles(t *testing.T) {
	play(t, true, func(s scene) {
		check := &checker{}
		s.boot(check)
		s.expect(5*time.Second, 2, 1, true)
		check.ready.Store(true)
		s.expect(4*time.Second, 2, 2, false)
		calls := check.calls.Load()
		if s.expect(time.Hour, 2, 2, false); check.calls.Load() != calls {
			s.t.Error("it went on checking")
		}
	})
}

func TestMonitorThatFindsAnotherRevisionLeavesItAlone(t *testing.T) {
	for _, when := range []time.Duration{0, 10 * time.Second} {
		play(t, true, func(s scene) {
			if when > 0 {
				s.boot(&checker{})
				s.expect(when, 2, 1, true)
			}
			s.Do(s.Swap(3, nodetest.WithPod(nodetest.Revision("three"), "web-startup-monitor")))
			s.boot(&checker{})
			if s.expect(time.Hour, 3, 1, false); s.Monitor(3) == nil {
				s.t.Error("the next revision's monitor was removed")
			}
		})
	}
}

func TestMonitorFallsBackWithTheCheckersReasonAfterTheOldPodsGrace(t *testing.T) {
	for _, installer := range []string{"keelson", "library-go"} {
		play(t, true, func(s scene) {
			if installer == "library-go" {
				must.Succeed(s.t, os.Remove(s.Resource(".web-pod.pending.json")))
			}
			s.boot(&checker{})
			s.expect(49*time.Second, 2, 1, true)
			s.expect(2*time.Second, 1, 1, false)
			const message = "the pod was not ready within 20s; check: cannot use [redacted]"
			if got := s.Manifest().Annotations; got[api.FallbackForRevision] != "2" || got[api.FallbackReason] != "NoEtcd" || got[api.FallbackMessage] != message {
				s.t.Errorf("after %s: %v", installer, got)
			}
		})
	}
}

func TestCheckerThatFailsDecidesNothing(t *testing.T) {
	play(t, true, func(s scene) {
		check := &checker{}
		check.broken.Store(true)
		s.boot(check)
		s.expect(3*time.Minute, 2, 1, true)
		check.broken.Store(false)
		s.expect(2*time.Second, 1, 1, false)
	})
}

func TestMonitorThatMayNotRevertReportsAndWaits(t *testing.T) {
	play(t, false, func(s scene) {
		check := &checker{}
		s.boot(check)
		s.expect(time.Minute, 2, 1, true)
		if record, _ := s.Pending(s.Manifest()); record.Failure == nil || record.Failure.Reason != "NoEtcd" {
			s.t.Errorf("the installer would read %+v", record)
		}
		check.ready.Store(true)
		s.expect(4*time.Second, 2, 2, false)
	})
}

func TestMonitorOutlastsAHoldAndAPowerCut(t *testing.T) {
	play(t, true, func(s scene) {
		hold := s.Hold()
		s.Start("new", api.FailedStartLimit-1)("bad flag")
		powerOff := s.boot(nil)
		s.expect(time.Minute, 2, 1, true)
		must.Succeed(s.t, os.Remove(hold))
		s.expect(retryInterval+time.Second, 1, 1, true)
		powerOff()
		s.boot(nil)
		if s.expect(15*time.Second, 1, 1, true); nodetest.Read(s.InManifests("web-pod.stand-in.yaml")) == "" {
			s.t.Error("the fallback has not started, and nothing stands in")
		}
		s.Start("fallback", 0)
		s.expect(time.Second, 1, 1, false)
	})
}

func TestCommandIntroducesItselfToTheChecker(t *testing.T) {
	n, check := nodetest.New(t), &checker{}
	n.Write(n.Resource("kubeconfig"), `{clusters: [{name: c, cluster: {server: "https://localhost:6443"}}], contexts: [{name: c, context: {cluster: c}}], current-context: c}`)
	cmd := NewCommand(check, nil)
	cmd.SetArgs([]string{
		"--target-name=web", "--node-name=a", "--revision=2", "--resource-dir", n.ResourceDir, "--manifests-dir", n.ManifestDir,
		"--installer-lock-file", n.LockFile, "--kubeconfig", n.Resource("kubeconfig"),
	})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := cmd.ExecuteContext(ctx); err != nil || check.node != "a" || check.host != "https://localhost:6443" {
		t.Errorf("got %v, node %q, host %q", err, check.node, check.host)
	}
}

func TestMonitorFindsASetsManifestAndGoesBackToItsOriginal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := nodetest.New(t).AsSet(api.ForeignAdopt)
		n.Write(n.ManifestPath(), nodetest.Foreign("--x=1"))
		s := scene{n, t, n.Do(n.Swap(2, nodetest.WithMonitor(nodetest.Imported("--x=1"))))}
		n.Store = locate(n.Unclaimed(), nodetest.Operand)
		s.boot(nil)
		s.expect(time.Second, 2, 0, true)
		s.Start("new", api.FailedStartLimit)("")
		s.expect(time.Second, 0, 0, true)
		s.Start("fallback", 0)
		s.expect(time.Second, 0, 0, false)
		if names := nodetest.Names(n.ManifestDir); names != nodetest.ManifestFile || n.Manifest().Annotations[api.FallbackForRevision] != "2" {
			t.Errorf("manifests %s; in place: %+v", names, n.Manifest())
		}
	})
}
