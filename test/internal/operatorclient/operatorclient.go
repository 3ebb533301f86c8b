// Package operatorclient makes library-go's client for the KubeScheduler named
// "cluster". That name is fixed, so operators that share a cluster each get a
// copy of the CRD under another API group.
package operatorclient

import (
	operatorv1 "github.com/openshift/api/operator/v1"
	applyv1 "github.com/openshift/client-go/operator/applyconfigurations/operator/v1"
	"github.com/openshift/library-go/pkg/operator/genericoperatorclient"
	"github.com/openshift/library-go/pkg/operator/v1helpers"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
)

// New returns a client that applies status alone, and the informers that the caller must start.
func New(config *rest.Config, group string) (v1helpers.StaticPodOperatorClient, dynamicinformer.DynamicSharedInformerFactory, error) {
	version := schema.GroupVersion{Group: group, Version: operatorv1.GroupVersion.Version}
	return genericoperatorclient.NewStaticPodOperatorClient(clock.RealClock{}, config,
		version.WithResource("kubeschedulers"), version.WithKind("KubeScheduler"), nil, extractStatus)
}

func extractStatus(object *unstructured.Unstructured, fieldManager string) (*applyv1.StaticPodOperatorStatusApplyConfiguration, error) {
	var scheduler operatorv1.KubeScheduler
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &scheduler); err != nil {
		return nil, err
	}
	owned, err := applyv1.ExtractKubeSchedulerStatus(&scheduler, fieldManager)
	if err != nil || owned.Status == nil {
		return nil, err
	}
	return &owned.Status.StaticPodOperatorStatusApplyConfiguration, nil
}
