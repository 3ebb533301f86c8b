// Package podset turns a StaticPodSet into the inputs of an ordinary operand.
// It needs no API, so the operator and the plugin's validate command agree.
package podset

import (
	"cmp"
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/api/v1alpha1"
	"github.com/keelson-project/keelson/internal/content"
)

// Names are what a set claims. They never change.
type Names struct {
	Scope          api.Scope
	Namespace, Pod string
	ManifestFile   string
}

// NamesOf applies the defaults.
func NamesOf(set *v1alpha1.StaticPodSet) Names {
	template := set.Spec.Template
	pod := cmp.Or(template.Name, set.Name)
	return Names{
		Scope: api.Scope(set.Name), Namespace: cmp.Or(template.Namespace, metav1.NamespaceSystem), Pod: pod,
		ManifestFile: cmp.Or(set.Spec.ManifestFile, pod+".yaml"),
	}
}

// PodConfigMap names the input that holds the pod. Only its copies exist in the API.
func (n Names) PodConfigMap() string { return n.Pod + "-pod" }

// Claims describes what no other set may have.
func (n Names) Claims() []string {
	return []string{"the pod name " + n.Pod, "the manifest " + n.ManifestFile}
}

// GrantCommand gives the operator its rights in the pod's namespace.
func (n Names) GrantCommand() string {
	return "kubectl create rolebinding keelson -n " + n.Namespace + " --clusterrole=keelson-operand --serviceaccount=keelson-system:keelson"
}

// Pod returns the set's template as a pod, with its tokens and volumes as they were written.
func Pod(set *v1alpha1.StaticPodSet) *corev1.Pod {
	names, template := NamesOf(set), set.Spec.Template.DeepCopy()
	pod := &corev1.Pod{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{Name: names.Pod, Namespace: names.Namespace, Labels: template.Labels, Annotations: template.Annotations},
		Spec:       template.Spec,
	}
	metav1.SetMetaDataLabel(&pod.ObjectMeta, api.LabelRevision, api.TokenRevision)
	metav1.SetMetaDataLabel(&pod.ObjectMeta, api.LabelScope, set.Name)
	return pod
}

// PodConfigMap returns the set's first input.
func PodConfigMap(set *v1alpha1.StaticPodSet) *corev1.ConfigMap {
	names := NamesOf(set)
	return &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{
			Name: names.PodConfigMap(), Namespace: names.Namespace, Annotations: map[string]string{api.AnnotationTokens: "true"},
		},
		Data: map[string]string{api.PodKey: Encode(Pod(set))},
	}
}

// Encode writes a pod for the ConfigMap that holds it.
func Encode(pod *corev1.Pod) string {
	text, _ := json.MarshalIndent(pod, "", "  ") // an API type cannot fail
	return string(text)
}

// Inputs lists the pod's ConfigMap, then what its volumes name. An object is optional if every volume says so.
func Inputs(set *v1alpha1.StaticPodSet) api.Inputs {
	inputs := api.Inputs{ConfigMaps: []api.Resource{{Name: NamesOf(set).PodConfigMap()}}}
	for _, volume := range content.Volumes(&corev1.Pod{Spec: set.Spec.Template.Spec}) {
		list := &inputs.ConfigMaps
		if volume.Kind == content.Secrets {
			list = &inputs.Secrets
		}
		if i := slices.IndexFunc(*list, func(r api.Resource) bool { return r.Name == volume.Source.Name }); i >= 0 {
			(*list)[i].Optional = (*list)[i].Optional && volume.Source.Optional
		} else {
			*list = append(*list, volume.Source)
		}
	}
	return inputs
}

// GuardProbe returns the first HTTP readiness probe of a set's pod, with a port that is a number, or nil.
func GuardProbe(set *v1alpha1.StaticPodSet) *corev1.HTTPGetAction {
	for _, container := range set.Spec.Template.Spec.Containers {
		if probe := container.ReadinessProbe; probe != nil && probe.HTTPGet != nil {
			action := probe.HTTPGet.DeepCopy()
			action.Port = intstr.FromInt32(content.PortNumber(action.Port, container))
			return action
		}
	}
	return nil
}
