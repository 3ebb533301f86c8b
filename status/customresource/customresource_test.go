package customresource_test

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	dynamicfake "k8s.io/client-go/dynamic/fake"
	"sigs.k8s.io/yaml"

	"github.com/keelson-project/keelson/status"
	"github.com/keelson-project/keelson/status/customresource"
)

const network = `
apiVersion: example.com/v1
kind: Network
metadata: {name: cluster, namespace: ns}
status:
  observedVersion: "1"
  theirs: kept
  conditions:
  - {type: Theirs, status: "True", lastHeartbeatTime: "1999-01-01T00:00:00Z"}
  - {type: Old, status: "True"}
`

const upgrading = `conditions:
- lastHeartbeatTime: "1999-01-01T00:00:00Z"
  status: "True"
  type: Theirs
- lastTransitionTime: "2000-01-01T00:01:00Z"
  message: broken
  reason: Unspecified
  status: "True"
  type: PodsDegraded
- lastTransitionTime: "2000-01-01T00:01:00Z"
  message: ""
  reason: AsExpected
  status: "False"
  type: Progressing
- lastTransitionTime: "2000-01-01T00:01:00Z"
  message: broken
  reason: Unspecified
  status: "True"
  type: Degraded
- lastTransitionTime: "2000-01-01T00:01:00Z"
  message: ""
  reason: AsExpected
  status: "True"
  type: Upgradeable
observedVersion: "1"
operatorVersion: "2"
targetVersion: "2"
theirs: kept
`

func TestOneWriteCarriesTheWholeSummary(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		networks := schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "networks"}
		client := dynamicfake.NewSimpleDynamicClientWithCustomListKinds(runtime.NewScheme(), map[schema.GroupVersionResource]string{networks: "NetworkList"})
		var board status.Board
		reporter := board.Declare(status.Source{Name: "Pods"})
		version := status.Result{}.WithVersions(status.Version{Name: status.OperatorVersion, Version: "2"})
		reporter.Report(version.Merge(status.Fail(status.WithReason("not valid", errors.New("broken")))).WithoutConditions("Old"))
		publisher := &status.Publisher{Board: &board, Resource: customresource.New(customresource.Options{
			Client: client, Resource: networks, Namespace: "ns", Name: "cluster", OperatorVersion: "2",
		})}
		go func() { _ = publisher.Run(t.Context()) }()
		published := func() map[string]any {
			t.Helper()
			client.ClearActions()
			time.Sleep(time.Minute)
			live, err := client.Tracker().Get(networks, "ns", "cluster")
			if actions := client.Actions(); err != nil || len(actions) != 1 || actions[0].GetSubresource() != "status" {
				t.Fatalf("%v, after the requests %v", err, actions)
			}
			return live.(*unstructured.Unstructured).Object["status"].(map[string]any)
		}

		time.Sleep(time.Minute)
		var object unstructured.Unstructured
		if err := errors.Join(yaml.Unmarshal([]byte(network), &object), client.Tracker().Create(networks, &object, "ns")); err != nil {
			t.Fatal(err)
		}
		if got, _ := yaml.Marshal(published()); string(got) != upgrading {
			t.Errorf("got\n%s", got)
		}
		reporter.Report(version)
		if got := published()["observedVersion"]; got != "2" {
			t.Errorf("observedVersion is %v", got)
		}
	})
}
