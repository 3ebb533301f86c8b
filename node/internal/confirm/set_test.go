package confirm_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/node/internal/nodetest"
)

// adopt plays a scene in which revision 2 has just replaced a foreign manifest.
func adopt(t *testing.T, noNudge bool, script func(*scene)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		s := &scene{Node: nodetest.New(t).AsSet(api.ForeignAdopt), t: t}
		s.Write(s.ManifestPath(), nodetest.Foreign("--x=1"))
		s.mirror.show(nodetest.MirrorOf(s.Manifest(), "old", true))
		s.stopOld = s.Start("old", 0)
		swap := s.Swap(2, nodetest.Imported("--x=1"))
		swap.NoNudge, swap.Permit.Soak = noNudge, 10*time.Second
		s.trial = s.Do(swap)
		script(s)
	})
}

func TestNudgeCanBeTurnedOffForTheSwapAndItsFallback(t *testing.T) {
	for _, off := range []bool{false, true} {
		adopt(t, off, func(s *scene) {
			check := func(what string) {
				if reoffered, patches := s.Manifest().Annotations[api.AnnotationNudge] != "", s.mirror.show(nil); reoffered == off || (patches > 0) == off {
					s.t.Errorf("%s with nudging off=%t: offered again %t, %d patches", what, off, reoffered, patches)
				}
			}
			s.stopOld("")
			s.judge()
			s.after(5 * time.Second)
			check("the swap")
			s.crashLoop("")
			s.after(15 * time.Second)
			check("the fallback")
			if (s.standIn() == "") != off {
				s.t.Errorf("off=%t: a stand-in must wait only for a kubelet that may have parked the pod", off)
			}
			s.Start("fallback", 0)
			s.expect(time.Second, api.PhaseReverted, api.ReasonCrashLooping)
			if pod := s.Manifest(); content.FallbackFor(pod) != 2 || s.OnDisk() != 0 || s.standIn() != "" {
				s.t.Errorf("in place: %+v", pod.ObjectMeta)
			}
		})
	}
}
