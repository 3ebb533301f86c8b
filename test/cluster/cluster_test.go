package cluster_test

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/keelson-project/keelson/test/cluster"
)

const image = "localhost/tools:1"

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	if wait.PollUntilContextTimeout(t.Context(), 100*time.Millisecond, 90*time.Second, true,
		func(context.Context) (bool, error) { return holds(), nil }) != nil {
		t.Fatalf("never saw that %s", what)
	}
}

func listens(t *testing.T, c *cluster.Cluster, address string) bool {
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	conn, err := c.Dial(ctx, "tcp", address)
	return err == nil && conn.Close() == nil
}

func writeManifest(t *testing.T, node *cluster.Node, name string, pod *corev1.Pod) {
	pod.APIVersion, pod.Kind, pod.Name, pod.Namespace = "v1", "Pod", name, "default"
	manifest, err := json.Marshal(pod)
	check(t, err)
	check(t, os.WriteFile(node.Path("/etc/kubernetes/manifests", name+".json"), manifest, 0o600))
}

func webServer(hostNetwork bool) *corev1.Pod {
	// etcd shows that a dynamically linked program runs.
	return &corev1.Pod{Spec: corev1.PodSpec{HostNetwork: hostNetwork, Containers: []corev1.Container{{
		Name: "web", Image: image, Command: []string{"bash", "-c", "etcd --version && exec httpd -f -p 8080"},
	}}}}
}

func TestNodes(t *testing.T) {
	_, hostErr := os.Stat("/etc/kubernetes")
	c := cluster.ForTest(t, cluster.Options{Nodes: 2, Images: []cluster.Image{{Ref: image, Programs: []string{"etcd"}, Shell: true}}})
	ctx, node := t.Context(), c.Node("n2")
	t.Logf("on cgroup v%d", cluster.CgroupVersion())
	writeManifest(t, node, "host", webServer(true))
	writeManifest(t, node, "pod", webServer(false))
	hostServes := func() bool { return listens(t, c, node.IP+":8080") }
	podServes := func() bool { return listens(t, c, "10.78.2.2:8080") }
	eventually(t, "both pods serve", func() bool { return hostServes() && podServes() })

	t.Run("the host is left alone and the hub has no route out", func(t *testing.T) {
		if _, err := os.Stat("/etc/kubernetes"); (err == nil) != (hostErr == nil) {
			t.Error("the host's /etc/kubernetes came or went")
		}
		if routes, err := c.Run(ctx, "ip", "route", "show", "default"); err != nil || routes != "" {
			t.Errorf("default routes: %q, %v", routes, err)
		}
	})
	t.Run("network faults come and go", func(t *testing.T) {
		serviceWorks := func() bool {
			_, err := node.Run(ctx, "timeout", "2", "bash", "-c", "</dev/tcp/"+cluster.ServiceIP+"/443")
			return err == nil
		}
		check(t, node.SetNetworkFaults(ctx, cluster.NetworkFaults{ServiceAddress: true, PodNetwork: true}))
		if service, pod, host := serviceWorks(), podServes(), hostServes(); service || pod || !host {
			t.Errorf("reachable: service %t, pod %t, host %t; want only the host", service, pod, host)
		}
		check(t, node.SetNetworkFaults(ctx, cluster.NetworkFaults{Partition: true}))
		if hostServes() {
			t.Error("a partitioned node is reachable")
		}
		check(t, node.SetNetworkFaults(ctx, cluster.NetworkFaults{}))
		eventually(t, "all is reachable", func() bool { return serviceWorks() && podServes() && hostServes() })
	})
	t.Run("a node boots without the API and gets the images it missed", func(t *testing.T) {
		check(t, node.PowerOff(ctx))
		c.StopAPI()
		if hostServes() || c.APIReady(ctx) == nil {
			t.Fatal("the pod or the API still serves")
		}
		check(t, c.LoadImages(ctx, cluster.Image{Ref: "localhost/late:1", Shell: true}))
		check(t, node.PowerOn(ctx))
		eventually(t, "the pod serves again", hostServes)
		if images, err := node.Run(ctx, "ctr", "-n", "k8s.io", "images", "list", "-q"); !strings.Contains(images, "localhost/late:1") {
			t.Errorf("images: %s, %v", images, err)
		}
		check(t, c.StartAPI(ctx))
	})
}

func TestAPIOnly(t *testing.T) {
	c := cluster.ForTest(t, cluster.Options{NoControllerManager: true})
	ctx := t.Context()
	const scheduler = "apiVersion: operator.openshift.io/v1\nkind: KubeScheduler\nmetadata: {name: cluster}\nspec: {managementState: Managed}"
	if c.Apply(ctx, scheduler) == nil {
		t.Error("a KubeScheduler was accepted before its CRD")
	}
	check(t, c.InstallCRDs(ctx, cluster.Etcd, cluster.KubeAPIServer, cluster.KubeControllerManager,
		cluster.KubeScheduler, cluster.ClusterOperator, cluster.Infrastructure))
	check(t, c.Apply(ctx, scheduler))

	since := time.Now()
	config, err := c.ConfigFor("nobody")
	check(t, err)
	_, _ = kubernetes.NewForConfigOrDie(config).CoreV1().Secrets("default").List(ctx, metav1.ListOptions{})
	eventually(t, "the audit log has the refusal", func() bool {
		events, err := c.Audit(since)
		check(t, err)
		return slices.ContainsFunc(events, func(e auditv1.Event) bool {
			return e.User.Username == "nobody" && e.Verb == "list" && e.ObjectRef.Resource == "secrets" && e.ResponseStatus.Code == 403
		})
	})

	brief, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if _, err := cluster.Start(brief, cluster.Options{}); !errors.Is(err, context.DeadlineExceeded) || c.APIReady(ctx) != nil {
		t.Errorf("a second cluster did not wait its turn: %v", err)
	}
}

func TestNodeTakesOverTheAPI(t *testing.T) {
	c := cluster.ForTest(t, cluster.Options{Nodes: 1, SelfHosted: true, Images: []cluster.Image{{Ref: image, Programs: []string{"kube-apiserver"}}}})
	ctx, node := t.Context(), c.Nodes[0]
	writeManifest(t, node, "apiserver", c.APIServerPod(image))
	check(t, c.HandAPIToNode(ctx))
	check(t, node.PowerOff(ctx))
	if c.APIReady(ctx) == nil {
		t.Fatal("the API outlived its node")
	}
	check(t, node.PowerOn(ctx))
	eventually(t, "the kubelet reports the pod to itself", func() bool {
		pod, err := c.Client.CoreV1().Pods("default").Get(ctx, "apiserver-n1", metav1.GetOptions{})
		return err == nil && len(pod.Status.ContainerStatuses) == 1 && pod.Status.ContainerStatuses[0].RestartCount > 0
	})
}

func TestKilledCallerLeavesNothing(t *testing.T) {
	const victim = "KEELSON_TEST_VICTIM"
	if os.Getenv(victim) != "" {
		cluster.ForTest(t, cluster.Options{Nodes: 1})
		fmt.Println("up")
		time.Sleep(time.Minute)
		return
	}
	cluster.Require(t)
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), victim+"=1")
	out, err := cmd.StdoutPipe()
	check(t, errors.Join(err, cmd.Start()))
	if line, err := bufio.NewReader(out).ReadString('\n'); line != "up\n" {
		t.Fatalf("the cluster did not start: %q, %v", line, err)
	}
	// Another cluster may follow at the same paths, so what counts is this directory itself.
	// It goes last, after the cgroups, which go only when they hold no process.
	state, err := os.Open(cluster.Dir)
	check(t, err)
	defer state.Close()
	check(t, cmd.Process.Signal(syscall.SIGKILL))
	_ = cmd.Wait()
	eventually(t, "the state is removed", func() bool {
		_, err := state.Readdirnames(1)
		_, _ = state.Seek(0, 0)
		return err != nil
	})
}
