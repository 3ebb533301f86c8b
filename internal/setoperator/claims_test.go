package setoperator

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	operatorv1 "github.com/openshift/api/operator/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/keelson-project/keelson/controllers/operand"
	"github.com/keelson-project/keelson/internal/must"
)

func parse(t *testing.T, text string) *entry {
	t.Helper()
	raw := &unstructured.Unstructured{}
	must.Succeed(t, yaml.Unmarshal([]byte("{apiVersion: keelson.dev/v1alpha1, kind: StaticPodSet, "+text+"}"), raw))
	object, err := toEntry(raw)
	must.Succeed(t, err)
	return object.(*entry)
}

func TestEachSetsRole(t *testing.T) {
	const (
		older    = `creationTimestamp: "2030-01-01T00:00:00Z"`
		newer    = `creationTimestamp: "2030-01-02T00:00:00Z"`
		deleted  = `deletionTimestamp: "2030-01-03T00:00:00Z", finalizers: [keelson.dev/remove-pods`
		removing = `spec: {deletionPolicy: Delete}, status: {latestRevision: 1}`
	)
	for _, c := range []struct {
		what, set, other string
		role             role
		finalizer        bool
		refusal          string
	}{
		{"the older keeps a file", "metadata: {name: z, " + older + "}", "metadata: {name: a, " + newer + "}, spec: {manifestFile: z.yaml}", roleRoll, false, ""},
		{"the newer is refused it", "metadata: {name: a, " + newer + "}, spec: {manifestFile: z.yaml}", "metadata: {name: z, " + older + "}", roleRefuse, false, "z already has the manifest z.yaml"},
		{"one that runs keeps its pod", "metadata: {name: a}, spec: {deletionPolicy: Delete, manifestFile: f, template: {metadata: {name: z, namespace: other}}}", "metadata: {name: z}, status: {latestRevision: 1}", roleRefuse, false, "the pod name z"},
		{"a claim lasts through removal", "metadata: {name: a}, spec: {manifestFile: z.yaml}", "metadata: {name: z, " + deleted + "]}, " + removing, roleRefuse, false, "z already has"},
		{"a template that does not decode", "metadata: {name: a}, spec: {template: {spec: {containers: [{resources: {limits: {cpu: lots}}}]}}}", "", roleRefuse, false, "spec.template.spec"},
		{"a guard with no probe", "metadata: {name: a}, spec: {guard: {}}", "", roleRefuse, false, "spec.guard"},
		{"removal is asked for", "metadata: {name: a}, " + removing, "", roleRoll, true, ""},
		{"and carried out", "metadata: {name: a, " + deleted + "]}, " + removing, "", roleRemove, true, ""},
		{"unless the deletion orphans", "metadata: {name: a, " + deleted + ", orphan]}, " + removing, "", roleNone, false, ""},
		{"or the policy is taken back", "metadata: {name: a, " + deleted + "]}, status: {latestRevision: 1}", "", roleNone, false, ""},
		{"or the files are another's", "metadata: {name: a, " + newer + ", " + deleted + "]}, " + removing, "metadata: {name: z, " + older + "}, spec: {manifestFile: a.yaml}, status: {latestRevision: 1}", roleNone, false, ""},
	} {
		sets := []*entry{parse(t, c.set)}
		if c.other != "" {
			sets = append(sets, parse(t, c.other))
		}
		for _, a := range assign(sets) {
			refusedAsWanted := a.refusal == nil && c.refusal == "" || a.refusal != nil && c.refusal != "" && strings.Contains(a.refusal.Error(), c.refusal)
			if a.set == sets[0] && (a.role != c.role || a.finalizer != c.finalizer || !refusedAsWanted) {
				t.Errorf("%s: role %d, finalizer %t, refusal %v", c.what, a.role, a.finalizer, a.refusal)
			}
		}
	}
}

func TestOnlyNewSettingsOrInputsRestartTheControllers(t *testing.T) {
	settings := func(spec string) string { return parse(t, "metadata: {name: a}, spec: {"+spec+"}").settings }
	for spec, restarts := range map[string]bool{
		"template: {spec: {containers: [{image: b}]}}":           false,
		"revisionHistoryLimit: 2, deletionPolicy: Delete":        false,
		"template: {spec: {volumes: [{configMap: {name: cm}}]}}": true,
		"minAvailable: 1":  true,
		"nodeSelector: {}": true,
	} {
		if (settings(spec) != settings("")) != restarts {
			t.Errorf("%s: want a restart: %t", spec, restarts)
		}
	}
}

func TestProgressComesBackAsItWasCommitted(t *testing.T) {
	want := []operatorv1.NodeStatus{{NodeName: "a", CurrentRevision: 3}, {
		NodeName: "b", NodeUID: "u", CurrentRevision: 1, TargetRevision: 3, LastFailedRevision: 2, LastFailedTime: new(metav1.Unix(9, 0)),
		LastFailedReason: "Why", LastFailedRevisionErrors: []string{"how"}, LastFailedCount: 4, LastFallbackCount: 5,
	}}
	stored := newProgressPatch("1", operand.Progress{Latest: 3, Nodes: want}).Status
	if diff := cmp.Diff(want, nodeStatuses(stored.Nodes)); diff != "" || stored.UpdatedNodes != 1 || stored.DesiredNodes != 2 {
		t.Errorf("stored %+v (-want +got)\n%s", stored, diff)
	}
}
