package guard

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/controllers/operand"
	"github.com/keelson-project/keelson/internal/content"
)

// A member is a selected node with its mirror pod and its guard, which may be nil.
type member struct {
	node          *corev1.Node
	mirror, guard *corev1.Pod
}

func (m member) nodeReady() bool { return operand.NodeReady(m.node) == corev1.ConditionTrue }

// address is the operand's, or "" while it has none.
func (m member) address() string {
	if m.mirror == nil {
		return ""
	}
	return m.mirror.Status.PodIP
}

// sound reports whether the member serves and would hold off a drain.
func (m member) sound() bool {
	return m.nodeReady() && !operand.Cordoned(m.node) &&
		m.mirror != nil && content.Ready(m.mirror) && m.guard != nil && content.Ready(m.guard)
}

// A fitness says how a guard compares with the one that would be made now.
type fitness int

const (
	fit fitness = iota
	// outdated guards still tell the truth, and can wait their turn.
	outdated
	// useless guards will never run, are not counted, or probe something else.
	useless
)

func (t template) assess(guard, want *corev1.Pod) fitness {
	switch {
	case operand.Finished(guard) || !t.scope.Holds(api.AppGuard, guard.Labels):
		return useless
	case guard.Annotations[api.AnnotationDigest] == want.Annotations[api.AnnotationDigest]:
		// Ours, whatever admission has made of it. Another would fare the same.
		return fit
	}
	has, wants := guard.Spec.Containers[0], want.Spec.Containers[0]
	probe, wanted := ptr.Deref(has.ReadinessProbe, corev1.Probe{}).HTTPGet, wants.ReadinessProbe.HTTPGet
	switch {
	case probe == nil || probe.Host != wanted.Host:
		return useless
	case has.Image != wants.Image || probe.Port != wanted.Port || probe.Path != wanted.Path || probe.Scheme != wanted.Scheme,
		guard.Spec.Hostname != want.Spec.Hostname || guard.Spec.ServiceAccountName != want.Spec.ServiceAccountName:
		return outdated
	case !running(guard):
		// library-go's needs a shell and user namespaces. It is adopted where it runs.
		return useless
	}
	return fit
}

func running(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool { return s.State.Running != nil })
}

// obstacle says why a guard does not run, or is empty. It is steady across the kubelet's retries.
func obstacle(pod *corev1.Pod) string {
	for _, container := range pod.Status.ContainerStatuses {
		if waiting := container.State.Waiting; waiting != nil && waiting.Reason == "CrashLoopBackOff" {
			return "keeps crashing"
		}
	}
	if pod.Status.Phase == corev1.PodPending {
		return "does not start"
	}
	return ""
}
