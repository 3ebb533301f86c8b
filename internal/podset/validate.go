package podset

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/api/v1alpha1"
	"github.com/keelson-project/keelson/internal/content"
)

// Validate returns every fault of a set that its schema does not show and that needs no API to find.
func Validate(set *v1alpha1.StaticPodSet) error {
	return errors.Join(ValidateSettings(set), validateTemplate(set))
}

// ValidateSettings returns the faults with which a set's controllers cannot run.
func ValidateSettings(set *v1alpha1.StaticPodSet) error {
	var problems []error
	name := func(field, value string, rule func(string) []string) {
		if faults := rule(value); len(faults) > 0 {
			problems = append(problems, fmt.Errorf("%s: %q is invalid: %s", field, value, strings.Join(faults, "; ")))
		}
	}
	names := NamesOf(set)
	name("metadata.name", set.Name, validation.IsDNS1123Label)
	name("spec.template.metadata.namespace", names.Namespace, validation.IsDNS1123Label)
	name("spec.template.metadata.name", names.Pod, validation.IsDNS1123Subdomain)
	name("spec.template.metadata.name", names.Pod, validation.IsValidLabelValue)
	for _, volume := range content.Volumes(Pod(set)) {
		field := "spec.template.spec.volumes[" + volume.Name + "]"
		name(field, volume.Source.Name, validation.IsDNS1123Subdomain)
		if volume.Kind == content.ConfigMaps && volume.Source.Name == names.PodConfigMap() {
			problems = append(problems, fmt.Errorf("%s: the name %s is kept for the pod itself: rename that ConfigMap", field, volume.Source.Name))
		}
	}
	if _, err := metav1.LabelSelectorAsSelector(set.Spec.NodeSelector); err != nil {
		problems = append(problems, fmt.Errorf("spec.nodeSelector: %w", err))
	}
	if probe := GuardProbe(set); set.Spec.Guard != nil && (probe == nil || probe.Port.IntVal == 0) {
		problems = append(problems, errors.New("spec.guard: the pod needs a readinessProbe with httpGet, on a number or a declared port"))
	}
	for key, value := range set.Spec.Template.Labels {
		apps := []api.App{api.AppInstaller, api.AppPruner, api.AppGuard, api.AppRemover}
		if key == api.LabelRevision || key == api.LabelScope || key == api.LabelApp && slices.Contains(apps, api.App(value)) {
			problems = append(problems, fmt.Errorf("spec.template.metadata.labels: %s=%s is Keelson's own to set", key, value))
		}
	}
	slices.SortFunc(problems, func(a, b error) int { return strings.Compare(a.Error(), b.Error()) })
	return errors.Join(problems...)
}

func validateTemplate(set *v1alpha1.StaticPodSet) error {
	names := NamesOf(set)
	manifests, err := content.Manifests(content.FromConfigMap(names.PodConfigMap(), PodConfigMap(set)), content.StandIn(1), "")
	if err == nil {
		err = content.Validate(manifests, names.Namespace, names.Pod, 1)
	}
	if err != nil {
		return fmt.Errorf("spec.template: %w", err)
	}
	return nil
}
