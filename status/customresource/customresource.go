// Package customresource publishes status to any resource that has a status
// subresource with a list of conditions.
//
// It writes the sources' own conditions and the overall Available,
// Progressing, Degraded and Upgradeable, in one request that names the
// resourceVersion. So it loses nothing of another writer's, even where the
// schema makes the list atomic.
package customresource

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/keelson-project/keelson/status"
	"github.com/keelson-project/keelson/status/internal/livecache"
)

// Options name the object. The Client needs the verbs list and watch on the
// resource, and update on its status.
type Options struct {
	Client   dynamic.Interface
	Resource schema.GroupVersionResource
	// Namespace is empty for a cluster-scoped resource.
	Namespace, Name string
	FieldManager    string
	// OperatorVersion, if set, is published as status.operatorVersion. The
	// Summary's version "operator" then becomes status.targetVersion at once,
	// and status.observedVersion when it has rolled out.
	OperatorVersion string
}

type resource struct {
	Options
	cache *livecache.Cache
}

// New returns the destination for one object, which it watches while the Publisher runs.
func New(options Options) status.Resource {
	return &resource{Options: options, cache: &livecache.Cache{
		Client: options.Client, Resource: options.Resource, Namespace: options.Namespace,
		FieldSelector: fields.OneTermEqualSelector(metav1.ObjectNameField, options.Name).String(),
	}}
}

func (r *resource) Watch(ctx context.Context, changed func()) error {
	go r.cache.Run(ctx, changed)
	return nil
}

func (r *resource) Published() (status.Published, error) {
	live, err := r.read()
	return status.Published{Conditions: live.conditions}, err
}

type state struct {
	object     *unstructured.Unstructured
	conditions []metav1.Condition
	// raw holds the conditions by type, with any fields that metav1.Condition lacks.
	raw map[string]map[string]any
}

func (r *resource) read() (state, error) {
	objects, err := r.cache.List()
	if err != nil {
		return state{}, err
	}
	live := state{object: livecache.Named(objects, r.Name), raw: map[string]map[string]any{}}
	if live.object == nil {
		return state{}, fmt.Errorf("%w: %s %s does not exist", status.ErrNotReady, r.Resource.Resource, r.Name)
	}
	items, _, _ := unstructured.NestedSlice(live.object.Object, "status", "conditions") // absent and null are both none
	for _, item := range items {
		raw, _ := item.(map[string]any)
		var condition metav1.Condition
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(raw, &condition); err != nil {
			return state{}, fmt.Errorf("reading the conditions of %s %s: %w", r.Resource.Resource, r.Name, err)
		}
		live.conditions, live.raw[condition.Type] = append(live.conditions, condition), raw
	}
	return live, nil
}

func (r *resource) Plan(summary status.Summary) (status.Plan, error) {
	live, err := r.read()
	if err != nil {
		return status.Plan{}, err
	}
	wanted := status.WithValidReasons(slices.Concat(summary.Conditions, summary.Overall))
	conditions := status.Overlay(live.conditions, wanted, summary.Retired, summary.Time)

	next := live.object.DeepCopy()
	nextStatus, _ := next.Object["status"].(map[string]any)
	if nextStatus == nil {
		nextStatus = map[string]any{}
		next.Object["status"] = nextStatus
	}
	urgent := len(conditions) < len(live.conditions)
	for field, version := range r.versions(summary) {
		urgent = urgent || nextStatus[field] != version
		nextStatus[field] = version
	}
	if !urgent && equality.Semantic.DeepEqual(conditions, live.conditions) {
		return status.Plan{}, nil
	}
	if nextStatus["conditions"], err = live.encode(conditions); err != nil {
		return status.Plan{}, err
	}
	return status.Plan{Urgent: urgent, Transitions: status.Transitions(live.conditions, conditions), Write: func(ctx context.Context) error {
		_, err := r.Client.Resource(r.Resource).Namespace(r.Namespace).UpdateStatus(ctx, next, metav1.UpdateOptions{FieldManager: r.FieldManager})
		return err
	}}, nil
}

// versions returns the values of the version fields that are to be set.
func (r *resource) versions(summary status.Summary) map[string]string {
	if r.OperatorVersion == "" {
		return nil
	}
	versions := map[string]string{"operatorVersion": r.OperatorVersion}
	for _, target := range summary.Versions {
		if target.Name == status.OperatorVersion {
			versions["targetVersion"] = target.Version
			if summary.RolledOut {
				versions["observedVersion"] = target.Version
			}
		}
	}
	return versions
}

// encode passes an unchanged condition through as it was read.
func (s state) encode(conditions []metav1.Condition) ([]any, error) {
	items := make([]any, len(conditions))
	for i, condition := range conditions {
		if equality.Semantic.DeepEqual(meta.FindStatusCondition(s.conditions, condition.Type), &condition) {
			items[i] = s.raw[condition.Type]
			continue
		}
		var err error
		if items[i], err = runtime.DefaultUnstructuredConverter.ToUnstructured(&condition); err != nil {
			return nil, err
		}
	}
	return items, nil
}
