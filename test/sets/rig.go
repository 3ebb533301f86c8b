package sets

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/yaml"

	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/test/cluster"
)

// A Rig is a cluster that has the StaticPodSet CRD and the operator's rights. Parallel tests can share it.
type Rig struct {
	*cluster.Cluster
	Shell
	Programs Programs
	// HTTP connects from the hub, and keeps no connection.
	HTTP *http.Client
	// Namespace holds the operator's Lease.
	Namespace string
	// User is the operator's name in the audit log.
	User string
	// Timeout bounds each wait. It starts as 90 s.
	Timeout time.Duration

	kubeconfig string
}

// Start makes a Rig of a new cluster, which stops when the test ends. It compiles before it queues for the cluster.
func Start(t testing.TB, options cluster.Options) *Rig {
	t.Helper()
	cluster.Require(t)
	programs, err := Build()
	must.Succeed(t, err)
	options.Images = append(programs.Images(), options.Images...)
	return install(t, cluster.ForTest(t, options), programs)
}

// Install makes a Rig of a running cluster.
func Install(t testing.TB, c *cluster.Cluster) *Rig {
	t.Helper()
	programs, err := Build()
	must.Succeed(t, err)
	must.Succeed(t, c.LoadImages(t.Context(), programs.Images()...))
	return install(t, c, programs)
}

// install applies all of deploy but the Deployment.
func install(t testing.TB, c *cluster.Cluster, programs Programs) *Rig {
	t.Helper()
	r := &Rig{
		Cluster: c, Shell: Shell{Bin: filepath.Dir(programs.Plugin)}, Programs: programs, Timeout: 90 * time.Second,
		HTTP: &http.Client{Transport: &http.Transport{DialContext: c.Dial, DisableKeepAlives: true}},
	}
	var manifests []string
	for manifest := range strings.SplitSeq(r.Kubectl(t, "kustomize", filepath.Join(Root(t), "deploy")), "\n---\n") {
		var operator appsv1.Deployment
		if yaml.Unmarshal([]byte(manifest), &operator) == nil && operator.Kind == "Deployment" {
			r.Namespace = operator.Namespace
			r.User = "system:serviceaccount:" + operator.Namespace + ":" + operator.Spec.Template.Spec.ServiceAccountName
		} else {
			manifests = append(manifests, manifest)
		}
	}
	must.Succeed(t, c.Apply(t.Context(), manifests...))
	r.Kubectl(t, "wait", "--for=condition=Established", "crd/staticpodsets.keelson.dev")
	var err error
	r.kubeconfig, err = c.KubeconfigFile(r.User, "system:serviceaccounts")
	must.Succeed(t, err)
	t.Cleanup(func() { r.Dump(t) })
	return r
}

// RunOperator starts `keelson operator` with further flags, until the test ends. Name names its log.
// It listens on a free port unless a flag says otherwise.
func (r *Rig) RunOperator(t testing.TB, name string, flags ...string) *cluster.Process {
	t.Helper()
	process, err := r.StartProcess(cluster.Program{Name: name, Command: append([]string{
		r.Programs.Keelson, "operator", "--kubeconfig=" + r.kubeconfig, "--image=" + Image, "--namespace=" + r.Namespace, "--listen=127.0.0.1:0",
	}, flags...)})
	must.Succeed(t, err)
	t.Cleanup(func() {
		process.Kill()
		if t.Failed() {
			t.Logf("the end of %s's log:\n%s", name, cluster.Tail(process.LogFile, 30))
		}
	})
	return process
}

// Await calls check until it returns nil, and fails the test with its last error after the Timeout.
func (r *Rig) Await(t testing.TB, check func() error) {
	t.Helper()
	Await(t, r.Timeout, check)
}

// Await is [Rig.Await] with any timeout.
func Await(t testing.TB, timeout time.Duration, check func() error) {
	t.Helper()
	for deadline := time.Now().Add(timeout); ; time.Sleep(200 * time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("after %s: %v", timeout, err)
		}
	}
}
