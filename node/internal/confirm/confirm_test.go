package confirm_test

import (
	"context"
	"errors"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/node/internal/confirm"
	"github.com/keelson-project/keelson/node/internal/nodetest"
	"github.com/keelson-project/keelson/node/internal/store"
)

type mirror struct {
	mu      sync.Mutex
	pod     *corev1.Pod
	patches int
}

func (m *mirror) Get() (*corev1.Pod, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.pod, m.pod != nil
}

func (m *mirror) Changed() <-chan struct{} { return nil }

func (m *mirror) Annotate(context.Context, metav1.ObjectMeta) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.patches++
	return nil
}

// show takes the API away when pod is nil. It returns the patches so far.
func (m *mirror) show(pod *corev1.Pod) int {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.pod = pod
	return m.patches
}

// A scene is a node that has just swapped revision 2 in for a running 1, with no API.
type scene struct {
	*nodetest.Node
	t       *testing.T
	first   store.Trial
	trial   store.Trial
	stopOld func(string)
	mirror  mirror

	stop    context.CancelFunc
	done    chan struct{}
	outcome confirm.Outcome
	err     error
}

func play(t *testing.T, second content.Set, script func(*scene)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		s := &scene{Node: nodetest.New(t), t: t}
		s.first = s.Install(1, nodetest.Revision("one"))
		s.stopOld = s.Start("old", 0)
		swap := s.Swap(2, second)
		swap.Permit.Soak = 10 * time.Second
		s.trial = s.Do(swap)
		script(s)
	})
}

func two() content.Set { return nodetest.Revision("two") }

func (s *scene) judge() {
	var ctx context.Context
	ctx, s.stop = context.WithCancel(s.t.Context())
	done := make(chan struct{})
	s.done = done
	go func() {
		defer close(done)
		s.outcome, s.err = confirm.Judge{Store: s.Store, Logs: s.Logs, Mirror: &s.mirror}.Run(ctx, s.trial)
	}()
	s.t.Cleanup(func() { <-done })
	synctest.Wait()
}

func (s *scene) after(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// expect lets time pass. The empty phase is no outcome yet.
func (s *scene) expect(d time.Duration, phase api.Phase, reason string) {
	s.t.Helper()
	s.after(d)
	var got confirm.Outcome
	select {
	case <-s.done:
		must.Succeed(s.t, s.err)
		got = s.outcome
	default:
	}
	if got.Phase != phase || got.Reason != reason {
		s.t.Fatalf("got %+v, want %q %q", got, phase, reason)
	}
}

func (s *scene) crashLoop(output string) {
	s.stopOld("")
	for start := range api.FailedStartLimit {
		if s.OnDisk() != 2 {
			s.t.Fatalf("reverted after %d starts", start)
		}
		exit := s.Start("new", start)
		s.after(time.Second)
		exit(output)
		s.after(300 * time.Millisecond)
	}
}

func (s *scene) standIn() string { return nodetest.Read(s.InManifests("web-pod.stand-in.yaml")) }

func TestOldPodNeverConfirmsTheNewOne(t *testing.T) {
	play(t, two(), func(s *scene) {
		s.mirror.show(nodetest.MirrorOf(s.first.Manifest, "old", true))
		s.judge()
		s.expect(25*time.Second, "", "")
		s.stopOld("")
		s.Start("new", 0)
		s.expect(15*time.Second, "", "")
		s.mirror.show(nodetest.MirrorOf(s.trial.Manifest, "new", true))
		s.expect(9*time.Second, "", "")
		if s.Proven() != 1 {
			s.t.Error("the link moved before the soak ended")
		}
		s.expect(2*time.Second, api.PhaseConfirmed, "")
		if _, pending := s.Pending(s.Manifest()); pending || s.Proven() != 2 {
			s.t.Errorf("pending %t, proven %d", pending, s.Proven())
		}
	})
}

func TestReadyMirrorDoesNotOutweighAnExitOnTheNode(t *testing.T) {
	play(t, two(), func(s *scene) {
		s.stopOld("")
		exit := s.Start("new", 0)
		s.mirror.show(nodetest.MirrorOf(s.trial.Manifest, "new", true))
		s.judge()
		s.after(5 * time.Second)
		exit("")
		s.expect(20*time.Second, "", "")
	})
}

func TestCrashingPodFallsBackEarlyWithItsOwnErrorAndNoAPI(t *testing.T) {
	play(t, two(), func(s *scene) {
		s.judge()
		s.crashLoop("starting\ncannot parse \"key of two\"\n")
		s.Start("fallback", 0)
		s.expect(time.Second, api.PhaseReverted, api.ReasonCrashLooping)
		const want = `container main: starting cannot parse "[redacted]"`
		if pod := s.Manifest(); s.OnDisk() != 1 || !strings.HasSuffix(s.outcome.Message, want) || pod.Annotations[api.FallbackMessage] != s.outcome.Message {
			s.t.Errorf("message %q, in place %+v", s.outcome.Message, pod.ObjectMeta)
		}
	})
}

func TestResumedInstallerCanStillRevert(t *testing.T) {
	play(t, two(), func(s *scene) {
		again := s.Swap(2, two())
		again.Serving = false
		s.trial = s.Do(again)
		s.judge()
		s.crashLoop("")
		s.Start("fallback", 0)
		s.expect(time.Second, api.PhaseReverted, api.ReasonCrashLooping)
	})
}

func TestPodThatWasNotSwappedIsNeverReverted(t *testing.T) {
	play(t, two(), func(s *scene) {
		must.Succeed(s.t, os.Remove(s.Resource(".web-pod.pending.json")))
		s.stopOld("")
		s.Start("new", 40)("")
		s.trial = s.Do(s.Swap(2, two()))
		s.judge()
		s.expect(time.Second, "", "")
		s.Start("new", 43)("")
		s.expect(time.Second, api.PhaseOperandFailed, api.ReasonCrashLooping)
	})
}

func TestPodThatNeverAppearsIsRevertedOnlyIfNothingRuns(t *testing.T) {
	for _, phase := range []api.Phase{api.PhaseReverted, api.PhaseOperandFailed} {
		play(t, two(), func(s *scene) {
			s.mirror.show(nodetest.MirrorOf(s.first.Manifest, "old", true))
			s.judge()
			if phase == api.PhaseReverted {
				s.stopOld("")
			}
			s.expect(74*time.Second, "", "")
			s.after(2 * time.Second)
			s.Start("fallback", 0)
			s.expect(time.Second, phase, api.ReasonPodNeverStarted)
		})
	}
}

func TestRejectionOnTheOldMirrorIsShown(t *testing.T) {
	play(t, two(), func(s *scene) {
		s.trial.Record.Served = false
		s.judge()
		s.stopOld("")
		old := nodetest.MirrorOf(s.first.Manifest, "old", false)
		old.Status = corev1.PodStatus{Phase: corev1.PodFailed, Reason: "OutOfcpu", Message: "Node didn't have enough resource"}
		s.mirror.show(old)
		s.expect(time.Second, api.PhaseOperandFailed, api.ReasonPodRejected)
		if !strings.Contains(s.outcome.Message, "OutOfcpu") {
			s.t.Error(s.outcome.Message)
		}
	})
}

func TestAdministratorsEditOrHoldStopsARevert(t *testing.T) {
	play(t, two(), func(s *scene) {
		s.judge()
		path := s.InManifests("web-pod.yaml")
		s.Write(path, strings.Replace(nodetest.Read(path), "web:1", "web:fixed", 1))
		s.crashLoop("")
		if <-s.done; !errors.Is(s.err, store.ErrChanged) || !strings.Contains(nodetest.Read(path), "web:fixed") {
			s.t.Errorf("got %v", s.err)
		}
	})
	play(t, two(), func(s *scene) {
		s.judge()
		s.Hold()
		s.crashLoop("")
		<-s.done
		if _, held := errors.AsType[*store.Problem](s.err); !held || s.OnDisk() != 2 {
			s.t.Errorf("got %v with %d on disk", s.err, s.OnDisk())
		}
	})
}

func TestNudgeWaitsForTheOldPodAndEndsWithTheNew(t *testing.T) {
	play(t, two(), func(s *scene) {
		old, manifest := nodetest.MirrorOf(s.first.Manifest, "old", true), nodetest.Read(s.InManifests("web-pod.yaml"))
		s.mirror.show(old)
		s.judge()
		s.after(20 * time.Second)
		draining := s.mirror.show(old)
		s.stopOld("")
		s.after(500 * time.Millisecond)
		s.Start("new", 0)
		s.after(10 * time.Second)
		if total := s.mirror.show(old); draining != 0 || total != 2 || manifest != nodetest.Read(s.InManifests("web-pod.yaml")) {
			s.t.Errorf("%d patches while draining and %d in all; want 0 and 2, and no second rename", draining, total)
		}
	})
}

func TestNudgeWithNoAPILeavesAManifestThatMayStay(t *testing.T) {
	play(t, two(), func(s *scene) {
		s.judge()
		s.stopOld("")
		s.after(1200 * time.Millisecond)
		if s.Manifest().Annotations[api.AnnotationNudge] == "" || !s.Swap(2, two()).Reported.InPlace {
			s.t.Errorf("in place: %+v", s.Manifest().ObjectMeta)
		}
		s.Start("new", 0)
		s.expect(11*time.Second, api.PhaseConfirmed, "")
	})
}

func TestStandInServesUntilTheKubeletStartsTheFallback(t *testing.T) {
	for _, end := range []string{"the fallback starts", "SIGTERM"} {
		play(t, two(), func(s *scene) {
			s.judge()
			s.crashLoop("")
			if s.after(9 * time.Second); s.standIn() != "" {
				s.t.Fatal("the stand-in came before the kubelet had its time")
			}
			if s.after(2 * time.Second); !strings.Contains(s.standIn(), `"name":"web-stand-in"`) || s.OnDisk() != 1 {
				s.t.Fatalf("the stand-in is %q", s.standIn())
			}
			if end == "SIGTERM" {
				s.stop()
			} else {
				s.Start("fallback", 0)
			}
			s.expect(time.Second, api.PhaseReverted, api.ReasonCrashLooping)
			if got := nodetest.Names(s.ManifestDir); got != "web-pod.yaml" {
				s.t.Errorf("after %s the manifests are %s", end, got)
			}
		})
	}
}

func TestInstallerLeavesTheVerdictToAMonitor(t *testing.T) {
	monitored := func() content.Set { return nodetest.WithPod(two(), "web-startup-monitor") }
	decide := func(s *scene, f func(store.Locked) error) { must.Succeed(s.t, s.Update(s.t.Context(), f)) }
	prove := func(s *scene) {
		s.Prove(s.trial)
		decide(s, func(l store.Locked) error { return l.RemoveMonitor(l.Monitor(2)) })
	}
	play(t, monitored(), func(s *scene) {
		s.judge()
		s.crashLoop("")
		if s.expect(20*time.Second, "", ""); s.OnDisk() != 2 {
			s.t.Fatal("the installer reverted")
		}
		decide(s, func(l store.Locked) error {
			_, err := l.Revert(s.t.Context(), s.trial, s.first.Manifest, store.Problem{Reason: "Theirs"}, store.Handover{})
			return err
		})
		s.expect(time.Second, api.PhaseReverted, "Theirs")
	})
	play(t, monitored(), func(s *scene) {
		s.stopOld("")
		s.Start("new", 0)
		s.judge()
		if s.expect(20*time.Second, "", ""); s.Proven() != 1 {
			s.t.Fatal("the installer moved the link")
		}
		prove(s)
		s.expect(time.Second, api.PhaseConfirmed, "")
	})
	play(t, monitored(), func(s *scene) {
		s.judge()
		prove(s)
		s.crashLoop("")
		s.expect(time.Second, api.PhaseOperandFailed, api.ReasonCrashLooping)
	})
}
