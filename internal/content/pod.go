package content

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/keelson-project/keelson/api"
)

// Containers returns a pod's init containers, then the others.
func Containers(pod *corev1.Pod) []corev1.Container {
	return slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers)
}

// Images returns a pod's distinct images, sorted.
func Images(pod *corev1.Pod) []string {
	var images []string
	for _, container := range Containers(pod) {
		images = append(images, container.Image)
	}
	slices.Sort(images)
	return slices.Compact(images)
}

// PullPolicy is a container's, with the default applied.
func PullPolicy(container corev1.Container) corev1.PullPolicy {
	return cmp.Or(container.ImagePullPolicy, defaultPullPolicy(container.Image))
}

// Revision returns the revision in a manifest's or mirror pod's label, or 0.
func Revision(pod *corev1.Pod) int32 {
	revision, _ := api.ParseRevision(pod.Labels[api.LabelRevision])
	return revision
}

// FallbackFor returns the revision that a manifest or its mirror pod stands in for, or 0.
func FallbackFor(pod *corev1.Pod) int32 {
	if pod == nil {
		return 0
	}
	revision, _ := api.ParseRevision(pod.Annotations[api.FallbackForRevision])
	return revision
}

// Ready reports whether a pod is ready and not being deleted.
func Ready(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// GracePeriod is how long a pod may take to stop.
func GracePeriod(pod *corev1.Pod) time.Duration {
	return time.Duration(ptr.Deref(pod.Spec.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)) * time.Second
}

// ProbeAllowance is the longest that a pod's own probes let a container take to turn ready.
func ProbeAllowance(pod *corev1.Pod) time.Duration {
	var longest time.Duration
	for _, container := range Containers(pod) {
		longest = max(longest, allowance(container.StartupProbe)+allowance(container.ReadinessProbe))
	}
	return longest
}

func allowance(probe *corev1.Probe) time.Duration {
	if probe == nil {
		return 0
	}
	period, failures := int64(probe.PeriodSeconds), int64(probe.FailureThreshold)
	if period == 0 {
		period = 10
	}
	if failures == 0 {
		failures = 3
	}
	return time.Duration(int64(probe.InitialDelaySeconds)+period*failures) * time.Second
}

// PortNumber resolves a probe's port, or returns 0.
func PortNumber(port intstr.IntOrString, container corev1.Container) int32 {
	for _, declared := range container.Ports {
		if port.Type == intstr.String && declared.Name == port.StrVal {
			return declared.ContainerPort
		}
	}
	return port.IntVal
}
