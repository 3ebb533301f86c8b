package main

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	applyappsv1 "k8s.io/client-go/applyconfigurations/apps/v1"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	applymetav1 "k8s.io/client-go/applyconfigurations/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-project/keelson/status"
	"github.com/keelson-project/keelson/status/workload"
)

var sites = schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "sites"}

// A site stands in for a generated API type.
type site struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Image string `json:"image"`
	} `json:"spec"`
	Status struct {
		Conditions []metav1.Condition `json:"conditions"`
	} `json:"status"`
}

func newSite() *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(sites.GroupVersion().WithKind("Site"))
	return object
}

type reconciler struct {
	client            client.Client
	config, workloads *status.Reporter
	tracker           *workload.Tracker
}

// Reconcile never writes status. It reports, and the Publisher does the rest.
func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	var s site
	object := newSite()
	if err := r.client.Get(ctx, request.NamespacedName, object); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &s); err != nil {
		return ctrl.Result{}, err
	}

	config := validate(&s).Merge(r.awaitSecret(ctx, &s))
	if config.Done() {
		config = status.Fail(r.deploy(ctx, &s))
	}
	workloads := r.tracker.Check(workload.Owner{Generation: s.Generation, Conditions: s.Status.Conditions})
	r.config.Report(config)
	r.workloads.Report(workloads)

	after, err := config.Merge(workloads).Reconcile()
	return ctrl.Result{RequeueAfter: after}, err
}

func validate(s *site) status.Result {
	if s.Spec.Image == "" {
		return status.Fail(status.Terminal("InvalidSpec", errors.New("spec.image is empty")))
	}
	return status.Result{}
}

func (r *reconciler) awaitSecret(ctx context.Context, s *site) status.Result {
	err := r.client.Get(ctx, client.ObjectKey{Namespace: s.Namespace, Name: s.Name}, &corev1.Secret{})
	if apierrors.IsNotFound(err) {
		return status.WaitForCreation(status.Object{Kind: "Secret", Namespace: s.Namespace, Name: s.Name})
	}
	return status.Fail(err)
}

func (r *reconciler) deploy(ctx context.Context, s *site) error {
	labels := map[string]string{"site": s.Name}
	container := applycorev1.Container().WithName("site").WithImage(s.Spec.Image).
		WithEnvFrom(applycorev1.EnvFromSource().WithSecretRef(applycorev1.SecretEnvSource().WithName(s.Name)))
	deployment := applyappsv1.Deployment(s.Name, s.Namespace).
		WithOwnerReferences(applymetav1.OwnerReference().WithAPIVersion(sites.GroupVersion().String()).WithKind("Site").WithName(s.Name).WithUID(s.UID)).
		WithSpec(applyappsv1.DeploymentSpec().
			WithSelector(applymetav1.LabelSelector().WithMatchLabels(labels)).
			WithTemplate(applycorev1.PodTemplateSpec().WithLabels(labels).WithSpec(applycorev1.PodSpec().WithContainers(container))))
	if err := r.client.Apply(ctx, deployment, client.FieldOwner(fieldManager), client.ForceOwnership); err != nil {
		return err
	}
	applied := workload.Workload{Object: status.Object{Kind: "Deployment", Namespace: s.Namespace, Name: s.Name}, Generation: *deployment.Generation}
	r.tracker.Track(workload.Set{Workloads: []workload.Workload{applied}, Generation: s.Generation, Version: version})
	return nil
}
