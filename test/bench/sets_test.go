package bench

import (
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/api/v1alpha1"
	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/test/cluster"
	"github.com/keelson-project/keelson/test/operand"
	"github.com/keelson-project/keelson/test/sets"
)

// A fleet is the stand-alone operator, and sets that share a namespace and are changed together.
type fleet struct {
	*sets.Rig
	auditor

	namespace string
	sets      []*v1alpha1.StaticPodSet
	operator  *cluster.Process
	started   time.Time
	// latest is the revision that each set has, or is about to have.
	latest int32
}

// newFleet applies no set and starts no operator.
func newFleet(b *testing.B, rig *sets.Rig, namespace string, size int) *fleet {
	f := &fleet{Rig: rig, namespace: namespace}
	f.auditor = auditor{b, rig.Cluster, func(event auditv1.Event) party {
		ref := event.ObjectRef
		if election := ref != nil && ref.Resource == "leases" && ref.Namespace == rig.Namespace; election || event.User.Username != rig.User {
			return ""
		}
		return byOperator
	}}
	_, err := rig.Client.CoreV1().Namespaces().Create(b.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}, metav1.CreateOptions{})
	must.Succeed(b, err)
	rig.Kubectl(b, "create", "rolebinding", "keelson", "--namespace="+namespace, "--clusterrole=keelson-operand", "--user="+rig.User)
	for i := range size {
		set := sets.OperandSet(namespace+"-"+strconv.Itoa(i+1), 18000+2*i)
		set.Spec.Template.Namespace = namespace
		f.sets = append(f.sets, set)
	}
	return f
}

func (f *fleet) start() {
	f.operator, f.started = f.RunOperator(f.b, "keelson-"+f.namespace), time.Now()
}

func (f *fleet) warmUp() { time.Sleep(time.Until(f.started.Add(warmUp))) }

// stop lets the operator give up its Lease.
func (f *fleet) stop() {
	must.Succeed(f.b, f.operator.Signal(syscall.SIGTERM))
	<-f.operator.Done()
}

func (f *fleet) edit(change func(*v1alpha1.StaticPodSetSpec)) {
	for _, set := range f.sets {
		change(&set.Spec)
		f.ApplySet(f.b, set)
	}
}

// touch gives each set a new generation, and nothing to roll out.
func (f *fleet) touch() {
	f.edit(func(spec *v1alpha1.StaticPodSetSpec) { spec.RevertAcrossImages = !spec.RevertAcrossImages })
}

func (f *fleet) configure() {
	f.latest++
	for _, set := range f.sets {
		f.Configure(f.b, set, operand.Config{Value: api.FormatRevision(f.latest)})
	}
}

func (f *fleet) install() {
	f.configure()
	f.edit(func(*v1alpha1.StaticPodSetSpec) {})
	f.await()
}

func (f *fleet) roll() {
	f.configure()
	f.await()
}

// await returns when the operator says, of each set's present generation, that it is rolled out.
func (f *fleet) await() {
	for _, set := range f.sets {
		f.AwaitRevision(f.b, set.Name, f.latest)
	}
}

// inParallel does a piece of work for each number up to count, from 0.
func inParallel(b *testing.B, count int, work func(int) error) {
	var group errgroup.Group
	group.SetLimit(8)
	for i := range count {
		group.Go(func() error { return work(i) })
	}
	must.Succeed(b, group.Wait())
}

// seed gives the first set revisions up to a number, as copies of its latest.
// That takes seconds where rolling them out would take an hour. No operator may run.
func (f *fleet) seed(upTo int32) {
	ctx, scope := f.b.Context(), api.Scope(f.sets[0].Name)
	configMaps := f.Client.CoreV1().ConfigMaps(f.namespace)
	model, err := configMaps.Get(ctx, scope.RevisionStatus(f.latest), metav1.GetOptions{})
	must.Succeed(f.b, err)
	copies, err := configMaps.List(ctx, metav1.ListOptions{LabelSelector: scope.RevisionLabels(f.latest).String()})
	must.Succeed(f.b, err)

	inParallel(f.b, int(upTo-f.latest), func(i int) error {
		number := f.latest + 1 + int32(i)
		renumber := func(from *corev1.ConfigMap) *corev1.ConfigMap {
			to := from.DeepCopy()
			to.Name = api.Numbered(strings.TrimSuffix(to.Name, api.Numbered("", f.latest)), number)
			to.UID, to.ResourceVersion, to.ManagedFields = "", "", nil
			return to
		}
		owner, record := renumber(model), api.DecodeRevisionRecord(model.Data)
		record.Number = number
		owner.Data = record.Data()
		owner, err := configMaps.Create(ctx, owner, metav1.CreateOptions{})
		for j := 0; j < len(copies.Items) && err == nil; j++ {
			copied := renumber(&copies.Items[j])
			copied.Labels[api.LabelRevisionOf] = api.FormatRevision(number)
			copied.OwnerReferences[0].Name, copied.OwnerReferences[0].UID = owner.Name, owner.UID
			_, err = configMaps.Create(ctx, copied, metav1.CreateOptions{})
		}
		return err
	})
	f.latest = upTo
}

// remove deletes the sets and empties the namespace. Garbage collection would run on into the next measurement.
func (f *fleet) remove() {
	f.Kubectl(f.b, "delete", "staticpodsets", "--all", "--wait=false")
	ctx, core, now, all := f.b.Context(), f.Client.CoreV1(), *metav1.NewDeleteOptions(0), metav1.ListOptions{}
	must.Succeed(f.b, core.Pods(f.namespace).DeleteCollection(ctx, now, all))
	must.Succeed(f.b, core.Secrets(f.namespace).DeleteCollection(ctx, now, all))
	must.Succeed(f.b, core.ConfigMaps(f.namespace).DeleteCollection(ctx, now, all))
}

// cpu returns the CPU time that the operator spends during some work.
func (f *fleet) cpu(work func()) time.Duration {
	before := usageOf(f.b, f.operator.PID())
	work()
	return usageOf(f.b, f.operator.PID()).cpu - before.cpu
}
