package statuse2e

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	"github.com/openshift/library-go/pkg/operator/v1helpers"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/status"
	"github.com/keelson-project/keelson/status/statustest"
	"github.com/keelson-project/keelson/test/cluster"
	"github.com/keelson-project/keelson/test/internal/operatorclient"
)

const (
	manager = "status-test"
	// patience bounds a wait that normally takes a moment. An informer may back off for a minute.
	patience = 90 * time.Second
	// quiet is how long nothing must happen. It outlasts the Publisher's check on its last write.
	quiet = 2500 * time.Millisecond
)

var (
	schedulers       = operatorv1.GroupVersion.WithResource("kubeschedulers")
	clusterOperators = configv1.GroupVersion.WithResource("clusteroperators")
)

func eventually(t testing.TB, check func() error) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// A process has the clients of one run of an operator, and counts its writes and events.
type process struct {
	ctx            context.Context
	stop           func()
	config         *rest.Config
	running        sync.WaitGroup
	writes, events atomic.Int64
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func newProcess(t testing.TB, c *cluster.Cluster) *process {
	ctx, cancel := context.WithCancel(t.Context())
	p := &process{ctx: ctx, config: rest.CopyConfig(c.Config)}
	p.stop = func() {
		cancel()
		p.running.Wait()
	}
	t.Cleanup(p.stop)
	p.config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) {
			if r.Method != http.MethodGet {
				p.writes.Add(1)
			}
			return next.RoundTrip(r)
		})
	})
	return p
}

func (p *process) Event(string, string)   { p.events.Add(1) }
func (p *process) Warning(string, string) { p.events.Add(1) }

func (p *process) publish(t testing.TB, publisher *status.Publisher) {
	publisher.Events = p
	p.running.Go(func() {
		if err := publisher.Run(p.ctx); err != nil {
			t.Error(err)
		}
	})
}

// operatorClient returns library-go's client for the KubeScheduler, with its cache filled.
func (p *process) operatorClient(t testing.TB) v1helpers.StaticPodOperatorClient {
	client, informers, err := operatorclient.New(p.config, schedulers.Group)
	must.Succeed(t, err)
	informers.Start(p.ctx.Done())
	informers.WaitForCacheSync(p.ctx.Done())
	return client
}

// An object is the administrator's handle on one cluster-scoped object.
type object struct {
	t      testing.TB
	client dynamic.ResourceInterface
	name   string
}

func objectOf(t testing.TB, c *cluster.Cluster, resource schema.GroupVersionResource, name string) object {
	return object{t: t, client: dynamic.NewForConfigOrDie(c.Config).Resource(resource), name: name}
}

// newScheduler replaces the KubeScheduler with one that has no status.
func newScheduler(t testing.TB, c *cluster.Cluster) object {
	o := objectOf(t, c, schedulers, "cluster")
	must.Succeed(t, o.client.DeleteCollection(t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}))
	_, err := o.client.Create(t.Context(), schedulerWith(t, `"spec": {"managementState": "Managed"}`), metav1.CreateOptions{})
	must.Succeed(t, err)
	return o
}

func schedulerWith(t testing.TB, fields string) *unstructured.Unstructured {
	var u unstructured.Unstructured
	must.Succeed(t, u.UnmarshalJSON([]byte(`{"apiVersion": "operator.openshift.io/v1", "kind": "KubeScheduler", "metadata": {"name": "cluster"}, `+fields+`}`)))
	return &u
}

// applyStatus writes the KubeScheduler's status as some other field manager.
func (o object) applyStatus(fieldManager, format string, args ...any) error {
	_, err := o.client.ApplyStatus(o.t.Context(), o.name, schedulerWith(o.t, `"status": `+fmt.Sprintf(format, args...)),
		metav1.ApplyOptions{FieldManager: fieldManager, Force: true})
	return err
}

func (o object) get() *unstructured.Unstructured {
	o.t.Helper()
	live, err := o.client.Get(o.t.Context(), o.name, metav1.GetOptions{})
	must.Succeed(o.t, err)
	return live
}

func sighting(t testing.TB, live *unstructured.Unstructured) statustest.Status {
	if live.GetKind() == "ClusterOperator" {
		var typed configv1.ClusterOperator
		must.Succeed(t, runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, &typed))
		return statustest.OfClusterOperator(&typed.Status)
	}
	var typed operatorv1.KubeScheduler
	must.Succeed(t, runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, &typed))
	return statustest.OfOperator(typed.Generation, &typed.Status.StaticPodOperatorStatus)
}

// await waits until each text starts some condition's "Type=Status Reason: message;".
func (o object) await(wanted ...string) (seen statustest.Status) {
	o.t.Helper()
	eventually(o.t, func() error {
		live, err := o.client.Get(o.t.Context(), o.name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		seen = sighting(o.t, live)
		for _, want := range wanted {
			conditionType, _, _ := strings.Cut(want, "=")
			c := meta.FindStatusCondition(seen.Conditions, conditionType)
			if c == nil || !strings.HasPrefix(fmt.Sprintf("%s=%s %s: %s;", c.Type, c.Status, c.Reason, c.Message), want) {
				return fmt.Errorf("want %q, have %v", want, seen.Conditions)
			}
		}
		return nil
	})
	return seen
}

// record returns a function that gives every status the object has had since this call.
func (o object) record() (history func() []statustest.Status) {
	o.t.Helper()
	options := metav1.ListOptions{FieldSelector: "metadata.name=" + o.name}
	var start *unstructured.UnstructuredList
	eventually(o.t, func() (err error) {
		start, err = o.client.List(o.t.Context(), options)
		return err
	})
	options.ResourceVersion = start.GetResourceVersion()

	return func() []statustest.Status {
		o.t.Helper()
		live, until := &start.Items[0], o.get().GetResourceVersion()
		ctx, cancel := context.WithTimeout(o.t.Context(), patience)
		defer cancel()
		watch, err := o.client.Watch(ctx, options)
		must.Succeed(o.t, err)
		defer watch.Stop()

		var seen []statustest.Status
		for {
			// A replay does not say when each status was live, so take the earliest that it can have been.
			s := sighting(o.t, live)
			s.Seen = time.Time{}
			for _, condition := range s.Conditions {
				if condition.LastTransitionTime.After(s.Seen) {
					s.Seen = condition.LastTransitionTime.Time
				}
			}
			if seen = append(seen, s); live.GetResourceVersion() == until {
				return seen
			}
			event := <-watch.ResultChan()
			if live, _ = event.Object.(*unstructured.Unstructured); live == nil {
				o.t.Fatalf("the watch ended with %v", event)
			}
		}
	}
}
