package statuse2e

import (
	"errors"
	"fmt"
	"reflect"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"

	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/status"
	"github.com/keelson-project/keelson/status/clusteroperator"
	"github.com/keelson-project/keelson/status/nodereport"
	"github.com/keelson-project/keelson/status/operatorcr"
	"github.com/keelson-project/keelson/status/statustest"
	"github.com/keelson-project/keelson/test/cluster"
)

var apiOnly = cluster.Options{NoControllerManager: true, CRDs: []cluster.CRD{cluster.KubeScheduler}}

func TestAgainstARealAPIServer(t *testing.T) {
	c := cluster.ForTest(t, apiOnly)
	t.Run("a takeover moves no time and no node", func(t *testing.T) { takeover(t, c) })
	t.Run("an edited or deleted resource is restored", func(t *testing.T) { restoration(t, c) })
	t.Run("a ClusterOperator API comes late", func(t *testing.T) { lateClusterOperator(t, c) })
	t.Run("the node report shows what the CRD stored", func(t *testing.T) { nodeReport(t, c) })
	t.Run("a storm, a rival and an outage", func(t *testing.T) { storm(t, c) })
}

// seedNodes leaves an explicit currentRevision of 0, as library-go does. The CRD admits none on a new entry.
func seedNodes(scheduler object) {
	must.Succeed(scheduler.t, scheduler.applyStatus("Node", `{"latestAvailableRevision": 2, "nodeStatuses": [{"nodeName": "a"}, {"nodeName": "b"}]}`))
	must.Succeed(scheduler.t, scheduler.applyStatus("Installer", `{"nodeStatuses": [
		{"nodeName": "a", "currentRevision": 1, "targetRevision": 2}, {"nodeName": "b", "currentRevision": 0, "targetRevision": 0}]}`))
}

func rawNodes(live *unstructured.Unstructured) []any {
	nodes, _, _ := unstructured.NestedSlice(live.Object, "status", "nodeStatuses")
	return nodes
}

// startPods runs an operator with the sources "Pods" and "Guard".
func startPods(t *testing.T, c *cluster.Cluster, others ...func(*process) status.Destination) (p *process, pods, guard *status.Reporter) {
	p = newProcess(t, c)
	publisher := &status.Publisher{Board: &status.Board{}, Resource: operatorcr.New(p.operatorClient(t), manager), Interval: 200 * time.Millisecond}
	pods = publisher.Board.Declare(status.Source{Name: "Pods", Progressing: "PodsProgressing", Conditions: []string{"PodsAvailable"}})
	guard = publisher.Board.Declare(status.Source{Name: "Guard"})
	for _, other := range others {
		publisher.Others = append(publisher.Others, other(p))
	}
	p.publish(t, publisher)
	return p, pods, guard
}

func available(message string) status.Result {
	return status.Result{}.WithConditions(status.Condition("PodsAvailable", true, "Serving", message))
}

func (p *process) expectIdle(t *testing.T) {
	t.Helper()
	time.Sleep(quiet)
	must.Succeed(t, statustest.Checker{}.Run(statustest.Run{IdleWrites: int(p.writes.Load()), IdleEvents: int(p.events.Load())}))
}

func takeover(t *testing.T, c *cluster.Cluster) {
	scheduler := newScheduler(t, c)
	seedNodes(scheduler)
	for _, condition := range [][4]string{
		{"PodsDegraded", "False", "AsExpected"}, {"PodsProgressing", "False", "AsExpected"}, {"PodsAvailable", "True", "Serving", "1 node"},
		{"GuardDegraded", "True", "SyncError", "no guard"}, {"OldDegraded", "False"}, {"TheirsDegraded", "False"},
	} {
		must.Succeed(t, scheduler.applyStatus(condition[0]+"-manager",
			`{"conditions": [{"type": %q, "status": %q, "reason": %q, "message": %q, "lastTransitionTime": "2020-01-01T00:00:00Z"}]}`,
			condition[0], condition[1], condition[2], condition[3]))
	}
	before, recorded := scheduler.get(), scheduler.record()

	p, pods, _ := startPods(t, c)
	pods.Report(available("1 node"))
	p.expectIdle(t)
	pods.Report(available(""))
	scheduler.await("PodsAvailable=True Serving: ;", "GuardDegraded=True SyncError: no guard")
	if fields := scheduler.get().GetManagedFields(); len(fields) != len(before.GetManagedFields())+1 || p.writes.Load() != 1 {
		t.Errorf("%d writes left the managers %v", p.writes.Load(), fields)
	}
	pods.Report(available("2 nodes").WithoutConditions("OldDegraded"))
	if seen := scheduler.await("PodsAvailable=True Serving: 2 nodes"); meta.FindStatusCondition(seen.Conditions, "OldDegraded") != nil {
		t.Error("a retired condition is still there")
	}
	pods.Report(available("3 nodes"))
	scheduler.await("PodsAvailable=True Serving: 3 nodes")

	history := recorded()
	checker := statustest.Checker{Ours: []string{"PodsDegraded", "PodsProgressing", "PodsAvailable", "GuardDegraded", "OldDegraded"}}
	for i := range history[1:] {
		must.Succeed(t, checker.Publish(history[i], history[i+1]))
	}
	if after := rawNodes(scheduler.get()); !reflect.DeepEqual(after, rawNodes(before)) {
		t.Errorf("the nodes went from %v to %v", rawNodes(before), after)
	}
}

func restoration(t *testing.T, c *cluster.Cluster) {
	scheduler := newScheduler(t, c)
	p, pods, _ := startPods(t, c)
	pods.Report(available(""))
	const restored = "PodsAvailable=True Serving: ;"
	scheduler.await(restored)
	edit := func(fields string) {
		must.Succeed(t, scheduler.applyStatus("rival", `{"conditions": [{"type": "PodsAvailable", %s}]}`, fields))
	}

	// Our manager alone owns PodsAvailable, so an apply that left it out would delete it.
	p.stop()
	p, _, guard := startPods(t, c)
	guard.Report(status.Fail(errors.New("no guard")))
	scheduler.await("GuardDegraded=True", restored)

	// The fields that we still own are as we want them, so library-go's client skips an apply.
	p.stop()
	edit(`"message": "edited"`)
	_, pods, _ = startPods(t, c)
	pods.Report(available(""))
	scheduler.await(restored)

	edit(`"status": "False"`)
	scheduler.await(restored)
	pods.Report(available("one"))
	scheduler.await("PodsAvailable=True Serving: one")

	// We own the status and not the time, so library-go's client would stamp a new one.
	edit(`"lastTransitionTime": "2020-01-01T00:00:00Z"`)
	time.Sleep(time.Second)
	for _, message := range []string{"two", "three"} {
		pods.Report(available(message))
		if seen := meta.FindStatusCondition(scheduler.await("PodsAvailable=True Serving: "+message).Conditions, "PodsAvailable"); seen.LastTransitionTime.UTC().Year() != 2020 {
			t.Errorf("the time moved to %v", seen.LastTransitionTime)
		}
	}

	newScheduler(t, c).await("PodsAvailable=True Serving: three", "PodsDegraded=False")
}

func lateClusterOperator(t *testing.T, c *cluster.Cluster) {
	scheduler, operator := newScheduler(t, c), objectOf(t, c, clusterOperators, "pods")
	monitor := func(p *process) status.Destination {
		return clusteroperator.NewMonitor(clusteroperator.Options{
			Client: dynamic.NewForConfigOrDie(p.config), Discovery: discovery.NewDiscoveryClientForConfigOrDie(p.config),
			Name: "pods", Related: []configv1.ObjectReference{{Resource: "namespaces", Name: "pods"}}, Probe: 200 * time.Millisecond,
		})
	}
	start := func() *process {
		p, pods, guard := startPods(t, c, monitor)
		pods.Report(available("").WithVersions(status.Version{Name: status.OperatorVersion, Version: "1"}))
		guard.Report(status.Result{})
		return p
	}
	expect := func() {
		t.Helper()
		seen := operator.await("Available=True AsExpected", "Progressing=False", "Degraded=False")
		must.Succeed(t, statustest.Checker{Versioned: true}.Status(seen))
	}

	p := start()
	scheduler.await("PodsAvailable=True")
	must.Succeed(t, c.InstallCRDs(t.Context(), cluster.ClusterOperator))
	expect()
	must.Succeed(t, operator.client.Delete(t.Context(), operator.name, metav1.DeleteOptions{}))
	expect()
	edit := `{"status": {"versions": null, "conditions": [{"type": "Available", "status": "False", "lastTransitionTime": "2020-01-01T00:00:00Z"}]}}`
	_, err := operator.client.Patch(t.Context(), operator.name, types.MergePatchType, []byte(edit), metav1.PatchOptions{}, "status")
	must.Succeed(t, err)
	expect()

	_, err = c.Run(t.Context(), "kubectl", "delete", "crd", clusterOperators.GroupResource().String())
	must.Succeed(t, err)
	must.Succeed(t, c.InstallCRDs(t.Context(), cluster.ClusterOperator))
	expect()

	p.stop()
	start().expectIdle(t)
}

func nodeReport(t *testing.T, c *cluster.Cluster) {
	seedNodes(newScheduler(t, c))
	p := newProcess(t, c)
	_, stored, _, err := p.operatorClient(t).GetStaticPodOperatorStateWithQuorum(t.Context())
	must.Succeed(t, err)
	var board nodereport.Board
	board.Set(nodereport.Assemble(stored.NodeStatuses, map[string]nodereport.Mirror{"a": {Revision: 1}}))

	client := kubernetes.NewForConfigOrDie(p.config)
	configMaps := informers.NewSharedInformerFactory(client, 0).Core().V1().ConfigMaps()
	go configMaps.Informer().RunWithContext(p.ctx)
	p.publish(t, &status.Publisher{Board: &status.Board{}, Others: []status.Destination{nodereport.ConfigMap{
		Board: &board, Namespace: "default", Name: "nodes", FieldManager: manager, Client: client.CoreV1(), Informer: configMaps,
	}}})
	eventually(t, func() error {
		const want = `{"nodes":[{"name":"a","assigned":2,"active":1,"lastKnownGood":1},{"name":"b"}]}`
		live, err := c.Client.CoreV1().ConfigMaps("default").Get(t.Context(), "nodes", metav1.GetOptions{})
		if err == nil && live.Data[nodereport.Key] != want {
			err = fmt.Errorf("the report is %v", live.Data)
		}
		return err
	})
}
