package statuse2e

import (
	"fmt"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"

	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/status"
	"github.com/keelson-project/keelson/status/customresource"
	"github.com/keelson-project/keelson/status/statustest"
	"github.com/keelson-project/keelson/status/workload"
	"github.com/keelson-project/keelson/test/cluster"
)

const (
	image = "localhost/shell:1"

	networkCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: networks.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {kind: Network, plural: networks}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
`
	network = `{"apiVersion": "example.com/v1", "kind": "Network", "metadata": {"name": "cluster"}}`

	// A pod is unready while its node has a file named for its workload and version.
	workloadManifest = `
apiVersion: apps/v1
kind: %[1]s
metadata: {name: %[2]s, namespace: default}
spec:
  %[4]s
  selector: {matchLabels: {app: %[2]s}}
  template:
    metadata: {labels: {app: %[2]s}}
    spec:
      terminationGracePeriodSeconds: 0
      automountServiceAccountToken: false
      volumes: [{name: faults, hostPath: {path: /var/lib/faults, type: DirectoryOrCreate}}]
      containers:
      - name: main
        image: ` + image + `
        command: [sleep, "3600"]
        volumeMounts: [{name: faults, mountPath: /faults}]
        readinessProbe: {exec: {command: [test, "!", -e, /faults/%[2]s-%[3]s]}, periodSeconds: 1, failureThreshold: 1, timeoutSeconds: 30}
`
)

// A rollUp is an operator with a Deployment and a DaemonSet.
type rollUp struct {
	t       *testing.T
	cluster *cluster.Cluster
	tracker workload.Tracker
	check   func()
}

func startRollUp(t *testing.T, c *cluster.Cluster, resource schema.GroupVersionResource) *rollUp {
	p := newProcess(t, c)
	factory := informers.NewSharedInformerFactory(c.Client, 0)
	apps := factory.Apps().V1()
	r := &rollUp{t: t, cluster: c}
	r.tracker.Listers = workload.Listers{Deployments: apps.Deployments().Lister(), DaemonSets: apps.DaemonSets().Lister()}

	var board status.Board
	reporter, dirty := board.Declare(workload.Source(0)), make(chan struct{}, 1)
	r.check = func() {
		select {
		case dirty <- struct{}{}:
		default:
		}
	}
	for _, informer := range []cache.SharedInformer{apps.Deployments().Informer(), apps.DaemonSets().Informer()} {
		_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
			AddFunc: func(any) { r.check() }, UpdateFunc: func(any, any) { r.check() }, DeleteFunc: func(any) { r.check() },
		})
		must.Succeed(t, err)
	}
	factory.Start(p.ctx.Done())
	factory.WaitForCacheSync(p.ctx.Done())
	p.running.Go(func() {
		for {
			select {
			case <-dirty:
				reporter.Report(r.tracker.Check(workload.Owner{}))
			case <-p.ctx.Done():
				return
			}
		}
	})
	p.publish(t, &status.Publisher{Board: &board, Interval: 200 * time.Millisecond, Resource: customresource.New(customresource.Options{
		Client: dynamic.NewForConfigOrDie(p.config), Resource: resource, Name: "cluster", OperatorVersion: "dev",
	})})
	return r
}

func (r *rollUp) apply(version string, deadline int) {
	apps, ctx, options := r.cluster.Client.AppsV1(), r.t.Context(), metav1.PatchOptions{FieldManager: manager}
	web, err := apps.Deployments("default").Patch(ctx, "web", types.ApplyPatchType,
		fmt.Appendf(nil, workloadManifest, "Deployment", "web", version, fmt.Sprint("progressDeadlineSeconds: ", deadline)), options)
	must.Succeed(r.t, err)
	agent, err := apps.DaemonSets("default").Patch(ctx, "agent", types.ApplyPatchType,
		fmt.Appendf(nil, workloadManifest, "DaemonSet", "agent", version, ""), options)
	must.Succeed(r.t, err)
	r.tracker.Track(workload.Set{Workloads: []workload.Workload{workload.Deployment(web), workload.DaemonSet(agent)}, Version: version})
	r.check()
}

// onNodes runs a command on the fault files of some nodes.
func (r *rollUp) onNodes(nodes []*cluster.Node, command, file string) {
	for _, node := range nodes {
		_, err := node.Run(r.t.Context(), command, "/var/lib/faults/"+file)
		must.Succeed(r.t, err)
	}
}

func TestTheRollUpFollowsRealWorkloads(t *testing.T) {
	c := cluster.ForTest(t, cluster.Options{Nodes: 2, Images: []cluster.Image{{Ref: image, Shell: true}}})
	_, err := c.StartProcess(cluster.Program{Name: "scheduler", Command: []string{
		"kube-scheduler", "--kubeconfig=" + cluster.AdminKubeconfig, "--leader-elect=false", "--secure-port=0",
	}})
	must.Succeed(t, err)
	must.Succeed(t, c.Apply(t.Context(), networkCRD))
	eventually(t, func() error { return c.Apply(t.Context(), network) })
	networks := schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "networks"}
	owner := objectOf(t, c, networks, "cluster")
	sinceCreation, operator := owner.record(), startRollUp(t, c, networks)

	expect := func(target, observed string, conditions ...string) {
		t.Helper()
		owner.await(conditions...)
		live := owner.get().Object
		for field, want := range map[string]string{"targetVersion": target, "observedVersion": observed} {
			if got, _, _ := unstructured.NestedString(live, "status", field); got != want {
				t.Fatalf("%s is %q, want %q, in %v", field, got, want, live["status"])
			}
		}
	}
	healthy := []string{"Available=True", "Progressing=False", "Degraded=False"}

	t.Log("install")
	operator.apply("1", 600)
	expect("1", "1", healthy...)
	sinceInstall := owner.record()

	t.Log("an update, held up by the first new agent")
	operator.onNodes(c.Nodes, "touch", "agent-2")
	operator.apply("2", 600)
	expect("2", "1", "Progressing=True RollingOut: DaemonSet default/agent: 1 of 2 pods are updated;")
	operator.onNodes(c.Nodes, "rm", "agent-2")
	expect("2", "2", healthy...)
	update := sinceInstall()
	for i := range update {
		update[i].ClusterOperator = true // to hold the overall conditions to a ClusterOperator's rules
	}
	must.Succeed(t, statustest.Checker{}.Run(statustest.Run{History: update, FaultFree: true}))

	t.Log("pods fail after their rollout")
	operator.onNodes(c.Nodes[:1], "touch", "agent-2")
	expect("2", "2", "Available=True", "Progressing=False", "Degraded=True PodsUnavailable: DaemonSet default/agent has 1 of 2 pods available;")
	operator.onNodes(c.Nodes[1:], "touch", "agent-2")
	expect("2", "2", "Available=False", "Progressing=False")
	operator.onNodes(c.Nodes, "rm", "agent-2")
	expect("2", "2", healthy...)

	t.Log("an update fails, and the next succeeds")
	operator.onNodes(c.Nodes, "touch", "web-3")
	operator.apply("3", 2)
	expect("3", "2", "Available=True", "Progressing=True", "Degraded=True ProgressDeadlineExceeded: Deployment default/web")
	operator.apply("4", 600)
	expect("4", "4", healthy...)

	t.Log("a workload is deleted, and applied again")
	must.Succeed(t, c.Client.AppsV1().Deployments("default").Delete(t.Context(), "web", metav1.DeleteOptions{}))
	expect("4", "4", "Available=False", "Degraded=True NoDeployment")
	operator.apply("4", 600)
	expect("4", "4", healthy...)
	must.Succeed(t, statustest.Checker{}.Run(statustest.Run{History: sinceCreation()}))
}
