package operand

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/keelson-project/keelson/api"
)

// A NodePod is a pod that does one piece of work on a node's disk.
type NodePod struct {
	Name, Node string
	App        api.App
	// Owners are usually the revision that the work is for.
	Owners        []metav1.OwnerReference
	Command, Args []string
	Mounts        []HostMount
}

// A HostMount shows a directory of the node at the same path in the pod.
type HostMount struct {
	Name, Path string
	ReadOnly   bool
}

// OwnedBy makes an object go when its revision does.
func OwnedBy(revision *corev1.ConfigMap) []metav1.OwnerReference {
	return []metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap", Name: revision.Name, UID: revision.UID}}
}

// NewNodePod builds the pod, with no API credential. It uses the host's network,
// so that it starts while the pod network is broken, and is privileged, because
// SELinux lets nothing less write the kubelet's directories.
func (o *Operand) NewNodePod(spec NodePod) *corev1.Pod {
	container := corev1.Container{
		Name: string(spec.App), Image: o.Image, ImagePullPolicy: corev1.PullIfNotPresent,
		Command: spec.Command, Args: spec.Args,
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
		SecurityContext:          &corev1.SecurityContext{Privileged: ptr.To(true), RunAsUser: ptr.To[int64](0)},
		// A CPU limit would only slow the start, and an operand may be down meanwhile.
		Resources: corev1.ResourceRequirements{
			Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("150m"), corev1.ResourceMemory: resource.MustParse("64M")},
			Limits:   corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("200M")},
		},
	}
	var volumes []corev1.Volume
	for _, mount := range spec.Mounts {
		container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: mount.Name, MountPath: mount.Path, ReadOnly: mount.ReadOnly})
		volumes = append(volumes, corev1.Volume{Name: mount.Name, VolumeSource: corev1.VolumeSource{
			HostPath: &corev1.HostPathVolumeSource{Path: mount.Path, Type: ptr.To(corev1.HostPathDirectoryOrCreate)},
		}})
	}
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Name: spec.Name, Namespace: o.Namespace, Labels: o.Scope.Labels(spec.App), OwnerReferences: spec.Owners,
		},
		Spec: corev1.PodSpec{
			NodeName: spec.Node, HostNetwork: true, RestartPolicy: corev1.RestartPolicyNever,
			ServiceAccountName: o.Scope.InstallerAccount(), AutomountServiceAccountToken: ptr.To(false),
			PriorityClassName: "system-node-critical", Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
			Containers: []corev1.Container{container}, Volumes: volumes,
		},
	}
}

// Flag writes one argument of a node pod's command.
func Flag(name, value string) string { return "--" + name + "=" + value }

// Foreign reports whether an installer pod was made by library-go.
func Foreign(installer *corev1.Pod) bool { return installer.Annotations[api.AnnotationDigest] == "" }

// FailureOf returns the last words of a node pod that failed.
func FailureOf(pod *corev1.Pod) string {
	for _, container := range pod.Status.ContainerStatuses {
		if exit := container.State.Terminated; exit != nil {
			return cmp.Or(strings.TrimSpace(exit.Message), exit.Reason)
		}
	}
	return cmp.Or(pod.Status.Message, pod.Status.Reason)
}
