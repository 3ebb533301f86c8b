package bench

import (
	"crypto/rand"
	"fmt"
	"os"
	"path"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/api/v1alpha1"
	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/test/cluster"
	"github.com/keelson-project/keelson/test/harness"
	"github.com/keelson-project/keelson/test/operand"
	"github.com/keelson-project/keelson/test/sets"
)

const rotated = "rotated"

// timings is a table that two goroutines may add to.
type timings struct {
	mu sync.Mutex
	table
}

// measure adds the median time of some work, which is told which turn it is.
func (t *timings) measure(what, until string, times int, work func(turn int)) {
	var took []time.Duration
	for turn := range times {
		took = append(took, timed(func() { work(turn) }))
	}
	progress("%s: %s", what, seconds(median(took)))
	t.mu.Lock()
	defer t.mu.Unlock()
	t.add(what, until, seconds(median(took)), fmt.Sprint(times))
}

// BenchmarkFeatures times all but the plain rollout, on three real nodes.
func BenchmarkFeatures(b *testing.B) {
	once(b)
	programs, err := sets.Build()
	must.Succeed(b, err)
	env := harness.Start(b, harness.Options{Nodes: 3, Private: true})
	t := &timings{table: table{{"What", "Until", "Time", "Median of"}}}
	o := env.Deploy(b, harness.Spec{CertSyncer: harness.Keelson, CertSecrets: map[string]harness.Data{rotated: {"key": "first"}}})
	o.Settings.MinReady, o.Settings.Keelson.Repair = noSoak, true
	operator := o.Run(harness.Keelson)
	f := newFleet(b, sets.Install(b, env.Cluster), "features", 1)
	f.sets[0].Spec.RevisionHistoryLimit = new(int32(-1))
	f.start()
	f.install()
	o.AwaitRevision(1)
	o.Roll("second")
	f.warmUp()

	timeRotation(t, o)
	t.measure("Rollout of a StaticPodSet, no soak", "`RolledOut` is True", 3, func(int) { f.roll() })
	// These two mostly wait for the kubelet, so they can share the machine.
	var waiting sync.WaitGroup
	waiting.Go(func() { timeRecovery(b, t, o) })
	f.edit(func(spec *v1alpha1.StaticPodSetSpec) { spec.Nudge = new(false) })
	t.measure("Rollout of a StaticPodSet with `nudge: false`", "`RolledOut` is True", 1, func(int) { f.roll() })
	f.edit(func(spec *v1alpha1.StaticPodSetSpec) { spec.Nudge = nil })
	waiting.Wait()
	operator.Kill()
	timeNodeCommands(b, t, o, programs.Keelson)
	timeLeadership(t, f)

	few := timePlugin(f)
	f.stop()
	f.seed(manyRevisions)
	f.start()
	f.plugin("resume", f.sets[0].Name)
	f.await()
	many := timePlugin(f)
	f.plugin("resume", f.sets[0].Name)
	f.await()
	timePruning(t, f)

	publish("3 real nodes. "+machine(b, env.Cluster)+".", t.table)
	publish("The plugin, with the API server on the same machine.", pluginTable(few, many))
}

func timeRotation(t *timings, o *harness.Operand) {
	t.measure("Certificate rotation", "the pod on every node reads the new Secret", 5, func(int) {
		value := rand.Text()
		o.SetSecret(rotated, harness.Data{"key": value})
		o.Eventually("every node has the certificate", func() bool {
			return !slices.ContainsFunc(o.Env.Nodes, func(node *cluster.Node) bool {
				return string(o.Files(node)[path.Join(operand.CertDir, "secrets", rotated, "key")]) != value
			})
		})
	})
}

// timeRecovery leaves revision 2 on every node, and a revision 3 that failed.
func timeRecovery(b *testing.B, t *timings, o *harness.Operand) {
	prober := o.Probe()
	awaitNewProcess := func(breakIt func()) {
		since := time.Now()
		time.Sleep(50 * time.Millisecond) // for a sample of the old one
		breakIt()
		o.Eventually("a new process serves", func() bool {
			timeline := prober.Timeline().Since(since)
			return slices.ContainsFunc(o.Env.Nodes, func(node *cluster.Node) bool {
				spans := timeline[node.Name]
				return len(timeline.Boots(node.Name)) > 1 && spans[len(spans)-1].Serving
			})
		})
	}
	t.measure("Repair of a deleted manifest", "the pod serves again", 1, func(int) {
		awaitNewProcess(func() { must.Succeed(b, os.Remove(o.ManifestPath(o.Env.Nodes[0]))) })
	})
	o.Eventually("the repair is over", func() bool { return len(o.Pods()) == len(o.Env.Nodes) })
	t.measure("Revert of a revision that crashes, from the change", "the old revision serves again", 1, func(int) {
		awaitNewProcess(func() { o.SetConfig(operand.Config{Behavior: operand.Behavior{Crash: "on purpose"}}) })
	})
}

func timeNodeCommands(b *testing.B, t *timings, o *harness.Operand, keelson string) {
	nodes := o.Env.Nodes
	run := func(node *cluster.Node, args ...string) {
		_, err := node.Run(b.Context(), keelson, args...)
		must.Succeed(b, err)
	}
	t.measure("`keelson node status`", "it exits", len(nodes), func(i int) { run(nodes[i], "node", "status", "--node-ip="+nodes[i].IP) })
	// The third node stays as it is, for the pruner.
	t.measure("`keelson node revert`", "it exits, when the pod serves", len(nodes)-1, func(i int) {
		run(nodes[i], "node", "revert", o.Name, "--to-revision=1", "--timeout=1m", "--node-ip="+nodes[i].IP)
	})
	last := nodes[len(nodes)-1]
	t.measure("`keelson prune`", "it exits", 1, func(int) {
		run(last, "prune", "--static-pod-name="+o.PodConfigMap(), "--resource-dir="+api.ResourceDir, "--max-eligible-revision=1")
	})
	if _, err := os.Stat(o.RevisionPath(last, 1)); err == nil {
		b.Error("the pruner left revision 1")
	}
}

func timeLeadership(t *timings, f *fleet) {
	const until = "it has answered a change to a set"
	f.stop()
	f.touch()
	t.measure("Start of the stand-alone operator", until, 1, func(int) { f.start(); f.await() })
	for _, end := range []struct {
		how    string
		signal syscall.Signal
	}{{"a clean shutdown", syscall.SIGTERM}, {"a kill", syscall.SIGKILL}} {
		leader := f.operator
		f.start()
		time.Sleep(time.Second) // for the second to be standing by
		t.measure("Failover after "+end.how, "the standby has done the same", 1, func(int) {
			must.Succeed(f.b, leader.Signal(end.signal))
			<-leader.Done()
			f.touch()
			f.await()
		})
	}
}

func timePruning(t *timings, f *fleet) {
	oldest := int32(1)
	for _, limit := range []int32{5, 1} {
		kept := f.latest - limit + 1
		t.measure(fmt.Sprintf("Pruning of %d revisions", kept-oldest), "they have left the disks and the API", 1, func(int) {
			f.edit(func(spec *v1alpha1.StaticPodSetSpec) { spec.RevisionHistoryLimit = &limit })
			f.Await(f.b, func() error {
				// The operator clears the disks first, and garbage collection takes the copies last.
				left, err := f.Client.CoreV1().ConfigMaps(f.namespace).List(f.b.Context(), metav1.ListOptions{
					LabelSelector: fmt.Sprintf("%s<%d", api.LabelRevisionOf, kept), Limit: 1,
				})
				if err == nil && len(left.Items) > 0 {
					err = fmt.Errorf("%s is still there", left.Items[0].Name)
				}
				return err
			})
		})
		oldest = kept
	}
}
