package revision_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	operatorv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/validation"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/controllers/loop"
	"github.com/keelson-project/keelson/internal/operandtest"
	"github.com/keelson-project/keelson/revision"
)

type fixture struct {
	*operandtest.Fixture
	t          *testing.T
	hooks      revision.Hooks
	catalog    *revision.Catalog
	controller *loop.Controller
}

func podConfigMap(name string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: operandtest.Meta(name), Data: map[string]string{
		api.PodKey: `{apiVersion: v1, kind: Pod, metadata: {name: etcd, namespace: ns, labels: {revision: REVISION}}, spec: {containers: [{name: a, image: a}]}}`,
	}}
}

func secret(name, value string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: operandtest.Meta(name), Data: map[string][]byte{"token": []byte(value)}}
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	inputs := api.Inputs{
		ConfigMaps: []api.Resource{{Name: "etcd-pod"}}, Secrets: []api.Resource{{Name: "key"}, {Name: "extra", Optional: true}},
	}
	f := &fixture{Fixture: operandtest.New(t, inputs, podConfigMap("etcd-pod"), secret("key", "first")), t: t}
	f.restart()
	return f
}

func (f *fixture) restart() {
	f.catalog = revision.NewCatalog(f.Operand)
	f.controller = revision.NewController(f.Operand, f.catalog, f.hooks)
}

func (f *fixture) put(s *corev1.Secret) {
	f.remove(s.Name)
	f.Must(f.Client.Tracker().Add(s))
}

func (f *fixture) remove(secret string) {
	_ = f.Client.Tracker().Delete(corev1.SchemeGroupVersion.WithResource("secrets"), operandtest.Namespace, secret) // it may be absent
}

// want settles, and checks the latest revision and that it is whole and current.
func (f *fixture) want(latest int32, after string) {
	f.t.Helper()
	f.Must(f.Settle(f.controller))
	if got := f.Status.LatestAvailableRevision; got != latest || latest > 0 && !f.catalog.Current(latest) {
		f.t.Fatalf("after %s the latest revision is %d, want %d and current", after, got, latest)
	}
}

func (f *fixture) copied(name string) *corev1.Secret {
	f.t.Helper()
	found, err := f.Operand.Secrets().Get(name)
	f.Must(err)
	return found
}

func TestOnlyAChangeOfContentMakesARevision(t *testing.T) {
	f := newFixture(t)
	f.want(1, "the start")
	if copied := f.copied("key-1"); !*copied.Immutable || copied.OwnerReferences[0].Name != "revision-status-1" {
		t.Errorf("the copy is %+v", copied)
	}
	labelled := secret("key", "first")
	labelled.Labels = map[string]string{"a": "b"}
	f.put(labelled)
	f.restart()
	f.want(1, "a new label and a restart")

	f.put(secret("extra", ""))
	f.want(2, "an optional input appeared")
	f.remove("extra")
	f.want(3, "it vanished")

	pod := podConfigMap("etcd-pod")
	pod.BinaryData = map[string][]byte{"blob": {0}}
	_, err := f.Client.CoreV1().ConfigMaps(pod.Namespace).Update(t.Context(), pod, metav1.UpdateOptions{})
	f.Must(err)
	f.want(4, "a change to binaryData")
}

func TestAnOperandWithNoNameGetsValidLabels(t *testing.T) {
	f := newFixture(t)
	f.Operand.Name = ""
	f.want(1, "the start")
	if problems := validation.ValidateLabels(f.copied("key-1").Labels, nil); len(problems) > 0 {
		t.Error(problems)
	}
}

func TestABurstOfEditsMakesOneRevision(t *testing.T) {
	f := newFixture(t)
	f.want(1, "the start")
	for _, value := range strings.Split("0123456789", "") {
		f.put(secret("key", value))
		f.Refresh()
		f.Must(f.controller.Sync(t.Context(), nil))
		f.Clock.Step(revision.Quiet / 2)
	}
	f.want(2, "ten edits")
}

func TestAnEditThatIsTakenBackLeavesNothing(t *testing.T) {
	f := newFixture(t)
	f.want(1, "the start")
	f.put(secret("key", "mistake"))
	f.Refresh()
	f.Must(f.controller.Sync(t.Context(), nil))
	if f.Refresh(); len(f.catalog.Stored()) != 2 || f.Status.LatestAvailableRevision != 1 {
		t.Fatalf("want a draft beside revision 1, got %v", f.catalog.Stored())
	}
	f.put(secret("key", "first"))
	if f.want(1, "the edit was taken back"); len(f.catalog.Stored()) != 1 {
		t.Errorf("the API holds %v", f.catalog.Stored())
	}
}

func TestAMissingOrUnfilledInputIsNamedAndUsesNoNumber(t *testing.T) {
	f := newFixture(t)
	token := secret("key", "")
	token.Type, token.Annotations = corev1.SecretTypeServiceAccountToken, map[string]string{corev1.ServiceAccountNameKey: "etcd"}
	for cause, spoil := range map[string]func(){"secrets/key is missing": func() { f.remove("key") }, "secrets/key has no token": func() { f.put(token) }} {
		spoil()
		_ = f.Settle(f.controller)
		if c := f.Condition(api.RevisionControllerDegraded); c.Reason != "MissingInput" || !strings.Contains(c.Message, cause) || len(f.catalog.Stored()) > 0 {
			t.Errorf("want %s and no revision, got %+v and %v", cause, c, f.catalog.Stored())
		}
	}
	token.Data["token"] = []byte("filled")
	f.put(token)
	f.want(1, "the token was filled")
	if copied := f.copied("key-1"); copied.Type != corev1.SecretTypeOpaque || len(copied.Annotations) > 0 {
		t.Errorf("the copy is %+v", copied)
	}
}

func TestAnOperatorThatDiesAtAnyWritePublishesOneWholeRevision(t *testing.T) {
	const writes = 7 // a dry run, the draft, three copies, its seal and the commit
	for allowed := range writes {
		f := newFixture(t)
		f.put(secret("extra", "soon gone"))
		remaining := allowed
		f.Refuse = func() error {
			if remaining--; remaining < 0 {
				return errors.New("the operator is dead")
			}
			return nil
		}
		if err := f.Settle(f.controller); err == nil || f.Status.LatestAvailableRevision != 0 {
			t.Fatalf("with %d writes, revision %d was published: %v", allowed, f.Status.LatestAvailableRevision, err)
		}
		f.Refuse = nil
		f.restart()
		if sealed := allowed == writes-1; !sealed {
			f.put(secret("key", "second"))
			f.remove("extra")
		}
		f.want(1, "a death")
	}
}

func TestAReplacedCopyIsNeverInstalled(t *testing.T) {
	f := newFixture(t)
	f.want(1, "the start")
	f.put(secret("key-1", "tampered"))
	f.Refresh()
	if _, err := f.catalog.Get(1); err == nil {
		t.Error("revision 1 still counts as whole")
	}
	f.want(2, "a copy was replaced")
}

func TestACacheThatLacksACopyMakesNoRevision(t *testing.T) {
	f := newFixture(t)
	f.Refresh()
	for range 3 {
		_ = f.Settle(f.controller, "Secret")
	}
	f.want(1, "the cache was behind")
}

func TestAnObjectInTheWayOfACopyIsKept(t *testing.T) {
	f := newFixture(t)
	f.put(secret("key-1", "somebody's"))
	if err := f.Settle(f.controller); err == nil || !strings.Contains(err.Error(), "key-1 is in the way") || string(f.copied("key-1").Data["token"]) != "somebody's" {
		t.Errorf("%v, %v", err, f.copied("key-1"))
	}
}

func TestLibraryGosRevisionIsTakenAsItIs(t *testing.T) {
	f := newFixture(t)
	owner := &corev1.ConfigMap{ObjectMeta: operandtest.Meta("revision-status-4")}
	owner.Annotations = map[string]string{api.AnnotationRevisionReady: "true"}
	f.Must(errors.Join(f.Client.Tracker().Add(owner), f.Client.Tracker().Add(podConfigMap("etcd-pod-4"))))
	f.put(secret("key-4", "first"))
	f.want(4, "a takeover")
}

func TestHooksAndManagementStateHoldARevisionBack(t *testing.T) {
	f := newFixture(t)
	var met, checked bool
	f.hooks.Precondition = func(context.Context) (bool, error) { return met, nil }
	f.hooks.ReadinessCheck = func(ctx context.Context, n int32) (bool, error) {
		_, err := f.Client.CoreV1().Secrets(operandtest.Namespace).Get(ctx, api.Numbered("key", n), metav1.GetOptions{})
		return checked, err
	}
	f.restart()
	if f.want(0, "an unmet precondition"); len(f.catalog.Stored()) > 0 {
		t.Error("a draft was begun")
	}
	met = true
	f.want(0, "a failed readiness check")
	f.put(secret("key", "second"))
	checked, f.Spec.ManagementState = true, operatorv1.Unmanaged
	f.Client.ClearActions()
	if f.want(0, "Unmanaged"); len(f.Client.Actions()) > 0 {
		t.Errorf("an unmanaged operator did %v", f.Client.Actions())
	}
	f.Spec.ManagementState = operatorv1.Managed
	f.want(1, "all agreed")
}
