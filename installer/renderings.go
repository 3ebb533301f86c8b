package installer

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/revision"
)

// renderings keeps the manifests that the last pass asked for.
type renderings map[renderingKey]*rendering

type renderingKey struct {
	number int32
	digest string
	node   content.Tokens
}

// A rendering is a revision on one node.
type rendering struct {
	// pods has the operand first, and none if they do not decode.
	pods []*corev1.Pod
	used bool
	// compared is the mirror pod that differs is about. The cache replaces one that changes.
	compared *corev1.Pod
	differs  bool
}

func (r renderings) begin() {
	maps.DeleteFunc(r, func(_ renderingKey, kept *rendering) bool { return !kept.used })
	for _, kept := range r {
		kept.used = false
	}
}

func (r renderings) get(of revision.Revision, node content.Tokens) *rendering {
	key := renderingKey{of.Number, of.Digest, node}
	found := r[key]
	if found == nil {
		found = &rendering{}
		manifests, _ := of.Manifests(node) // the installer says what is wrong
		for _, manifest := range manifests {
			found.pods = append(found.pods, manifest.Pod)
		}
		r[key] = found
	}
	found.used = true
	return found
}

func (r *rendering) alteredIn(mirror *corev1.Pod) bool {
	if mirror != r.compared {
		r.compared, r.differs = mirror, len(r.pods) > 0 && altered(mirror, r.pods[0])
	}
	return r.differs
}

// altered compares what people edit in a manifest, and what no default touches.
func altered(mirror, manifest *corev1.Pod) bool {
	return !equality.Semantic.DeepEqual(outline(mirror), outline(manifest))
}

func outline(pod *corev1.Pod) corev1.PodSpec {
	spec := corev1.PodSpec{HostNetwork: pod.Spec.HostNetwork}
	for _, container := range content.Containers(pod) {
		outlined := corev1.Container{Name: container.Name, Image: container.Image, Command: container.Command, Args: container.Args}
		for _, env := range container.Env {
			outlined.Env = append(outlined.Env, corev1.EnvVar{Name: env.Name, Value: env.Value})
		}
		for _, mount := range container.VolumeMounts {
			outlined.VolumeMounts = append(outlined.VolumeMounts, corev1.VolumeMount{Name: mount.Name, MountPath: mount.MountPath})
		}
		spec.Containers = append(spec.Containers, outlined)
	}
	for _, volume := range pod.Spec.Volumes {
		if volume.HostPath != nil {
			spec.Volumes = append(spec.Volumes, corev1.Volume{Name: volume.Name + volume.HostPath.Path})
		}
	}
	return spec
}
