// Package operandtest runs a controller's passes one at a time over a fake API,
// with a clock and caches that move only when a test says so.
package operandtest

import (
	"context"
	"slices"
	"strconv"
	"testing"
	"time"

	operatorv1 "github.com/openshift/api/operator/v1"
	"github.com/openshift/library-go/pkg/controller/factory"
	"github.com/openshift/library-go/pkg/operator/events"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/controllers/operand"
	"github.com/keelson-project/keelson/status"
	"github.com/keelson-project/keelson/status/nodereport"
)

// Namespace is the operand's.
const Namespace = "ns"

// A Fixture is an operand called etcd. It is also that operand's Resource.
type Fixture struct {
	Operand *operand.Operand
	Client  *fake.Clientset
	Clock   *clocktesting.FakeClock
	Spec    operatorv1.StaticPodOperatorSpec
	Status  operatorv1.StaticPodOperatorStatus
	// Refuse, if set, is asked before each write and commit. Its error is the reply.
	Refuse func() error

	t      *testing.T
	serial int
}

// New returns a Fixture whose API holds the objects.
func New(t *testing.T, inputs api.Inputs, objects ...runtime.Object) *Fixture {
	t.Helper()
	f := &Fixture{t: t, Client: fake.NewSimpleClientset(objects...), Clock: clocktesting.NewFakeClock(time.Now())}
	f.Spec.ManagementState = operatorv1.Managed
	factory := informers.NewSharedInformerFactory(f.Client, 0)
	f.Operand = &operand.Operand{
		Name: "etcd", Namespace: Namespace, Pod: "etcd", Inputs: inputs, Image: "operator", NodeSelectors: operand.ControlPlane(),
		Resource: f, Kube: f.Client, Informers: factory, Nodes: factory.Core().V1().Nodes(),
		Board: &status.Board{}, Report: &nodereport.Board{}, Events: events.NewInMemoryRecorder("test", f.Clock), Clock: f.Clock,
	}
	f.Client.PrependReactor("*", "*", f.react)
	return f
}

func (f *Fixture) react(action clienttesting.Action) (handled bool, _ runtime.Object, _ error) {
	if action.GetVerb() == "get" || action.GetVerb() == "list" {
		return false, nil, nil
	}
	if f.Refuse != nil {
		if err := f.Refuse(); err != nil {
			return true, nil, err
		}
	}
	create, ok := action.(clienttesting.CreateActionImpl)
	if !ok {
		return false, nil, nil
	}
	object, err := meta.Accessor(create.Object)
	if err == nil {
		f.serial++
		object.SetUID(types.UID(strconv.Itoa(f.serial)))
		object.SetResourceVersion(strconv.Itoa(f.serial))
	}
	return len(create.CreateOptions.DryRun) > 0, create.Object, err
}

// Watch implements operand.Resource. Only a test starts a pass.
func (f *Fixture) Watch(context.Context, func()) error { return nil }

// Read implements operand.Resource.
func (f *Fixture) Read() (operand.State, error) {
	return operand.State{Spec: f.Spec.DeepCopy(), Status: f.Status.DeepCopy()}, nil
}

// Commit implements operand.Resource.
func (f *Fixture) Commit(_ context.Context, _ operand.State, next operand.Progress) (operand.Progress, error) {
	if f.Refuse != nil {
		if err := f.Refuse(); err != nil {
			return operand.Progress{}, err
		}
	}
	f.Status.LatestAvailableRevision, f.Status.NodeStatuses = next.Latest, next.Nodes
	return next, nil
}

// Refresh brings the caches up to date, but for those of the kinds named.
func (f *Fixture) Refresh(stale ...string) {
	f.t.Helper()
	for resource, kind := range map[string]string{"configmaps": "ConfigMap", "secrets": "Secret", "pods": "Pod", "nodes": "Node", "serviceaccounts": "ServiceAccount"} {
		if slices.Contains(stale, kind) {
			continue
		}
		gvr := corev1.SchemeGroupVersion.WithResource(resource)
		list, err := f.Client.Tracker().List(gvr, corev1.SchemeGroupVersion.WithKind(kind), metav1.NamespaceAll)
		f.Must(err)
		var items []any
		f.Must(meta.EachListItem(list, func(item runtime.Object) error { items = append(items, item); return nil }))
		informer, err := f.Operand.Informers.ForResource(gvr)
		f.Must(err)
		f.Must(informer.Informer().GetStore().Replace(items, ""))
	}
}

// Settle runs several passes, seconds apart, and returns the last one's error.
func (f *Fixture) Settle(controller factory.Controller, stale ...string) (err error) {
	f.t.Helper()
	for range 5 {
		f.Refresh(stale...)
		err = controller.Sync(f.t.Context(), nil)
		f.Clock.Step(3 * time.Second)
	}
	return err
}

// Condition returns what the controllers have reported under a type.
func (f *Fixture) Condition(conditionType string) metav1.Condition {
	summary := status.Summarize(f.Operand.Board.Snapshot(), status.Published{}, f.Clock.Now())
	if condition := meta.FindStatusCondition(summary.Conditions, conditionType); condition != nil {
		return *condition
	}
	return metav1.Condition{}
}

// Must fails the test on an error.
func (f *Fixture) Must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

// Meta names an object in the operand's namespace.
func Meta(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: Namespace, Name: name} }
