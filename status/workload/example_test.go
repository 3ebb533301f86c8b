package workload_test

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	appslisters "k8s.io/client-go/listers/apps/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/keelson-project/keelson/status/workload"
)

func Example() {
	agent := &appsv1.DaemonSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: "net", Name: "agent", Generation: 2},
		Status:     appsv1.DaemonSetStatus{ObservedGeneration: 2, DesiredNumberScheduled: 3, UpdatedNumberScheduled: 1, NumberAvailable: 2},
	}
	// An operator takes its listers from an informer factory.
	store := cache.NewIndexer(cache.MetaNamespaceKeyFunc, nil)
	_ = store.Add(agent)

	tracker := workload.Tracker{Listers: workload.Listers{DaemonSets: appslisters.NewDaemonSetLister(store)}}
	tracker.Track(workload.Set{Workloads: []workload.Workload{workload.DaemonSet(agent)}, Generation: 7, Version: "1.1"})
	check := func() {
		result := tracker.Check(workload.Owner{Generation: 7})
		fmt.Println(result.Waits(), result.Err())
	}

	check()
	agent.Status.UpdatedNumberScheduled, agent.Status.NumberAvailable = 3, 3
	check()
	agent.Status.NumberAvailable = 2
	check()
	// Output:
	// [DaemonSet net/agent: 1 of 3 pods are updated] <nil>
	// [] <nil>
	// [] DaemonSet net/agent has 2 of 3 pods available
}
