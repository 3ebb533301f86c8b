package bench

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/test/harness"
)

var releases = flag.String("kubernetes", "", "directories that each hold one release's kubelet and control plane, separated by spaces")

// BenchmarkKubelets checks on each release that the nudge restarts nothing, and
// that a rollout without it is still right. It shows what the nudge saves.
func BenchmarkKubelets(b *testing.B) {
	once(b)
	if *releases == "" {
		b.Fatal("name the releases with -kubernetes, or run `make test-kubelets`")
	}
	t := table{{"Kubelet", "Rollout", "Rollout, nudge off", "Downtime", "Downtime, nudge off", "Nudges per rollout", "Other restarts"}}
	for _, dir := range strings.Fields(*releases) {
		b.Run(filepath.Base(filepath.Dir(dir)), func(b *testing.B) {
			once(b)
			_, err := os.Stat(filepath.Join(dir, "kubelet"))
			must.Succeed(b, err)
			b.Setenv("PATH", dir+string(filepath.ListSeparator)+os.Getenv("PATH"))
			t.add(tryKubelet(b)...)
		})
	}
	publish("3 nodes, no soak, with the API server of the same release.", t)
}

func tryKubelet(b *testing.B) []string {
	env := harness.Start(b, harness.Options{Nodes: 3, PlainKubernetes: true, Private: true})
	s := newSubject(b, env.Deploy(b, harness.Spec{}))
	s.Timeout = 30 * time.Second
	s.handTo(harness.Keelson, noSoak)
	s.prober = s.Probe()
	bystander := startTwin(b, s.Operand)

	on := s.measure("with the nudge", rolloutsOr(2))
	s.Timeout = 90 * time.Second
	s.Settings.Keelson.NoNudge = true
	s.handTo(harness.Keelson, noSoak)
	off := s.measure("without it", 1)

	for _, r := range slices.Concat(on.rollouts, off.rollouts) {
		if r.mostDown != 1 {
			b.Errorf("%d operands were down at once", r.mostDown)
		}
	}
	restarts := 0
	for _, node := range env.Nodes {
		restarts += len(bystander.prober.Timeline().Boots(node.Name)) - 1
	}
	if restarts != 0 {
		b.Errorf("a bystander was restarted %d times", restarts)
	}
	nudges := func(r requests) float64 { return float64(r[nudge]) }
	if on.requested(nudges) == 0 || off.requested(nudges) > 0 {
		b.Errorf("got %v nudges with it on, and %v with it off", on.requested(nudges), off.requested(nudges))
	}
	node, err := env.Client.CoreV1().Nodes().Get(b.Context(), env.Nodes[0].Name, metav1.GetOptions{})
	must.Succeed(b, err)
	return []string{
		node.Status.NodeInfo.KubeletVersion,
		fmt.Sprintf("%.1f s", on.time()), fmt.Sprintf("%.1f s", off.time()),
		fmt.Sprintf("%.1f s", on.downtime()), fmt.Sprintf("%.1f s", off.downtime()),
		fmt.Sprint(on.requested(nudges)), fmt.Sprint(restarts),
	}
}
