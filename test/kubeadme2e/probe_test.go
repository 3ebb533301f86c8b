package kubeadme2e

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/test/cluster"
	"github.com/keelson-project/keelson/test/harness"
	"github.com/keelson-project/keelson/test/sets"
)

const (
	patience      = 2 * time.Minute
	probeInterval = 200 * time.Millisecond
)

// A component is one of kubeadm's static pods.
type component struct {
	name string
	port int
}

var apiServer, scheduler = component{"kube-apiserver", 6443}, component{"kube-scheduler", 10259}

func (p component) manifest(t *testing.T, node *cluster.Node) string {
	t.Helper()
	text, err := os.ReadFile(node.Path(api.ManifestDir, p.name+".yaml"))
	must.Succeed(t, err)
	return string(text)
}

// process returns the id and the arguments of what runs on a node, or "".
func (p component) process(t *testing.T, node *cluster.Node) string {
	t.Helper()
	const list = `for dir in /proc/[0-9]*; do [ "$(<$dir/comm)" != "$0" ] || echo $dir $(tr '\0' ' ' <$dir/cmdline); done 2>/dev/null`
	out, err := node.Run(t.Context(), "bash", "-c", list, p.name)
	must.Succeed(t, err)
	return out
}

// expectFlag checks whether each node's running process has a flag.
func (p component) expectFlag(t *testing.T, c *cluster.Cluster, flag string, want bool) {
	t.Helper()
	for _, node := range c.Nodes {
		if process := p.process(t, node); process == "" || strings.Contains(process, flag) != want {
			t.Errorf("%s runs %q; want %s in it: %t", node.Name, process, flag, want)
		}
	}
}

// serves asks the process itself.
func (p component) serves(ctx context.Context, node *cluster.Node) error {
	client := http.Client{Timeout: 10 * time.Second, Transport: &http.Transport{
		DisableKeepAlives: true,
		TLSClientConfig:   &tls.Config{InsecureSkipVerify: true}, // the scheduler signs its own certificate
		DialContext:       func(context.Context, string, string) (net.Conn, error) { return node.DialLoopback(ctx, p.port) },
	}}
	response, err := client.Get("https://localhost/readyz")
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s on %s: %s", p.name, node.Name, response.Status)
	}
	return nil
}

func (p component) awaitReady(t *testing.T, c *cluster.Cluster) {
	t.Helper()
	for _, node := range c.Nodes {
		sets.Await(t, patience, func() error { return p.serves(t.Context(), node) })
	}
}

// expectOneDownAtMost probes each node until the test ends.
func (p component) expectOneDownAtMost(t *testing.T, c *cluster.Cluster) {
	prober := harness.Watch(t, c.Nodes, probeInterval, func(ctx context.Context, node *cluster.Node) harness.Sample {
		return harness.Sample{Serving: p.serves(ctx, node) == nil}
	})
	t.Cleanup(func() {
		timeline := prober.Timeline()
		if down := timeline.MostDown(); down != 1 {
			t.Errorf("%d of %s were down at once, want 1", down, p.name)
		}
		for _, node := range c.Nodes {
			t.Logf("%s was down on %s for %s in all", p.name, node.Name, timeline.Downtime(node.Name).Round(100*time.Millisecond))
		}
	})
}

// addSpareNode registers a node with no kubelet, so that pods are scheduled and cost nothing more.
func addSpareNode(t *testing.T, c *cluster.Cluster) {
	t.Helper()
	_, err := c.Client.CoreV1().Nodes().Create(t.Context(), &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: "spare", Labels: spare},
		Status:     corev1.NodeStatus{Allocatable: corev1.ResourceList{corev1.ResourcePods: resource.MustParse("1000")}},
	}, metav1.CreateOptions{})
	must.Succeed(t, err)
}

var spare = map[string]string{"spare": "true"}

// expectScheduling has one pod after another scheduled until the test ends.
func expectScheduling(t *testing.T, c *cluster.Cluster) {
	// A scheduler that cannot give up its Lease is succeeded after 15 s, and a retry.
	longestAllowed := 30 * time.Second
	if *unpatched {
		longestAllowed += time.Minute // its watches' longest back-off
	}
	ctx, done := t.Context(), make(chan struct{})
	var longest time.Duration
	scheduled := 0
	go func() {
		defer close(done)
		for last := time.Now(); ctx.Err() == nil; time.Sleep(probeInterval) {
			err := scheduleOne(ctx, c)
			longest = max(longest, time.Since(last))
			if err == nil {
				scheduled, last = scheduled+1, time.Now()
			}
		}
	}()
	t.Cleanup(func() {
		<-done
		t.Logf("%d pods were scheduled; the longest gap was %s", scheduled, longest.Round(100*time.Millisecond))
		if scheduled == 0 || longest > longestAllowed {
			t.Errorf("want no gap over %s", longestAllowed)
		}
	})
}

func scheduleOne(ctx context.Context, c *cluster.Cluster) error {
	pods := c.Client.CoreV1().Pods(metav1.NamespaceDefault)
	pod, err := pods.Create(ctx, &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "work-"},
		Spec: corev1.PodSpec{
			NodeSelector: spare, Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
			Containers: []corev1.Container{{Name: "work", Image: "localhost/work:1"}},
		},
	}, metav1.CreateOptions{})
	for err == nil && pod.Spec.NodeName == "" {
		time.Sleep(probeInterval)
		pod, err = pods.Get(ctx, pod.Name, metav1.GetOptions{})
	}
	if err != nil {
		return err
	}
	return pods.Delete(ctx, pod.Name, *metav1.NewDeleteOptions(0))
}
