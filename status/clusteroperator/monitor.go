package clusteroperator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"

	"github.com/keelson-project/keelson/internal/notify"
	"github.com/keelson-project/keelson/status"
	"github.com/keelson-project/keelson/status/internal/convert"
	"github.com/keelson-project/keelson/status/internal/livecache"
)

// DefaultProbe is how often an absent API is looked for.
const DefaultProbe = time.Minute

var clusterOperators = configv1.GroupVersion.WithResource("clusteroperators")

// A Mutator edits a ClusterOperator's status. It is run again before every
// write, on a fresh copy, so it must be idempotent and do no I/O.
type Mutator func(*Builder)

// Options configure a Monitor.
type Options struct {
	// Client needs get, list, watch and create on clusteroperators, and update on their status.
	Client dynamic.Interface
	// Discovery must not cache.
	Discovery discovery.ServerResourcesInterface
	// Name, if set, is the ClusterOperator that shows the Publisher's Summary,
	// with the Related objects.
	Name    string
	Related []configv1.ObjectReference
	// Others are kept in existence too, waiting until a Mutator says more.
	Others []string
	// Probe replaces DefaultProbe.
	Probe time.Duration
}

// A Monitor writes ClusterOperators, as one of a Publisher's Others.
type Monitor struct {
	options Options
	cache   *livecache.Cache
	changed notify.Signal

	mu       sync.Mutex
	mutators map[string]map[string]Mutator

	// These belong to Plan and Write.
	serving []status.Version
	last    map[string]configv1.ClusterOperatorStatus
}

// NewMonitor returns a Monitor that does nothing until a Publisher runs it.
func NewMonitor(options Options) *Monitor {
	options.Probe = cmp.Or(options.Probe, DefaultProbe)
	m := &Monitor{
		options:  options,
		cache:    &livecache.Cache{Client: options.Client, Resource: clusterOperators, Discovery: options.Discovery, Probe: options.Probe},
		mutators: map[string]map[string]Mutator{},
		last:     map[string]configv1.ClusterOperatorStatus{},
	}
	for _, name := range append([]string{options.Name}, options.Others...) {
		if name != "" {
			m.mutators[name] = map[string]Mutator{}
		}
	}
	return m
}

// Send replaces a ClusterOperator's Mutator of that key, and never blocks. A
// nil one is ignored. Mutators run after the Summary's, in the order of their keys.
func (m *Monitor) Send(name, key string, mutator Mutator) {
	if mutator == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.mutators[name] == nil {
		m.mutators[name] = map[string]Mutator{}
	}
	m.mutators[name][key] = mutator
	m.changed.Notify()
}

// Watch implements status.Destination.
func (m *Monitor) Watch(ctx context.Context, changed func()) error {
	m.changed.Subscribe(ctx, changed)
	go m.cache.Run(ctx, changed)
	return nil
}

// Plan implements status.Destination.
func (m *Monitor) Plan(summary status.Summary) (status.Plan, error) {
	if summary.RolledOut {
		m.serving = summary.Versions
	}
	objects, err := m.cache.List()
	if errors.Is(err, livecache.ErrAbsent) {
		return status.Plan{}, nil
	}
	if err != nil {
		return status.Plan{}, err
	}

	var plan status.Plan
	var writes []func(context.Context) error
	for name, mutators := range m.mutatorsFor(summary) {
		cached := livecache.Named(objects, name)
		if cached != nil {
			live, next := m.build(cached, mutators, summary.Time)
			if equality.Semantic.DeepEqual(live, next) {
				continue
			}
			transitions := status.Transitions(convert.FromClusterOperator(live.Conditions), convert.FromClusterOperator(next.Conditions))
			plan.Urgent = plan.Urgent || len(transitions) > 0 || !slices.Equal(live.Versions, next.Versions)
			if name == m.options.Name {
				plan.Transitions = transitions
			}
		}
		plan.Urgent = plan.Urgent || cached == nil
		writes = append(writes, func(ctx context.Context) error {
			if err := m.write(ctx, name, cached, mutators, summary.Time); err != nil {
				return fmt.Errorf("writing ClusterOperator %s: %w", name, err)
			}
			return nil
		})
	}
	if len(writes) > 0 {
		plan.Write = func(ctx context.Context) (err error) {
			for _, write := range writes {
				err = errors.Join(err, write(ctx))
			}
			return err
		}
	}
	return plan, nil
}

func (m *Monitor) mutatorsFor(summary status.Summary) map[string][]Mutator {
	m.mu.Lock()
	defer m.mu.Unlock()
	all := map[string][]Mutator{}
	for name, byKey := range m.mutators {
		all[name] = nil
		if name == m.options.Name {
			all[name] = []Mutator{showSummary(summary, m.serving, m.options.Related)}
		}
		for _, key := range slices.Sorted(maps.Keys(byKey)) {
			all[name] = append(all[name], byKey[key])
		}
	}
	return all
}

// build returns an object's status, and what it should be.
func (m *Monitor) build(object *unstructured.Unstructured, mutators []Mutator, now time.Time) (live, next configv1.ClusterOperatorStatus) {
	var typed configv1.ClusterOperator
	if runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &typed) == nil { // a status that cannot be read is replaced
		live = typed.Status
	}
	// A mutator may leave a field as it finds it, so an object that was
	// deleted or wiped starts from what it last said.
	if len(live.Conditions) > 0 {
		m.last[object.GetName()] = live
	}
	start, known := m.last[object.GetName()]
	if !known {
		start = live
	}
	builder := NewBuilder(start, now).WithWaiting()
	for _, mutate := range mutators {
		mutate(builder)
	}
	return live, builder.Status()
}

func (m *Monitor) write(ctx context.Context, name string, object *unstructured.Unstructured, mutators []Mutator, now time.Time) (err error) {
	client := m.options.Client.Resource(clusterOperators)
	if object == nil {
		if object, err = ensure(ctx, client, name); err != nil {
			return err
		}
	}
	live, next := m.build(object, mutators, now)
	if equality.Semantic.DeepEqual(live, next) {
		return nil
	}
	object = object.DeepCopy()
	if object.Object["status"], err = runtime.DefaultUnstructuredConverter.ToUnstructured(&next); err != nil {
		return err
	}
	_, err = client.UpdateStatus(ctx, object, metav1.UpdateOptions{})
	return err
}

// ensure sends no status, which a create would discard.
func ensure(ctx context.Context, client dynamic.ResourceInterface, name string) (*unstructured.Unstructured, error) {
	object := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{}}}
	object.SetGroupVersionKind(configv1.GroupVersion.WithKind("ClusterOperator"))
	object.SetName(name)
	created, err := client.Create(ctx, object, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		return client.Get(ctx, name, metav1.GetOptions{})
	}
	return created, err
}
