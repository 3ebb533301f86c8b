package content

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/keelson-project/keelson/api"
)

// validatePod says why a kubelet would not run a pod from a file, as far as that
// can be told with no API server. A kubelet only logs such a fault, after it
// has stopped the pod that the file held before.
func validatePod(pod *corev1.Pod) error {
	var problems field.ErrorList
	for _, problem := range validation.IsDNS1123Subdomain(pod.Name) {
		problems = append(problems, field.Invalid(field.NewPath("metadata", "name"), pod.Name, problem))
	}
	spec := field.NewPath("spec")
	if len(pod.Spec.Containers) == 0 {
		problems = append(problems, field.Required(spec.Child("containers"), ""))
	}
	problems = append(problems, validateContainers(spec.Child("initContainers"), pod.Spec.InitContainers)...)
	problems = append(problems, validateContainers(spec.Child("containers"), pod.Spec.Containers)...)
	problems = append(problems, references(spec, map[string]bool{
		"serviceAccountName": pod.Spec.ServiceAccountName != "",
		"serviceAccount":     pod.Spec.DeprecatedServiceAccount != "",
		"imagePullSecrets":   len(pod.Spec.ImagePullSecrets) > 0,
		"resourceClaims":     len(pod.Spec.ResourceClaims) > 0,
	})...)
	for i, volume := range pod.Spec.Volumes {
		problems = append(problems, validateVolume(spec.Child("volumes").Index(i), volume.VolumeSource)...)
	}
	return append(problems, validateNames(spec, pod)...).ToAggregate()
}

// validateNames finds names that are given twice, and mounts of no volume.
func validateNames(spec *field.Path, pod *corev1.Pod) field.ErrorList {
	var problems field.ErrorList
	volumes, containers := map[string]bool{}, map[string]bool{}
	claim := func(taken map[string]bool, path *field.Path, name string) {
		if taken[name] {
			problems = append(problems, field.Duplicate(path.Key(name).Child("name"), name))
		}
		taken[name] = true
	}
	for _, volume := range pod.Spec.Volumes {
		claim(volumes, spec.Child("volumes"), volume.Name)
	}
	for _, container := range Containers(pod) {
		claim(containers, spec.Child("containers"), container.Name)
		for i, mount := range container.VolumeMounts {
			if !volumes[mount.Name] {
				problems = append(problems, field.NotFound(spec.Child("containers").Key(container.Name).Child("volumeMounts").Index(i).Child("name"), mount.Name))
			}
		}
	}
	return problems
}

func references(path *field.Path, used map[string]bool) field.ErrorList {
	var problems field.ErrorList
	for _, name := range slices.Sorted(maps.Keys(used)) {
		if used[name] {
			problems = append(problems, field.Forbidden(path.Child(name), "a static pod may not refer to an API object"))
		}
	}
	return problems
}

func validateContainers(path *field.Path, containers []corev1.Container) field.ErrorList {
	var problems field.ErrorList
	for i, container := range containers {
		path := path.Index(i)
		for _, problem := range validation.IsDNS1123Label(container.Name) {
			problems = append(problems, field.Invalid(path.Child("name"), container.Name, problem))
		}
		if container.Image == "" {
			problems = append(problems, field.Required(path.Child("image"), ""))
		}
		for j, from := range container.EnvFrom {
			problems = append(problems, references(path.Child("envFrom").Index(j), map[string]bool{
				"configMapRef": from.ConfigMapRef != nil, "secretRef": from.SecretRef != nil,
			})...)
		}
		for j, env := range container.Env {
			if from := env.ValueFrom; from != nil {
				problems = append(problems, references(path.Child("env").Index(j).Child("valueFrom"), map[string]bool{
					"configMapKeyRef": from.ConfigMapKeyRef != nil, "secretKeyRef": from.SecretKeyRef != nil,
				})...)
			}
		}
	}
	return problems
}

func validateVolume(path *field.Path, v corev1.VolumeSource) field.ErrorList {
	return references(path, map[string]bool{
		"configMap":             v.ConfigMap != nil,
		"secret":                v.Secret != nil,
		"persistentVolumeClaim": v.PersistentVolumeClaim != nil,
		"csi":                   v.CSI != nil,
		"ephemeral":             v.Ephemeral != nil,
		"glusterfs":             v.Glusterfs != nil,
		"azureFile":             v.AzureFile != nil,
		"cephfs":                v.CephFS != nil && v.CephFS.SecretRef != nil,
		"cinder":                v.Cinder != nil && v.Cinder.SecretRef != nil,
		"flexVolume":            v.FlexVolume != nil && v.FlexVolume.SecretRef != nil,
		"iscsi":                 v.ISCSI != nil && v.ISCSI.SecretRef != nil,
		"rbd":                   v.RBD != nil && v.RBD.SecretRef != nil,
		"scaleIO":               v.ScaleIO != nil && v.ScaleIO.SecretRef != nil,
		"storageos":             v.StorageOS != nil && v.StorageOS.SecretRef != nil,
		"projected": v.Projected != nil && slices.ContainsFunc(v.Projected.Sources, func(source corev1.VolumeProjection) bool {
			return source != corev1.VolumeProjection{DownwardAPI: source.DownwardAPI}
		}),
	})
}

// Validate says why a kubelet would not run a revision's manifests. It also
// checks that the operand is the pod which its controllers will look for.
func Validate(manifests []Manifest, namespace, name string, number int32) error {
	var problems []error
	keys := map[string]string{}
	for _, manifest := range manifests {
		if err := validatePod(manifest.Pod); err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", manifest.Key, err))
		}
		for _, volume := range manifest.Volumes {
			if _, err := volume.Files(volume.keys()); err != nil {
				problems = append(problems, fmt.Errorf("%s: %w", manifest.Key, err))
			}
		}
		id := manifest.Pod.Namespace + "/" + manifest.Pod.Name
		if other, taken := keys[id]; taken {
			problems = append(problems, fmt.Errorf("%s: metadata.name: %s defines that pod too", manifest.Key, other))
		}
		keys[id] = manifest.Key
	}
	pod := manifests[0].Pod
	for _, want := range []struct{ field, got, want string }{
		{"metadata.name", pod.Name, name},
		{"metadata.namespace", pod.Namespace, namespace},
	} {
		if want.got != want.want {
			problems = append(problems, fmt.Errorf("%s: %s is %q: want %q", api.PodKey, want.field, want.got, want.want))
		}
	}
	if Revision(pod) != number {
		problems = append(problems, fmt.Errorf("%s: metadata.labels.%s must be \"REVISION\"", api.PodKey, api.LabelRevision))
	}
	return errors.Join(problems...)
}
