package revision_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	operatorv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/operandtest"
)

func (f *fixture) setConfigMap(cm *corev1.ConfigMap) {
	_ = f.Client.Tracker().Delete(corev1.SchemeGroupVersion.WithResource("configmaps"), cm.Namespace, cm.Name) // it may be absent
	f.Must(f.Client.Tracker().Add(cm))
}

func (f *fixture) editPod(from, to string) {
	cm := podConfigMap("etcd-pod")
	cm.Data[api.PodKey] = strings.Replace(cm.Data[api.PodKey], from, to, 1)
	f.setConfigMap(cm)
}

func (f *fixture) setFlag(flag string) { f.editPod("image: a", "image: a, args: ["+flag+"]") }

func (f *fixture) ask(intent api.Intent) {
	f.setConfigMap(&corev1.ConfigMap{ObjectMeta: operandtest.Meta(api.IntentConfigMap("etcd")), Data: map[string]string{api.IntentKey: intent.Encode()}})
}

// wantLike settles, and checks the latest revision and that it has an earlier one's content.
func (f *fixture) wantLike(latest, like int32, after string) {
	f.t.Helper()
	f.Must(f.Settle(f.controller))
	got, err := f.catalog.Get(f.Status.LatestAvailableRevision)
	want, wantErr := f.catalog.Get(like)
	f.Must(errors.Join(err, wantErr))
	if got.Number != latest || got.Digest != want.Digest {
		f.t.Fatalf("after %s the latest revision is %d, want %d with the content of %d", after, got.Number, latest, like)
	}
}

func (f *fixture) wantRefusal(undo api.Undo, causes ...string) {
	f.t.Helper()
	f.ask(api.Intent{Undo: &undo})
	_ = f.Settle(f.controller) // the answer is in the intent
	intent, err := f.Operand.Intent()
	f.Must(err)
	for _, cause := range causes {
		if !strings.Contains(intent.Undo.Refused, cause) || f.Status.LatestAvailableRevision != undo.From {
			f.t.Errorf("%+v made revision %d and was answered %q, want a refusal with %q", undo, f.Status.LatestAvailableRevision, intent.Undo.Refused, cause)
		}
	}
}

func TestAnUndoHoldsUntilTheInputsChangeAgain(t *testing.T) {
	f := newFixture(t)
	f.want(1, "the start")
	f.setFlag("bad")
	f.want(2, "an edit")

	f.ask(api.Intent{Undo: &api.Undo{From: 2, To: 1}})
	f.wantLike(3, 1, "an undo")
	f.restart()
	f.ask(api.Intent{})
	f.wantLike(3, 1, "a restart of the operator with no intent")
	f.ask(api.Intent{Restart: 3})
	f.wantLike(4, 1, "a restart of the pods")

	f.setConfigMap(podConfigMap("etcd-pod"))
	f.want(4, "the inputs caught up")
	f.setFlag("bad")
	f.want(5, "the same edit again")

	f.ask(api.Intent{Undo: &api.Undo{From: 5, To: 4}})
	f.wantLike(6, 1, "a second undo")
	f.setFlag("better")
	f.want(7, "another edit")
}

func TestAnUndoThatIsDamagedDoesNotBringBackWhatWasUndone(t *testing.T) {
	f := newFixture(t)
	f.want(1, "the start")
	f.setFlag("bad")
	f.want(2, "an edit")
	f.ask(api.Intent{Undo: &api.Undo{From: 2, To: 1}})
	_ = f.Settle(f.controller, "Secret") // it can only wait for the cache
	f.wantLike(3, 1, "an undo with a cache that lagged")

	f.remove("key-3")
	if err := f.Settle(f.controller); err == nil || f.Status.LatestAvailableRevision != 3 {
		t.Errorf("the latest revision is %d, and the error %v", f.Status.LatestAvailableRevision, err)
	}
	f.wantRefusal(api.Undo{From: 3, To: 1, Force: false}, "revision 3 can no longer be compared")
}

func TestAnUndoAcrossSecretsOrImagesMustBeForcedAndCanBeVetoed(t *testing.T) {
	f := newFixture(t)
	var veto error
	f.hooks.UndoCheck = func(context.Context, int32, int32) error { return veto }
	f.restart()
	f.want(1, "the start")
	f.put(secret("key", "second"))
	f.editPod("image: a", "image: b")
	f.want(2, "an edit")
	f.wantRefusal(api.Undo{From: 2, To: 1}, "secrets/key has changed", "images [b]")
	f.wantRefusal(api.Undo{From: 2, To: 2, Force: true}, "not before")

	// The latest revision is harmless, but a node has run one that is not.
	f.Status.NodeStatuses = []operatorv1.NodeStatus{{NodeName: "a", CurrentRevision: 2}}
	f.put(secret("key", "first"))
	f.setFlag("other")
	f.want(3, "another edit")
	f.wantRefusal(api.Undo{From: 3, To: 1}, "secrets/key has changed in revision 2")

	veto = errors.New("the data has been migrated")
	f.wantRefusal(api.Undo{From: 3, To: 1, Force: true}, veto.Error())
	veto = nil
	f.ask(api.Intent{Undo: &api.Undo{From: 3, To: 1, Force: true}})
	f.wantLike(4, 1, "a forced undo")
	f.wantRefusal(api.Undo{From: 4, To: 1, Force: true}, "already has")
}

func TestARevisionKeepsItsOwnInputsWhenTheOperandsChange(t *testing.T) {
	f := newFixture(t)
	f.want(1, "the start")
	f.Operand.Inputs.ConfigMaps = append(f.Operand.Inputs.ConfigMaps, api.Resource{Name: "config"})
	f.setConfigMap(&corev1.ConfigMap{ObjectMeta: operandtest.Meta("config")})
	f.Status.NodeStatuses = []operatorv1.NodeStatus{{NodeName: "a", CurrentRevision: 1}}
	f.restart()
	f.want(2, "a further input")
	second, err := f.catalog.Get(2)
	f.Must(err)
	if record := api.DecodeRevisionRecord(second.Owner.Data); record.Reason != "configmaps/config was added" || record.LastGood != 1 {
		t.Errorf("the record is %+v", record)
	}

	f.Must(f.Client.CoreV1().ConfigMaps(operandtest.Namespace).Delete(t.Context(), "config", metav1.DeleteOptions{}))
	f.ask(api.Intent{Undo: &api.Undo{From: 2, To: 1}})
	if err := f.Settle(f.controller); err == nil || !strings.Contains(err.Error(), "configmaps/config is missing") {
		t.Errorf("the missing input is reported as %v", err)
	}
	if third, err := f.catalog.Get(3); err != nil || len(third.Inputs.ConfigMaps) != 1 {
		t.Errorf("the undo gave %+v, %v", third.Inputs, err)
	}
}

func TestARevisionThatListsNoInputsIsWhole(t *testing.T) {
	f := newFixture(t)
	f.want(1, "the start")
	first, err := f.catalog.Get(1)
	f.Must(err)
	owner := first.Owner.DeepCopy()
	owner.Data = map[string]string{"revision": "1", "reason": "first revision"}
	f.setConfigMap(owner)
	f.restart()
	f.want(1, "a restart")
}

func TestTheReportSaysWhichRevisionTheInputsCallForAndWhyThereIsNone(t *testing.T) {
	f := newFixture(t)
	want := func(revision int32, refusal string) {
		t.Helper()
		report, _ := f.Operand.Report.Report()
		if got := report.Rollout.Inputs; got.Revision != revision || !strings.Contains(got.Refusal, refusal) || (refusal == "") != (got.Refusal == "") {
			t.Errorf("the report has %+v, want revision %d and %q", got, revision, refusal)
		}
	}
	f.want(1, "the start")
	want(1, "")
	f.editPod("image: a", "imag: a")
	_ = f.Settle(f.controller) // the report tells
	want(2, "imag")
	f.setFlag("fine")
	f.Refresh()
	f.Must(f.controller.Sync(t.Context(), nil))
	want(2, "")
}

func TestAnUnknownTokenOrAMissingKeyOrTooMuchDataMakesNoRevision(t *testing.T) {
	for cause, volume := range map[string]string{
		`secrets/key has no key "absent"`:      "secret: {secretName: key, items: [{key: absent, path: a}]}",
		"secrets/extra is not in the revision": "secret: {secretName: extra}",
		"$(keelson.nodeIp) is no token":        "hostPath: {path: /$(keelson.nodeIp)}",
		"bytes, and the limit is 128 MiB":      "",
	} {
		f := newFixture(t)
		pod := podConfigMap("etcd-pod")
		pod.Annotations = map[string]string{api.AnnotationTokens: "true"}
		pod.Data[api.PodKey] = strings.NewReplacer("REVISION", api.TokenRevision, "containers:", "volumes: [{name: v, "+volume+"}], containers:").Replace(pod.Data[api.PodKey])
		if volume == "" {
			pod.Data["large"] = strings.Repeat("x", api.MaxRevisionBytes)
		}
		f.setConfigMap(pod)
		if err := f.Settle(f.controller); err == nil || !strings.Contains(err.Error(), cause) || len(f.catalog.Stored()) > 0 {
			t.Errorf("want %s, got %v", cause, err)
		}
	}
}

func TestAnotherScopesCopyUnderTheSameNameIsKept(t *testing.T) {
	f := newFixture(t)
	theirs := secret("key-1", "theirs")
	theirs.Labels = api.Scope("key").RevisionLabels(1)
	f.put(theirs)
	if err := f.Settle(f.controller); err == nil || string(f.copied("key-1").Data["token"]) != "theirs" {
		t.Errorf("the error is %v", err)
	}
}
