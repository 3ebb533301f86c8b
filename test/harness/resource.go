package harness

import (
	"context"
	"time"

	operatorv1 "github.com/openshift/api/operator/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/retry"

	"github.com/keelson-project/keelson/internal/must"
)

const schedulers = "kubeschedulers"

func (e *Env) schedulersIn(group string) dynamic.ResourceInterface {
	return e.dynamic.Resource(schema.GroupVersionResource{Group: group, Version: operatorv1.GroupVersion.Version, Resource: schedulers})
}

// copyCRD serves the real KubeScheduler schema under another API group.
func (e *Env) copyCRD(ctx context.Context, group string) error {
	crds := e.dynamic.Resource(schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"})
	original, err := crds.Get(ctx, schedulers+"."+operatorv1.GroupName, metav1.GetOptions{})
	if err != nil {
		return err
	}
	crd := &unstructured.Unstructured{Object: map[string]any{"spec": original.Object["spec"]}}
	crd.SetGroupVersionKind(original.GroupVersionKind())
	crd.SetName(schedulers + "." + group)
	if err := unstructured.SetNestedField(crd.Object, group, "spec", "group"); err != nil {
		return err
	}
	if _, err := crds.Create(ctx, crd, metav1.CreateOptions{}); err != nil {
		return err
	}
	return poll(ctx, time.Minute, func() error {
		_, err := e.schedulersIn(group).List(ctx, metav1.ListOptions{})
		return err
	})
}

func (o *Operand) createResource() {
	o.t.Helper()
	scheduler := &operatorv1.KubeScheduler{
		TypeMeta:   metav1.TypeMeta{APIVersion: o.Env.Group + "/" + operatorv1.GroupVersion.Version, Kind: "KubeScheduler"},
		ObjectMeta: metav1.ObjectMeta{Name: singleton},
	}
	scheduler.Spec.ManagementState = operatorv1.Managed
	_, err := o.resource.Create(o.t.Context(), o.encode(scheduler), metav1.CreateOptions{})
	must.Succeed(o.t, err)
}

// EditSpec changes the operator's resource.
func (o *Operand) EditSpec(edit func(*operatorv1.StaticPodOperatorSpec)) {
	o.t.Helper()
	must.Succeed(o.t, retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		live, err := o.resource.Get(o.t.Context(), singleton, metav1.GetOptions{})
		if err != nil {
			return err
		}
		scheduler := o.decode(live)
		edit(&scheduler.Spec.StaticPodOperatorSpec)
		_, err = o.resource.Update(o.t.Context(), o.encode(scheduler), metav1.UpdateOptions{})
		return err
	}))
}

func (o *Operand) encode(scheduler *operatorv1.KubeScheduler) *unstructured.Unstructured {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(scheduler)
	must.Succeed(o.t, err)
	return &unstructured.Unstructured{Object: fields}
}

// decode may be called from any goroutine.
func (o *Operand) decode(object *unstructured.Unstructured) *operatorv1.KubeScheduler {
	var scheduler operatorv1.KubeScheduler
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &scheduler); err != nil {
		o.t.Error(err)
	}
	return &scheduler
}
