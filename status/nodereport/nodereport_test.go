package nodereport_test

import (
	"errors"
	"reflect"
	"testing"
	"testing/synctest"
	"time"

	operatorv1 "github.com/openshift/api/operator/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"

	"github.com/keelson-project/keelson/status"
	"github.com/keelson-project/keelson/status/internal/brief"
	"github.com/keelson-project/keelson/status/nodereport"
)

var (
	failedAt = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	failure  = nodereport.Failure{Revision: 4, Reason: "InstallerFailed", Message: "fetching: secret is missing; gave up", Time: failedAt, Count: 2, Fallbacks: 1}
)

func failedOn4(current, target int32) operatorv1.NodeStatus {
	return operatorv1.NodeStatus{
		NodeName: "a", CurrentRevision: current, TargetRevision: target,
		LastFailedRevision: 4, LastFailedReason: "InstallerFailed", LastFailedRevisionErrors: []string{"fetching: secret is missing", "gave up"},
		LastFailedTime: &metav1.Time{Time: failedAt}, LastFailedCount: 2, LastFallbackCount: 1,
	}
}

func TestAssemble(t *testing.T) {
	type node = nodereport.Node
	fallback := nodereport.Mirror{Revision: 3, FallbackFor: 4, Reason: "CrashLooping", Message: "exited"}
	for name, test := range map[string]struct {
		status operatorv1.NodeStatus
		mirror nodereport.Mirror
		want   node
	}{
		"at rest":              {operatorv1.NodeStatus{CurrentRevision: 3}, nodereport.Mirror{Revision: 3}, node{Assigned: 3, Active: 3, LastKnownGood: 3}},
		"targeted":             {operatorv1.NodeStatus{CurrentRevision: 3, TargetRevision: 4}, nodereport.Mirror{Revision: 4}, node{Assigned: 4, Active: 4, LastKnownGood: 3}},
		"no mirror pod":        {operatorv1.NodeStatus{CurrentRevision: 3}, nodereport.Mirror{}, node{Assigned: 3, LastKnownGood: 3}},
		"failed":               {failedOn4(3, 4), nodereport.Mirror{Revision: 3}, node{Assigned: 4, Active: 3, LastKnownGood: 3, Failure: failure}},
		"failed, no target":    {failedOn4(3, 0), nodereport.Mirror{}, node{Assigned: 3, LastKnownGood: 3, Failure: failure}},
		"succeeded on a retry": {failedOn4(4, 0), nodereport.Mirror{}, node{Assigned: 4, LastKnownGood: 4}},
		"superseded":           {failedOn4(3, 5), fallback, node{Assigned: 5, Active: 3, LastKnownGood: 3}},
		"fell back later":      {failedOn4(4, 0), fallback, node{Assigned: 4, Active: 3, LastKnownGood: 4, Failure: failure}},
		"unrecorded fallback": {
			operatorv1.NodeStatus{CurrentRevision: 3, TargetRevision: 4}, fallback,
			node{Assigned: 4, Active: 3, LastKnownGood: 3, Failure: nodereport.Failure{Revision: 4, Reason: "CrashLooping", Message: "exited"}},
		},
	} {
		test.status.NodeName, test.want.Name = "a", "a"
		if got := nodereport.Assemble([]operatorv1.NodeStatus{test.status}, map[string]nodereport.Mirror{"a": test.mirror}).Nodes[0]; got != test.want {
			t.Errorf("%s:\ngot  %+v\nwant %+v", name, got, test.want)
		}
	}
}

func TestAnOverrideHidesAFailureWithoutErasingIt(t *testing.T) {
	var conditions status.Board
	board := nodereport.Board{Reporter: conditions.Declare(status.Source{Name: "Nodes"})}
	failed := nodereport.Assemble([]operatorv1.NodeStatus{failedOn4(3, 4)}, nil)
	const original = "NodesDegraded=True InstallerFailed: node a: revision 4 failed: fetching: secret is missing; gave up"

	board.Override("a", "disk is full")
	board.Set(failed)
	brief.Expect(t, conditions.Snapshot()[0].Conditions, "NodesDegraded=True InstallerFailed: node a: disk is full")
	if report, _ := board.Report(); report.Nodes[0].Failure != failure || failed.Nodes[0].Override != "" {
		t.Errorf("the Board has %+v, and the caller %+v", report, failed)
	}
	board.Override("a", "")
	brief.Expect(t, conditions.Snapshot()[0].Conditions, original)

	board.Override("a", "disk is full")
	board.Set(nodereport.Report{})
	board.Set(failed)
	brief.Expect(t, conditions.Snapshot()[0].Conditions, original)
}

func TestOnlyARealChangeNotifies(t *testing.T) {
	var board nodereport.Board
	changes := 0
	board.Watch(t.Context(), func() { changes++ })
	for range 2 {
		board.Set(nodereport.Assemble([]operatorv1.NodeStatus{failedOn4(3, 4)}, nil))
		board.Override("a", "")
	}
	if changes != 1 {
		t.Errorf("%d changes, want 1", changes)
	}
}

func TestTheConfigMapIsWrittenOnChangeRetriedAndRestored(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, writes := fake.NewClientset(), 0
		client.PrependReactor("patch", "configmaps", func(clienttesting.Action) (bool, runtime.Object, error) {
			writes++
			return writes == 1, nil, errors.New("refused")
		})
		factory := informers.NewSharedInformerFactory(client, 0)
		var board nodereport.Board
		destination := nodereport.ConfigMap{
			Board: &board, Namespace: "ns", Name: "nodes", Labels: map[string]string{"role": "report"},
			FieldManager: "test", Client: client.CoreV1(), Informer: factory.Core().V1().ConfigMaps(),
		}
		go destination.Informer.Informer().RunWithContext(t.Context())
		go func() {
			_ = (&status.Publisher{Board: &status.Board{}, Others: []status.Destination{destination}}).Run(t.Context())
		}()
		if time.Sleep(time.Minute); writes != 0 {
			t.Fatal("a report was written before there was one")
		}

		report := nodereport.Assemble([]operatorv1.NodeStatus{{NodeName: "b"}, failedOn4(3, 4)}, nil)
		expect := func(wantWrites int) {
			t.Helper()
			time.Sleep(time.Minute)
			live, err := client.CoreV1().ConfigMaps("ns").Get(t.Context(), "nodes", metav1.GetOptions{})
			if err != nil {
				t.Fatal(err)
			}
			got, err := nodereport.Decode(live.Data[nodereport.Key])
			if err != nil || !reflect.DeepEqual(got, report) || live.Labels["role"] != "report" || writes != wantWrites {
				t.Errorf("after %d writes, want %d: %v, %v", writes, wantWrites, live, err)
			}
		}
		board.Set(report)
		expect(2)
		board.Set(report)
		expect(2)
		if err := client.CoreV1().ConfigMaps("ns").Delete(t.Context(), "nodes", metav1.DeleteOptions{}); err != nil {
			t.Fatal(err)
		}
		expect(3)
	})
}
