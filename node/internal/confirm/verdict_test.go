package confirm

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/node/internal/evidence"
)

// timeline holds what is observed from each second on.
type timeline map[int]observation

func TestVerdict(t *testing.T) {
	var (
		absent  = observation{started: No, ready: No}
		nothing = observation{started: No, ready: No, idle: true}
		unready = observation{started: Yes, ready: No}
		ready   = observation{started: Yes, ready: Yes}
	)
	after := func(o observation, failedStarts int) observation { o.failedStarts = failedStarts; return o }
	const confirmed = "confirmed"
	for name, c := range map[string]struct {
		seen       timeline
		at         int
		want       string
		revertible bool
	}{
		"ready for the soak":                    {timeline{0: absent, 2: ready}, 12, confirmed, false},
		"a break restarts the soak":             {timeline{0: ready, 9: unready, 10: ready}, 20, confirmed, false},
		"so does a crash between two looks":     {timeline{0: ready, 9: after(ready, 1)}, 19, confirmed, false},
		"old crashes do not count once ready":   {timeline{0: after(ready, 5)}, 10, confirmed, false},
		"a mirror that lags is waited for":      {timeline{0: {started: Yes, ready: Yes, awaitsMirror: true}, 5: ready}, 15, confirmed, false},
		"a missing mirror restarts nothing":     {timeline{0: {started: Yes, ready: Yes, awaitsMirror: true}}, 70, confirmed, false},
		"third failed start":                    {timeline{0: after(unready, 2), 14: after(unready, 3)}, 14, api.ReasonCrashLooping, true},
		"deadline runs from the new pod":        {timeline{0: absent, 130: unready}, 430, api.ReasonNotReady, true},
		"no pod, and nothing runs":              {timeline{0: absent, 120: nothing}, 165, api.ReasonPodNeverStarted, true},
		"no pod, but the old one may still run": {timeline{0: absent}, 165, api.ReasonPodNeverStarted, false},
		"rejected":                              {timeline{0: absent, 1: {rejection: "OutOfcpu"}}, 1, api.ReasonPodRejected, true},
		"starts unseen, so after the grace":     {timeline{0: {ready: No}}, 420, api.ReasonNotReady, true},
		"no evidence reverts nothing":           {timeline{0: {started: Yes}}, 600, api.ReasonReadinessUnknown, false},
	} {
		t.Run(name, func(t *testing.T) {
			l := limits{grace: 2 * time.Minute, ready: 5 * time.Minute, soak: 10 * time.Second, mirror: time.Minute}
			var p progress
			var o observation
			for second := 0; second <= c.at; second++ {
				if next, changes := c.seen[second]; changes {
					o = next
				}
				now := time.Duration(second) * time.Second
				p = p.next(o, l, now)
				v, got := p.decide(o, l, now), ""
				if v.confirmed {
					got = confirmed
				} else if v.failure != nil {
					got = v.failure.Reason
				}
				if second < c.at && got != "" || second == c.at && (got != c.want || v.revertible != c.revertible) {
					t.Fatalf("at %d s: %q, revertible %t", second, got, v.revertible)
				}
			}
		})
	}
}

func TestStandInWithoutLogsGoesByTheProbe(t *testing.T) {
	refused, passed := sight{probe: evidence.Result{Answer: evidence.Failed, Err: errTest{}}}, sight{probe: evidence.Result{Answer: evidence.Passed}}
	if got := (rescue{}).next(passed, 0, 0).stage; got != rescueOver {
		t.Errorf("a fallback that answers gives stage %d", got)
	}
	var r rescue
	for _, step := range []struct {
		second int
		seen   sight
		want   rescueStage
	}{{74, refused, rescueWaiting}, {75, refused, rescueStandingIn}, {80, passed, rescueStandingIn}, {110, passed, rescueOver}} {
		if r = r.next(step.seen, 15*time.Second, time.Duration(step.second)*time.Second); r.stage != step.want {
			t.Errorf("at %d s: stage %d, want %d", step.second, r.stage, step.want)
		}
	}
}

type errTest struct{}

func (errTest) Error() string { return "refused" }

func TestMessageHidesEachFormOfAPrivateValue(t *testing.T) {
	private := slices.Values([][]byte{
		[]byte("hunter2\n"), []byte("user: admin\n}\ntoken: 0123456789abcdefghijklmnop\n"), {}, []byte("abc"), []byte("bcd"),
	})
	for text, want := range map[string]string{
		"bad password hunter2!":               "bad password [redacted]!",
		"line user: admin }":                  "line [redacted] }",
		"token=0123456789abcdefghijklmnop":    "token=[redacted]",
		"89abcdefghijklmnop was cut":          "[redacted] was cut",
		"as base64 aHVudGVyMgo=":              "as base64 [redacted]",
		"overlap abcd":                        "overlap [redacted]",
		"\x1b[31mred\x00\r\n\xffend\u202e":    "[31mred end",
		"hunter2" + strings.Repeat("x", 2000): "..." + strings.Repeat("x", detailLimit),
	} {
		if got := explain("failed", []detail{{"log", text}}, private); got != "failed; log: "+want {
			t.Errorf("%q became %q", text, got)
		}
	}
}
