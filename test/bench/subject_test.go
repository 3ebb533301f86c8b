package bench

import (
	"strconv"
	"testing"
	"time"

	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/test/harness"
)

const (
	// quietPeriod is longer than any pause within a rollout's tidying up.
	quietPeriod = 2500 * time.Millisecond
	// warmUp is how long a new Keelson operator watches the nodes before it stops a serving pod.
	warmUp = 10 * time.Second
)

// A subject is an operand that is handed from one operator to the next.
type subject struct {
	*harness.Operand
	auditor

	operator *harness.Operator
	prober   *harness.Prober
	// stall, if set, returns the longest wait of a client since it was last called.
	stall   func() time.Duration
	changes int
}

func newSubject(b *testing.B, o *harness.Operand) *subject {
	s := &subject{Operand: o}
	s.auditor = auditor{b, o.Env.Cluster, func(event auditv1.Event) party {
		return map[string]party{
			s.operator.User: byOperator,
			"system:serviceaccount:" + o.Namespace + ":" + api.Scope("").InstallerAccount(): byPods,
		}[event.User.Username]
	}}
	return s
}

// handTo returns when a new operator has every node at the latest revision, and is at rest.
func (s *subject) handTo(build harness.Build, minReady *time.Duration) {
	if s.operator != nil {
		s.operator.Kill()
	}
	mark, err := s.Env.MarkAudit()
	must.Succeed(s.b, err)
	s.Settings.MinReady = minReady
	s.operator = s.Run(build)
	s.Eventually("the operator is at work", func() bool {
		events, err := mark.Audit()
		must.Succeed(s.b, err)
		return len(count(events, s.whose)) > 0
	})
	s.AwaitRevision(max(1, s.Status().LatestAvailableRevision))
	s.awaitQuiet(quietPeriod)
	time.Sleep(time.Until(mark.Time.Add(warmUp)))
}

var noSoak = new(time.Duration(0))

func (s *subject) measure(name string, times int) result {
	r := result{name: name}
	for range times {
		rollout := s.roll()
		progress("%s, %s: rolled out in %s", s.Name, name, seconds(rollout.took))
		r.rollouts = append(r.rollouts, rollout)
	}
	r.operatorPeak = usageOf(s.b, s.operator.PID()).peak
	return r
}

func (s *subject) roll() (r rollout) {
	s.changes++
	if s.stall != nil {
		s.stall()
	}
	began := time.Now()
	r.requests = s.during(func() {
		r.installerPeak = installerPeak(s.b, s.Namespace, func() {
			r.took = timed(func() { s.Roll(strconv.Itoa(s.changes)) })
		})
		s.awaitQuiet(quietPeriod)
	})
	if s.stall != nil {
		r.stall = s.stall()
	}
	r.observe(s.b, s.prober.Timeline().Since(began))
	return r
}

// observe also checks that an operand which names its processes had one new one on each node.
func (r *rollout) observe(b *testing.B, timeline harness.Timeline) {
	r.mostDown = timeline.MostDown()
	for node := range timeline {
		r.downtime = max(r.downtime, timeline.Downtime(node))
		if boots := timeline.Boots(node); len(boots) > 0 && (len(boots) != 2 || boots[1] != boots[0]+1) {
			b.Errorf("%s ran revisions %v, which is not one clean rollout", node, boots)
		}
	}
}
