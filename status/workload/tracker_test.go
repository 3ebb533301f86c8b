package workload_test

import (
	"fmt"
	"reflect"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	appslisters "k8s.io/client-go/listers/apps/v1"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/keelson-project/keelson/status"
	"github.com/keelson-project/keelson/status/internal/brief"
	"github.com/keelson-project/keelson/status/workload"
)

// counts are a workload's generation and status.
type counts struct {
	generation, observed               int64
	desired, updated, available, total int32
}

func deployment(c counts) *appsv1.Deployment {
	return &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "web", UID: "w", Generation: c.generation},
		Spec:       appsv1.DeploymentSpec{Replicas: &c.desired},
		Status:     appsv1.DeploymentStatus{ObservedGeneration: c.observed, UpdatedReplicas: c.updated, AvailableReplicas: c.available, Replicas: c.total},
	}
}

func daemonSet(c counts) *appsv1.DaemonSet {
	return &appsv1.DaemonSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "agent", UID: "a", Generation: c.generation},
		Status:     appsv1.DaemonSetStatus{ObservedGeneration: c.observed, DesiredNumberScheduled: c.desired, UpdatedNumberScheduled: c.updated, NumberAvailable: c.available},
	}
}

// operator is a Tracker, its caches, and the conditions that it has published.
type operator struct {
	*workload.Tracker
	t                       *testing.T
	deployments, daemonSets cache.Indexer
	board                   *status.Board
	owner                   workload.Owner
}

func newOperator(t *testing.T) *operator {
	index := func() cache.Indexer { return cache.NewIndexer(cache.MetaNamespaceKeyFunc, nil) }
	o := &operator{t: t, deployments: index(), daemonSets: index(), board: &status.Board{}}
	namespaces := index()
	o.must(namespaces.Add(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "ns"}}))
	o.Tracker = &workload.Tracker{Listers: workload.Listers{
		Deployments: appslisters.NewDeploymentLister(o.deployments), DaemonSets: appslisters.NewDaemonSetLister(o.daemonSets),
		Namespaces: corelisters.NewNamespaceLister(namespaces),
	}}
	return o
}

func (o *operator) must(err error) {
	if err != nil {
		o.t.Fatal(err)
	}
}

// put caches a workload, and tracks it alone.
func (o *operator) put(object metav1.Object, version string) {
	set := workload.Set{Version: version}
	switch object := object.(type) {
	case *appsv1.Deployment:
		o.must(o.deployments.Add(object))
		set.Workloads = append(set.Workloads, workload.Deployment(object))
	case *appsv1.DaemonSet:
		o.must(o.daemonSets.Add(object))
		set.Workloads = append(set.Workloads, workload.DaemonSet(object))
	}
	o.Track(set)
}

func (o *operator) expect(wanted ...string) (status.Result, status.Summary) {
	o.t.Helper()
	result := o.Check(o.owner)
	o.board.Declare(workload.Source(0)).Report(result)
	summary := status.Summarize(o.board.Snapshot(), status.Published{Conditions: o.owner.Conditions}, time.Now())
	o.owner.Conditions = summary.Conditions
	brief.Expect(o.t, summary.Overall, wanted...)
	return result, summary
}

func (o *operator) restart() {
	o.Tracker, o.board = &workload.Tracker{Listers: o.Listers}, &status.Board{}
}

func TestWhenAWorkloadIsDone(t *testing.T) {
	const unseen = "waiting for its controller to see the change"
	for _, test := range []struct {
		object metav1.Object
		want   string
	}{
		{daemonSet(counts{2, 1, 3, 3, 3, 0}), unseen},
		{daemonSet(counts{1, 0, 0, 0, 0, 0}), unseen},
		{daemonSet(counts{2, 2, 3, 2, 3, 0}), "2 of 3 pods are updated"},
		{daemonSet(counts{2, 2, 3, 3, 2, 0}), "2 of 3 pods are available"},
		{daemonSet(counts{2, 2, 3, 3, 3, 0}), ""},
		{daemonSet(counts{2, 2, 0, 0, 0, 0}), ""},
		{deployment(counts{2, 1, 2, 2, 2, 2}), unseen},
		{deployment(counts{2, 2, 2, 1, 2, 2}), "1 of 2 pods are updated"},
		{deployment(counts{2, 2, 2, 2, 2, 3}), "waiting for old pods to stop"},
		{deployment(counts{2, 2, 2, 2, 1, 2}), "1 of 2 pods are available"},
		{deployment(counts{2, 2, 2, 2, 2, 2}), ""},
		{deployment(counts{2, 2, 0, 0, 0, 0}), ""},
	} {
		o := newOperator(t)
		o.put(test.object, "")
		if test.want == "" {
			o.expect("Progressing=False", "Degraded=False", "Available=True")
		} else {
			o.expect(fmt.Sprintf("Progressing=True RollingOut: %s: %s", o.Tracked().Workloads[0], test.want), "Degraded=False")
		}
	}
}

func TestEveryMissingWorkloadIsNamed(t *testing.T) {
	named := func(kind, namespace, name string) workload.Workload {
		return workload.Workload{Object: status.Object{Kind: kind, Namespace: namespace, Name: name}}
	}
	for want, workloads := range map[string][]workload.Workload{
		"NoDeployment: Deployment ns/a does not exist\nDeployment ns/b does not exist": {named("Deployment", "ns", "b"), named("Deployment", "ns", "a")},
		"NoDaemonSet: DaemonSet ns/a does not exist":                                   {named("DaemonSet", "ns", "a")},
		"NoNamespace: the namespace of DaemonSet gone/a does not exist":                {named("DaemonSet", "gone", "a")},
		"InternalError: reading Job ns/a: there is no lister for its kind":             {named("Job", "ns", "a")},
	} {
		o := newOperator(t)
		o.Track(workload.Set{Workloads: workloads})
		o.expect("Degraded=True "+want, "Available=False")
	}
}

func TestALaggingCacheIsNotBelieved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := newOperator(t)
		o.Track(workload.Set{Workloads: []workload.Workload{workload.Deployment(deployment(counts{generation: 2}))}})
		result, _ := o.expect("Degraded=False", "Progressing=True")
		time.Sleep(result.Requeue())
		o.expect("Degraded=True NoDeployment")

		o.must(o.deployments.Add(deployment(counts{1, 1, 1, 1, 1, 1})))
		o.expect("Degraded=False", "Progressing=True")
	})
}

func TestLostPodsAreDegradedAndNotProgressing(t *testing.T) {
	o := newOperator(t)
	o.put(daemonSet(counts{1, 1, 2, 2, 0, 0}), "1")
	o.expect("Available=False", "Progressing=True", "Degraded=False")
	o.put(daemonSet(counts{1, 1, 2, 2, 2, 0}), "1")
	o.expect("Available=True", "Progressing=False")

	o.put(daemonSet(counts{1, 1, 2, 2, 1, 0}), "1")
	lost := []string{"Available=True", "Progressing=False", "Degraded=True PodsUnavailable: DaemonSet ns/agent has 1 of 2 pods available"}
	o.expect(lost...)
	o.restart()
	o.expect(lost[:2]...)
	o.put(daemonSet(counts{1, 1, 2, 2, 1, 0}), "1")
	o.expect(lost...)

	o.put(daemonSet(counts{1, 1, 2, 2, 0, 0}), "1")
	o.expect("Available=False", "Progressing=False")
	o.put(daemonSet(counts{1, 1, 2, 2, 1, 0}), "2")
	o.expect("Progressing=True", "Degraded=False")
}

func TestAnUpdateIsAvailableUntilItsDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := newOperator(t)
		o.put(daemonSet(counts{1, 1, 1, 1, 1, 0}), "")
		o.expect("Available=True")
		o.put(daemonSet(counts{2, 2, 1, 1, 0, 0}), "")
		o.expect("Available=True", "Progressing=True")
		o.restart()
		o.put(daemonSet(counts{2, 2, 1, 1, 0, 0}), "")
		result, _ := o.expect("Available=True", "Progressing=True", "Degraded=False")
		time.Sleep(result.Requeue())
		o.expect("Available=False", "Progressing=True", "Degraded=True ProgressDeadlineExceeded")
	})
}

func TestAStalledDeploymentFailsForItsOwnGenerationOnly(t *testing.T) {
	for generation, want := range map[int64]string{2: "Degraded=True ProgressDeadlineExceeded", 3: "Degraded=False"} {
		o := newOperator(t)
		stalled := deployment(counts{generation, 2, 2, 1, 2, 3})
		stalled.Status.Conditions = []appsv1.DeploymentCondition{{Type: appsv1.DeploymentProgressing, Reason: "ProgressDeadlineExceeded"}}
		o.put(stalled, "")
		o.expect(want, "Available=True")
	}
}

func TestAVersionWaitsForTheOwnersGeneration(t *testing.T) {
	o := newOperator(t)
	o.put(deployment(counts{1, 1, 1, 1, 1, 1}), "2")
	for _, generation := range []int64{1, 0} {
		o.owner.Generation = generation
		_, summary := o.expect("Available=True")
		if summary.RolledOut != (generation == 0) || !slices.Equal(summary.Versions, []status.Version{{Name: "operator", Version: "2"}}) {
			t.Errorf("owner at %d: rolled out %v, versions %v", generation, summary.RolledOut, summary.Versions)
		}
	}
}

func TestTheTrackedSetIsCopiedBothWays(t *testing.T) {
	build := func() workload.Set {
		return workload.Set{Workloads: []workload.Workload{{Generation: 1}}, Images: map[string]string{"web": "web:1"}, Generation: 4}
	}
	var tracker workload.Tracker
	given := build()
	tracker.Track(given)
	for _, set := range []workload.Set{given, tracker.Tracked()} {
		set.Workloads[0].Generation, set.Images["web"] = 9, "changed"
	}
	if got := tracker.Tracked(); !reflect.DeepEqual(got, build()) {
		t.Errorf("the set became %+v", got)
	}
}
