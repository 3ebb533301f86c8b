package installer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	operatorv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/controllers/operand"
	"github.com/keelson-project/keelson/installer/plan"
	"github.com/keelson-project/keelson/internal/content"
)

func viewMirror(pod *corev1.Pod) plan.Mirror {
	if pod == nil {
		return plan.Mirror{}
	}
	mirror := plan.Mirror{
		Identity: cmp.Or(pod.Annotations[corev1.MirrorPodAnnotationKey], string(pod.UID), pod.Name),
		Revision: content.Revision(pod), Digest: pod.Annotations[api.AnnotationDigest],
		Ready:    content.Ready(pod),
		Running:  len(pod.Status.ContainerStatuses) > 0,
		Rejected: pod.Status.Phase == corev1.PodFailed && pod.Status.Reason != "", // one that was stopped has failed for no reason
		Interim:  pod.Annotations[api.AnnotationInterim] != "",

		FallbackFor:   content.FallbackFor(pod),
		FallbackCause: plan.Describe(pod.Annotations[api.FallbackReason], pod.Annotations[api.FallbackMessage]),
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady {
			mirror.ReadyStamp = condition.LastTransitionTime.Unix()
		}
	}
	for _, container := range pod.Status.ContainerStatuses {
		mirror.Running = mirror.Running && container.State.Running != nil
		mirror.Restarts += container.RestartCount
	}
	if mirror.Rejected {
		mirror.Problem = plan.Describe(pod.Status.Reason, pod.Status.Message)
	}
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		mirror.Problem = cmp.Or(mirror.Problem, operandProblem(container))
	}
	return mirror
}

// operandProblem gives the same words all through a crash loop, and none of the
// container's own, which may quote a Secret.
func operandProblem(container corev1.ContainerStatus) string {
	if container.Ready {
		return ""
	}
	if exit := cmp.Or(container.State.Terminated, container.LastTerminationState.Terminated); exit != nil && exit.ExitCode != 0 {
		return fmt.Sprintf("container %s exited with code %d", container.Name, exit.ExitCode)
	}
	return startProblem(container)
}

// startProblem says why a container cannot be started, in words that last through the kubelet's retries.
func startProblem(container corev1.ContainerStatus) string {
	waiting := container.State.Waiting
	switch {
	case waiting == nil || waiting.Reason == "" || waiting.Reason == "ContainerCreating" || waiting.Reason == "PodInitializing":
		return ""
	case strings.Contains(waiting.Reason, "Image") || waiting.Reason == "RegistryUnavailable":
		return "image " + container.Image + " cannot be pulled"
	}
	return "container " + container.Name + " cannot start: " + waiting.Reason
}

func viewInstaller(pod *corev1.Pod, scope api.Scope, status *operatorv1.NodeStatus) plan.Installer {
	view := plan.Installer{Pod: pod.Name, Digest: pod.Annotations[api.AnnotationDigest], Retry: -1}
	view.Revision, _ = scope.ParseInstallerPod(pod.Name)
	if retry := plan.NextRetry(status, view.Revision); pod.Name == scope.InstallerPod(view.Revision, retry, status.NodeName) {
		view.Retry = retry
	}
	posted := api.DecodeReport(pod.Annotations[api.AnnotationReport])

	var exit *corev1.ContainerStateTerminated
	for _, container := range pod.Spec.Containers {
		i := slices.IndexFunc(pod.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool { return s.Name == container.Name })
		var state corev1.ContainerStatus
		if i >= 0 {
			state = pod.Status.ContainerStatuses[i]
		}
		view.Problem = cmp.Or(view.Problem, startProblem(state))
		switch {
		case container.Name == string(api.AppInstaller):
			exit, view.Started = state.State.Terminated, state.State.Running != nil || posted.Phase != ""
		case strings.HasPrefix(container.Name, imageContainer) && state.State.Terminated == nil && state.ImageID == "":
			view.Pulling = cmp.Or(view.Pulling, container.Image)
		}
	}
	var last api.Report
	if exit != nil || operand.Finished(pod) {
		last = lastWords(pod, exit)
	}
	view.Report, view.Permitted = plan.Standing(posted, api.DecodePermit(pod.Annotations[api.AnnotationPermit]), last)
	return view
}

// lastWords is the report of an installer that has ended, which it may not have been able to post.
func lastWords(pod *corev1.Pod, exit *corev1.ContainerStateTerminated) api.Report {
	if exit == nil {
		return api.Report{Phase: api.PhaseFailed, Reason: pod.Status.Reason, Message: cmp.Or(pod.Status.Message, "the installer did not run")}
	}
	if report := api.DecodeReport(exit.Message); report.Phase.Final() {
		return report
	}
	return api.Report{
		Phase: api.PhaseFailed, Reason: exit.Reason,
		Message: plan.Describe(fmt.Sprintf("the installer exited with code %d", exit.ExitCode), strings.TrimSpace(exit.Message)),
	}
}
