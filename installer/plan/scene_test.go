package plan_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	operatorv1 "github.com/openshift/api/operator/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/installer/plan"
	"github.com/keelson-project/keelson/status"
)

// A scene is a cluster in which nothing happens but what a transcript says.
type scene struct {
	t *testing.T
	plan.Snapshot
	memory     plan.Memory
	dead       map[string]bool
	conditions map[string]metav1.Condition
	wake       time.Time
	serial     int64
	showTurn   bool
	turn       plan.Turn
	output     strings.Builder
}

func newScene(t *testing.T) *scene {
	return &scene{
		t: t, dead: map[string]bool{}, conditions: map[string]metav1.Condition{},
		Snapshot: plan.Snapshot{Now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), Revisions: map[int32]plan.Revision{}},
	}
}

func (s *scene) number(text string) int32 {
	n, err := strconv.ParseInt(text, 10, 32)
	if err != nil {
		s.t.Fatal(err)
	}
	return int32(n)
}

func (s *scene) duration(text string) time.Duration {
	d, err := time.ParseDuration(text)
	if err != nil {
		s.t.Fatal(err)
	}
	return d
}

func (s *scene) member(name string) *plan.Member {
	return &s.Members[slices.IndexFunc(s.Members, func(m plan.Member) bool { return m.Status.NodeName == name })]
}

// run takes a command about the cluster, or else a node's name and what happens there.
func (s *scene) run(words []string) {
	switch verb, args := words[0], words[1:]; verb {
	case "nodes": // at the latest revision, if there is one, and long known to the operator
		defer func() {
			s.renew()
			s.memory.Recall(&s.Snapshot)
			s.Now = s.Now.Add(10 * time.Second)
		}()
		for _, name := range args {
			m := plan.Member{Status: operatorv1.NodeStatus{NodeName: name, CurrentRevision: s.Latest}, Node: plan.Node{Ready: true}}
			if s.Latest > 0 {
				s.start(&m, s.Latest)
			}
			s.Members = append(s.Members, m)
		}
	case "revision":
		s.serial++
		s.Latest = s.number(args[0])
		s.Revisions[s.Latest] = plan.Revision{Digest: fmt.Sprint("digest-", s.serial), Allowance: api.ReadyTimeout}
	case "wait":
		s.settle()
		end := s.Now.Add(s.duration(args[0]))
		for !s.wake.IsZero() && s.wake.Before(end) {
			s.Now = s.wake
			s.settle()
		}
		s.Now = end
	case "restart-operator":
		s.memory = plan.Memory{}
	case "min-ready":
		s.Policy.MinReady = new(s.duration(args[0]))
	case "min-available":
		s.Policy.MinAvailable = new(int(s.number(args[0])))
	case "canary":
		s.Policy.Canary = int(s.number(args[0]))
	case "rival": // with a name, or none
		s.Rival, s.showTurn = strings.Join(args, ""), true
	case "repair":
		s.Policy.Repair = true
	case "pause", "resume":
		s.Policy.Paused = verb == "pause"
	default:
		for name := range strings.SplitSeq(verb, ",") {
			if m := s.member(name); !s.onNode(m, args[0], args[1:]) {
				s.onInstaller(m, args[0], args[1:])
			}
		}
	}
}

func (s *scene) start(m *plan.Member, revision int32) {
	s.serial++
	m.Mirror = plan.Mirror{
		Identity: fmt.Sprint("pod-", s.serial), Revision: revision, Digest: s.Revisions[revision].Digest, Running: true, Ready: true,
	}
}

func (s *scene) onNode(m *plan.Member, verb string, args []string) bool {
	switch verb {
	case "dies", "returns":
		s.dead[m.Status.NodeName] = verb == "dies"
	case "is-drained", "is-uncordoned":
		m.Node.Drained = verb == "is-drained"
	case "is-held", "is-released":
		m.Held = verb == "is-held"
	case "is-vetoed":
		m.Veto = strings.Join(args, " ")
	case "is-asked-to":
		m.Request = api.Request(args[0])
	case "is-removed":
		s.Members = slices.DeleteFunc(s.Members, func(other plan.Member) bool { return other.Status.NodeName == m.Status.NodeName })
	case "runs":
		s.start(m, s.number(args[0]))
	case "falls-back":
		s.start(m, m.Status.CurrentRevision)
		m.Mirror.FallbackFor, m.Mirror.FallbackCause = s.Latest, "NeverReady: no answer"
	case "is-ready", "is-unready":
		m.Mirror.Ready, m.Mirror.Running, m.Mirror.Problem = verb == "is-ready", true, ""
	case "crashes":
		m.Mirror.Ready, m.Mirror.Running, m.Mirror.Problem = false, false, "container operand exited with code 1"
		m.Mirror.Restarts++
	case "is-rejected":
		m.Mirror.Ready, m.Mirror.Running, m.Mirror.Rejected = false, false, true
	case "is-edited":
		s.start(m, m.Mirror.Revision)
		m.Mirror.Altered = true
	case "has-no-pod":
		m.Mirror = plan.Mirror{}
	case "is-library-gos-target":
		m.Status.TargetRevision = s.Latest
		m.Installers = []plan.Installer{{Pod: api.Scope("").InstallerPod(s.Latest, 0, m.Status.NodeName), Revision: s.Latest}}
	default:
		return false
	}
	return true
}

func (s *scene) onInstaller(m *plan.Member, verb string, args []string) {
	if len(m.Installers) == 0 {
		s.t.Fatalf("%s %s: there is no installer\n%s", m.Status.NodeName, verb, &s.output)
	}
	installer := &m.Installers[len(m.Installers)-1]
	installer.Started = true
	switch verb {
	case "stages": // with any of: down, in-place
		s.serial++
		installer.Permitted = false
		installer.Report = api.Report{
			Phase: api.PhaseStaged, Challenge: fmt.Sprint(s.serial), Health: api.HealthServing,
			OnDisk: m.Mirror.Revision, InPlace: slices.Contains(args, "in-place"),
		}
		if slices.Contains(args, "down") {
			installer.Report.Health = api.HealthDown
		}
		if installer.Report.InPlace {
			installer.Report.OnDisk = installer.Revision
		}
	case "is-blocked":
		installer.Report = api.Report{Phase: api.PhaseBlocked, OnDisk: m.Mirror.Revision, Message: strings.Join(args, " ")}
	case "finds-a-foreign-manifest":
		m.Mirror.Revision, m.Mirror.Digest = 0, ""
		installer.Report = api.Report{Phase: api.PhaseBlocked, Reason: api.ReasonForeignManifest, Message: "the file differs"}
	case "cannot-pull":
		installer.Pulling, installer.Problem = args[0], "image "+args[0]+" cannot be pulled"
	case "confirms":
		if m.Mirror.Revision != installer.Revision || !m.Mirror.Ready || m.Mirror.Altered {
			s.start(m, installer.Revision)
		}
		installer.Report = api.Report{Phase: api.PhaseConfirmed}
	case "ends":
		installer.Report = api.Report{Phase: api.Phase(args[0]), Message: strings.Join(args[1:], " ")}
	default:
		s.t.Fatalf("unknown command %q", verb)
	}
}

func (s *scene) say(format string, args ...any) { fmt.Fprintf(&s.output, "  "+format+"\n", args...) }

func (s *scene) renew() {
	for i := range s.Members {
		if m := &s.Members[i]; !s.dead[m.Status.NodeName] {
			m.Node.Renewed = s.Now
		}
	}
}

// settle carries out decisions until there are no more, and then shows the conditions that have changed.
func (s *scene) settle() {
	for range 10 {
		s.renew()
		s.memory.Recall(&s.Snapshot)
		decision, before := plan.Decide(&s.Snapshot), s.output.Len()
		if s.apply(&decision); s.output.Len() == before {
			s.report(&decision)
			return
		}
	}
	s.t.Fatalf("the planner does not come to rest\n%s", &s.output)
}

func (s *scene) apply(d *plan.Decision) {
	describe := func(n operatorv1.NodeStatus) string {
		text := fmt.Sprintf("current %d, target %d", n.CurrentRevision, n.TargetRevision)
		if n.LastFailedRevision != 0 {
			text += fmt.Sprintf(", failed %d (%s, %d+%d)", n.LastFailedRevision, n.LastFailedReason, n.LastFailedCount, n.LastFallbackCount)
		}
		return text
	}
	for i, next := range d.Nodes {
		if describe(next) != describe(s.Members[i].Status) {
			s.say("commit %s: %s", next.NodeName, describe(next))
		}
		s.Members[i].Status = next
	}
	if g := d.Grant; g != nil {
		s.say("permit %s, soak %s", g.Pod, g.Permit.Soak)
		m := s.member(g.Node)
		m.Installers[slices.IndexFunc(m.Installers, func(i plan.Installer) bool { return i.Pod == g.Pod })].Permitted = true
	}
	for _, pod := range d.Remove {
		s.say("delete %s", pod)
		for i := range s.Members {
			s.Members[i].Installers = slices.DeleteFunc(s.Members[i].Installers, func(i plan.Installer) bool { return i.Pod == pod })
		}
	}
	for _, l := range d.Launch {
		m, pod := s.member(l.Node), api.Scope("").InstallerPod(l.Revision, l.Retry, l.Node)
		s.say("create %s", pod)
		m.Installers = append(m.Installers, plan.Installer{Pod: pod, Revision: l.Revision, Retry: l.Retry, Digest: s.Revisions[l.Revision].Digest})
	}
	for _, node := range d.Served {
		s.say("request done on %s", node)
		s.member(node).Request = ""
	}
}

func (s *scene) report(d *plan.Decision) {
	conditions, wake := plan.Conditions(&s.Snapshot, d, func(conditionType string) bool {
		return s.conditions[conditionType].Status == metav1.ConditionTrue
	})
	if s.wake = d.Wake; s.wake.IsZero() || !wake.IsZero() && wake.Before(s.wake) {
		s.wake = wake
	}
	if s.showTurn && d.Turn != s.turn {
		s.turn = d.Turn
		s.say("turn: %s", []string{"none", "preparing", "disrupting"}[d.Turn])
	}
	for _, c := range conditions {
		if old, known := s.conditions[c.Type]; c != old && (known || status.Abnormal(c)) {
			s.say("%s", strings.TrimSpace(fmt.Sprintf("%s=%s %s", c.Type, c.Status, strings.ReplaceAll(c.Message, "\n", "\n      "))))
		}
		s.conditions[c.Type] = c
	}
}
