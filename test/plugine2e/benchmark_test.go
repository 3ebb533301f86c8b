package plugine2e_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/status/nodereport"
	"github.com/keelson-project/keelson/test/cluster"
	"github.com/keelson-project/keelson/test/sets"
)

// BenchmarkCommands times the whole process, against a real API server that holds
// 500 revisions with two copies of 8 kB each. No operator runs, so undo is left out.
func BenchmarkCommands(b *testing.B) {
	timeCommands(b, sets.Start(b, cluster.Options{Nodes: 1}))
}

func timeCommands(b *testing.B, rig *sets.Rig) {
	storeRevisions(b, rig, 500)
	for _, commands := range []string{"version", "list", "status web", "history web", "diff web", "pause web; resume web", "__complete diff web 4"} {
		b.Run(commands, func(b *testing.B) {
			runs := 0
			for b.Loop() {
				for command := range strings.SplitSeq(commands, ";") {
					runs++
					if result := rig.Try(b, rig.Programs.Plugin, strings.Fields(command)...); result.Code != 0 || result.Stdout == "" {
						b.Fatalf("%+v", result)
					}
				}
			}
			b.ReportMetric(float64(b.Elapsed().Milliseconds())/float64(runs), "ms/command")
		})
	}
}

func storeRevisions(b *testing.B, rig *sets.Rig, latest int32) {
	var writes errgroup.Group
	writes.SetLimit(16)
	create := func(meta metav1.ObjectMeta, data map[string]string) {
		writes.Go(func() error {
			_, err := rig.Client.CoreV1().ConfigMaps(metav1.NamespaceSystem).Create(b.Context(), &corev1.ConfigMap{ObjectMeta: meta, Data: data}, metav1.CreateOptions{})
			return err
		})
	}
	var scope api.Scope
	inputs := api.Inputs{ConfigMaps: []api.Resource{{Name: "web-pod"}, {Name: "config"}}}
	instance := labels.Set{api.LabelControllerInstance: "web"}
	for n := int32(1); n <= latest; n++ {
		create(metav1.ObjectMeta{Name: scope.RevisionStatus(n), Labels: instance, Annotations: map[string]string{api.AnnotationRevisionReady: "true"}},
			api.RevisionRecord{Number: n, Reason: "configmaps/config has changed", Inputs: inputs, LastGood: n - 1}.Data())
		for _, input := range inputs.ConfigMaps {
			create(metav1.ObjectMeta{Name: scope.Copy(input.Name, n), Labels: labels.Merge(instance, scope.RevisionLabels(n))},
				map[string]string{"key": strings.Repeat("0123456789abcde\n", 500) + fmt.Sprintln(n)})
		}
	}
	report := nodereport.Report{Rollout: nodereport.Rollout{
		Inputs: nodereport.Inputs{Revision: latest}, Progress: nodereport.Progress{Latest: latest, Updated: 3, Total: 3},
	}}
	for _, node := range []string{"n1", "n2", "n3"} {
		report.Nodes = append(report.Nodes, nodereport.Node{Name: node, Assigned: latest, Active: latest, LastKnownGood: latest})
	}
	text, err := json.Marshal(report)
	must.Succeed(b, err)
	create(metav1.ObjectMeta{Name: api.ReportConfigMap("web"), Labels: labels.Set{api.LabelStaticPod: "web"}}, map[string]string{nodereport.Key: string(text)})
	must.Succeed(b, writes.Wait())
}
