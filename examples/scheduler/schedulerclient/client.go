// Package schedulerclient makes the operator client for the KubeScheduler named
// "cluster". Every library-go operator has such a function for its own resource.
package schedulerclient

import (
	operatorv1 "github.com/openshift/api/operator/v1"
	applyv1 "github.com/openshift/client-go/operator/applyconfigurations/operator/v1"
	"github.com/openshift/library-go/pkg/operator/genericoperatorclient"
	"github.com/openshift/library-go/pkg/operator/v1helpers"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
)

// New returns the client, and the informers that the caller must start.
func New(config *rest.Config) (v1helpers.StaticPodOperatorClient, dynamicinformer.DynamicSharedInformerFactory, error) {
	return genericoperatorclient.NewStaticPodOperatorClient(clock.RealClock{}, config,
		operatorv1.GroupVersion.WithResource("kubeschedulers"), operatorv1.GroupVersion.WithKind("KubeScheduler"), ownedSpec, ownedStatus)
}

func ownedSpec(object *unstructured.Unstructured, manager string) (*applyv1.StaticPodOperatorSpecApplyConfiguration, error) {
	fields, err := owned(object, manager, "")
	if err != nil || fields.Spec == nil {
		return nil, err
	}
	return &fields.Spec.StaticPodOperatorSpecApplyConfiguration, nil
}

func ownedStatus(object *unstructured.Unstructured, manager string) (*applyv1.StaticPodOperatorStatusApplyConfiguration, error) {
	fields, err := owned(object, manager, "status")
	if err != nil || fields.Status == nil {
		return nil, err
	}
	return &fields.Status.StaticPodOperatorStatusApplyConfiguration, nil
}

func owned(object *unstructured.Unstructured, manager, subresource string) (*applyv1.KubeSchedulerApplyConfiguration, error) {
	var scheduler operatorv1.KubeScheduler
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &scheduler); err != nil {
		return nil, err
	}
	return applyv1.ExtractKubeSchedulerFrom(&scheduler, manager, subresource)
}
