package setoperator

import (
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/api/v1alpha1"
	"github.com/keelson-project/keelson/internal/podset"
)

// An entry is a cached StaticPodSet. It is never changed.
type entry struct {
	*v1alpha1.StaticPodSet
	// invalid says why its controllers cannot run.
	invalid error
	// settings is equal for two versions that the same controllers can serve.
	settings string
}

// toEntry is an informer's transform. A set that does not decode must not hide the others.
func toEntry(object any) (any, error) {
	raw, ok := object.(*unstructured.Unstructured)
	if !ok {
		return object, nil
	}
	raw.SetManagedFields(nil)
	set := &v1alpha1.StaticPodSet{}
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(raw.Object, set)
	if err == nil {
		return newEntry(set, podset.ValidateSettings(set)), nil
	}
	// The names stay, and with them the set's claim.
	unstructured.RemoveNestedField(raw.Object, "spec", "template", "spec")
	set = &v1alpha1.StaticPodSet{}
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(raw.Object, set) // the schema vouches for the rest
	return newEntry(set, fmt.Errorf("spec.template.spec: %w", err)), nil
}

func newEntry(set *v1alpha1.StaticPodSet, invalid error) *entry {
	e := &entry{StaticPodSet: set, invalid: invalid}
	fixed := struct {
		Spec     v1alpha1.StaticPodSetSpec
		Inputs   api.Inputs
		Probe    *corev1.HTTPGetAction
		Invalid  string
		Deleting bool
	}{Spec: set.Spec, Inputs: podset.Inputs(set), Invalid: fmt.Sprint(invalid), Deleting: e.deleting()}
	fixed.Spec.Template, fixed.Spec.DeletionPolicy = corev1.PodTemplateSpec{}, ""
	fixed.Spec.RevisionHistoryLimit, fixed.Spec.FailedRevisionHistoryLimit = nil, nil
	if set.Spec.Guard != nil {
		fixed.Probe = podset.GuardProbe(set)
	}
	text, _ := json.Marshal(fixed) // API types cannot fail
	e.settings = string(set.UID) + string(text)
	return e
}

func (e *entry) deleting() bool { return e.DeletionTimestamp != nil }

func (e *entry) finalized() bool { return slices.Contains(e.Finalizers, v1alpha1.FinalizerRemovePods) }
