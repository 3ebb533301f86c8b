package installer_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	operatorv1 "github.com/openshift/api/operator/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	clienttesting "k8s.io/client-go/testing"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/controllers/loop"
	"github.com/keelson-project/keelson/controllers/operand"
	"github.com/keelson-project/keelson/installer"
	"github.com/keelson-project/keelson/internal/operandtest"
	"github.com/keelson-project/keelson/revision"
)

type fixture struct {
	*operandtest.Fixture
	t          *testing.T
	controller *loop.Controller
}

// newFixture has revision 1 ready to go to node a.
func newFixture(t *testing.T, config installer.Config) *fixture {
	t.Helper()
	owner := &corev1.ConfigMap{ObjectMeta: operandtest.Meta("revision-status-1")}
	owner.Annotations = map[string]string{api.AnnotationRevisionReady: "true"}
	f := &fixture{t: t, Fixture: operandtest.New(t,
		api.Inputs{ConfigMaps: []api.Resource{{Name: "etcd-pod"}, {Name: "extra", Optional: true}}, Secrets: []api.Resource{{Name: "key"}}},
		owner, &corev1.ConfigMap{ObjectMeta: operandtest.Meta("etcd-pod-1")}, &corev1.Secret{ObjectMeta: operandtest.Meta("key-1")},
		&corev1.ServiceAccount{ObjectMeta: operandtest.Meta("installer-sa")}, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "a"}},
	)}
	f.Must(f.Client.Tracker().Add(&coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Namespace: corev1.NamespaceNodeLease, Name: "a"},
		Spec:       coordinationv1.LeaseSpec{RenewTime: &metav1.MicroTime{Time: f.Clock.Now()}},
	}))
	f.Status.LatestAvailableRevision, f.Status.NodeStatuses = 1, []operatorv1.NodeStatus{{NodeName: "a"}}
	leases := installer.NewLeases(f.Client, f.Clock)
	go leases.Run(t.Context())
	f.controller = installer.NewController(f.Operand, revision.NewCatalog(f.Operand), leases, config)
	return f
}

// sync runs a pass on fresh caches, and returns the installer pods after it.
func (f *fixture) sync() (pods []*corev1.Pod, err error) {
	f.t.Helper()
	f.Must(wait.PollUntilContextTimeout(f.t.Context(), time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		f.Refresh()
		err = f.controller.Sync(ctx, nil)
		return !errors.Is(err, operand.ErrStale), nil
	}))
	f.Refresh()
	return f.Operand.PodsOf(api.AppInstaller), err
}

func TestAnInstallerGetsLibraryGosFlagsAndTheOperatorsChanges(t *testing.T) {
	refusal := errors.New("not today")
	f := newFixture(t, installer.Config{
		Command: []string{"operator", "installer"}, CertDir: "etcd-certs", Certs: api.Inputs{Secrets: []api.Resource{{Name: "serving"}}},
		MutatePod: func(pod *corev1.Pod, node string, _ *operatorv1.StaticPodOperatorSpec, _ int32) error {
			pod.Labels["on"] = node
			return refusal
		},
	})
	f.Spec.LogLevel = operatorv1.Debug
	if pods, _ := f.sync(); len(pods) > 0 || !strings.Contains(f.Condition(api.InstallerControllerDegraded).Message, "secrets/serving is missing") {
		t.Fatalf("with a certificate missing: %v, %+v", pods, f.Condition(api.InstallerControllerDegraded))
	}
	f.Must(f.Client.Tracker().Add(&corev1.Secret{ObjectMeta: operandtest.Meta("serving")}))
	if pods, err := f.sync(); len(pods) > 0 || !errors.Is(err, refusal) {
		t.Fatalf("with a refusal: %v, %v", pods, err)
	}

	refusal = nil
	pods, err := f.sync()
	if err != nil || len(pods) != 1 || pods[0].Name != "installer-1-a" || pods[0].Labels["on"] != "a" || pods[0].OwnerReferences[0].Name != "revision-status-1" {
		t.Fatalf("%v, %v", pods, err)
	}
	want := []string{
		"-v=4", "--revision=1", "--namespace=ns", "--pod=etcd-pod", "--resource-dir=" + api.ResourceDir, "--pod-manifest-dir=" + api.ManifestDir,
		"--configmaps=etcd-pod", "--optional-configmaps=extra", "--secrets=key", "--cert-dir=" + api.ResourceDir + "/etcd-certs", "--cert-secrets=serving",
		"--digest=" + pods[0].Annotations[api.AnnotationDigest],
	}
	if diff := cmp.Diff(want, pods[0].Spec.Containers[0].Args); diff != "" {
		t.Error(diff)
	}

	f.Status.NodeStatuses = nil
	if pods, err := f.sync(); len(pods) > 0 || err != nil {
		t.Errorf("the installer of a node that has left remains: %v, %v", pods, err)
	}
}

func TestNoPermitIsGivenWithoutACommit(t *testing.T) {
	f := newFixture(t, installer.Config{Command: []string{"installer"}})
	pods, err := f.sync()
	f.Must(err)
	staged := pods[0].DeepCopy()
	staged.Annotations[api.AnnotationReport] = api.Report{Phase: api.PhaseStaged, Challenge: "c"}.Encode()
	_, err = f.Client.CoreV1().Pods(staged.Namespace).Update(t.Context(), staged, metav1.UpdateOptions{})
	f.Must(err)

	// Even with the target already stored, the commit is what fences off a deposed operator.
	f.Status.NodeStatuses[0].TargetRevision = 1
	replies := []error{errors.New("the resource has changed")}
	f.Refuse = func() (reply error) {
		if len(replies) > 0 {
			reply, replies = replies[0], nil
		}
		return reply
	}
	f.Client.ClearActions()
	if _, err := f.sync(); err == nil || slices.ContainsFunc(f.Client.Actions(), func(a clienttesting.Action) bool { return a.GetVerb() == "patch" }) {
		t.Errorf("after a refused commit: %v, %v", f.Client.Actions(), err)
	}
	if pods, _ := f.sync(); api.DecodePermit(pods[0].Annotations[api.AnnotationPermit]).Challenge != "c" {
		t.Errorf("after a commit: %v", pods[0].Annotations)
	}
}

func TestIntentThatCannotBeReadPausesTheRollout(t *testing.T) {
	f := newFixture(t, installer.Config{Command: []string{"installer"}})
	f.Must(f.Client.Tracker().Add(&corev1.ConfigMap{
		ObjectMeta: operandtest.Meta(api.IntentConfigMap("etcd")), Data: map[string]string{api.IntentKey: "pasued: true"},
	}))
	if pods, _ := f.sync(); len(pods) > 0 || !strings.Contains(f.Condition(api.InstallerControllerDegraded).Message, "pasued") {
		t.Errorf("%v, %+v", pods, f.Condition(api.InstallerControllerDegraded))
	}
}
