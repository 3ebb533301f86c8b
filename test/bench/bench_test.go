package bench

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/test/cluster"
	"github.com/keelson-project/keelson/test/harness"
)

var (
	rollouts = flag.Int("rollouts", 5, "how many rollouts each Keelson figure is the median of")
	idle     = flag.Duration("idle", time.Minute, "how long to count the requests of an idle operator")
	baseline = flag.Bool("baseline", true, "measure library-go too")
	detailed = flag.Bool("requests", false, "list requests by verb and resource")
)

// BenchmarkRollout gives one operand to each operator in turn. Keelson without
// a soak goes first, so that the two at default settings both find enough old
// revisions to prune.
func BenchmarkRollout(b *testing.B) {
	if b.N > 1 || *rollouts < 1 {
		b.Fatal("run it with -benchtime=1x and at least one rollout")
	}
	builds := []harness.Build{harness.Keelson}
	if *baseline {
		builds = append(builds, harness.LibraryGo)
	}
	o := harness.Start(b, harness.Options{Nodes: 3, Builds: builds, Private: true}).Deploy(b, harness.Spec{})
	s := session{b: b, operand: o}

	o.Settings.MinReady = new(time.Duration(0))
	results := []result{s.measure("Keelson, no soak", harness.Keelson, *rollouts)}
	o.Settings.MinReady = nil
	results = append(results, s.measure("Keelson", harness.Keelson, *rollouts))
	if *baseline {
		results = append(results, s.measure("library-go", harness.LibraryGo, 1))
	}

	fmt.Printf("\n3 nodes, 10 ConfigMaps, 5 Secrets, default client rate limits; %d CPUs, cgroup v%d\n\n", runtime.NumCPU(), cluster.CgroupVersion())
	fmt.Println(summary(results, *idle))
	if *detailed {
		fmt.Println(breakdown(results))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(results[1].rollouts, rollout.seconds), "s/rollout")
}

type session struct {
	b        *testing.B
	operand  *harness.Operand
	operator *harness.Operator
	prober   *harness.Prober
	changes  int
}

func (s *session) measure(name string, build harness.Build, times int) result {
	o := s.operand
	s.operator = o.Run(build)
	defer s.operator.Kill()
	o.Eventually("the operator is at work", func() bool { return len(s.operator.Requests(time.Time{})) > 0 })
	o.AwaitRevision(max(1, o.Status().LatestAvailableRevision))
	s.awaitQuiet()

	r := result{name: name}
	for range times {
		r.rollouts = append(r.rollouts, s.roll())
		fmt.Printf("%s: rolled out in %.1f s\n", name, r.rollouts[len(r.rollouts)-1].seconds())
	}
	since := time.Now()
	time.Sleep(*idle)
	r.idle = s.requests(since)
	r.peakMiB = s.peakMiB()
	return r
}

func (s *session) roll() rollout {
	o := s.operand
	if s.prober == nil {
		s.prober = o.Probe()
	}
	s.changes++
	began := time.Now()
	o.Roll(strconv.Itoa(s.changes))
	r := rollout{took: time.Since(began)}
	s.awaitQuiet()
	r.requests = s.requests(began)
	timeline := s.prober.Timeline().Since(began)
	r.mostDown = timeline.MostDown()
	for _, node := range o.Env.Nodes {
		r.downtime = max(r.downtime, timeline.Downtime(node.Name))
		if boots := timeline.Boots(node.Name); len(boots) != 2 || boots[1] != boots[0]+1 {
			s.b.Errorf("%s ran revisions %v, which is not one clean rollout", node.Name, boots)
		}
	}
	return r
}

// awaitQuiet lets the operator finish tidying up, and its rate limiters fill again.
func (s *session) awaitQuiet() {
	for range 15 {
		since := time.Now()
		time.Sleep(3 * time.Second)
		if len(s.requests(since)) == 0 {
			return
		}
	}
}

func (s *session) requests(since time.Time) requests {
	events, err := s.operand.Env.Audit(since)
	if err != nil {
		s.b.Fatal(err)
	}
	return count(events, map[string]party{
		s.operator.User: byOperator,
		"system:serviceaccount:" + s.operand.Namespace + ":" + api.Scope("").InstallerAccount(): byInstallers,
	})
}

func (s *session) peakMiB() float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.operator.PID()))
	peak := regexp.MustCompile(`VmHWM:\s+(\d+) kB`).FindSubmatch(status)
	if peak == nil {
		s.b.Fatalf("reading the operator's memory: %v", err)
	}
	kiB, _ := strconv.ParseFloat(string(peak[1]), 64)
	return kiB / 1024
}
