package confirm

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/node/internal/evidence"
	"github.com/keelson-project/keelson/node/internal/store"
)

// configHash is the kubelet's annotation for a static pod's UID on its node.
const configHash = "kubernetes.io/config.hash"

// A sight is the raw evidence on one manifest.
type sight struct {
	manifest *corev1.Pod
	// known says that the logs could be read. Pod is the manifest's own, and old are the others.
	known bool
	pod   evidence.Pod
	old   evidence.Pods
	// live says that the API answers. Mirror is the manifest's own, and oldMirror any other.
	live              bool
	mirror, oldMirror *corev1.Pod
	// probe or check is set only by examine.
	probe evidence.Result
	check *Check
}

// Mirrors reports whether a mirror pod, which may be nil, is that of this very manifest.
func Mirrors(mirror, manifest *corev1.Pod) bool {
	if mirror == nil || manifest == nil {
		return false
	}
	return content.Revision(mirror) == content.Revision(manifest) && !slices.ContainsFunc(
		[]string{api.AnnotationDigest, api.AnnotationAttempt, api.AnnotationInterim, api.FallbackForRevision},
		func(key string) bool { return mirror.Annotations[key] != manifest.Annotations[key] })
}

// look is cheap: it reads the logs and the watch, and asks nobody.
func (j Judge) look(manifest *corev1.Pod, from store.Handover) sight {
	s := sight{manifest: manifest}
	if j.Mirror != nil {
		if s.oldMirror, s.live = j.Mirror.Get(); Mirrors(s.oldMirror, manifest) {
			s.mirror, s.oldMirror = s.oldMirror, nil
		}
	}
	var pods evidence.Pods
	pods, s.known = j.Logs.Read(manifest)
	_, candidates := pods.Split(from.OldPods)
	s.pod = candidates.Current()
	if s.mirror != nil {
		// The mirror knows better, unless a nudge has since made a newer pod of the same manifest.
		if named, _ := pods.Split([]string{s.mirror.Annotations[configHash]}); len(named) > 0 && !s.pod.Running() {
			s.pod = named[0]
		}
	}
	_, s.old = pods.Split([]string{s.pod.UID})
	return s
}

func (s sight) started() bool { return s.pod.UID != "" || s.mirror != nil }

// runs is whether the pod, and it alone, is there to answer a probe.
func (s sight) runs() Fact {
	if !s.known {
		return Unknown
	}
	return fact(s.pod.Complete(s.manifest) && !s.old.Running())
}

// examine adds to a look the answer of the checker, or else of the pod's probes.
func (j Judge) examine(ctx context.Context, trial store.Trial) sight {
	s := j.look(trial.Manifest, trial.Record.Swap)
	switch {
	case j.Checker != nil:
		check := j.Checker(ctx)
		s.check = &check
	case s.runs() != No:
		s.probe = evidence.Probe(ctx, s.manifest, evidence.Address(s.manifest, s.mirror, j.NodeIP))
	}
	return s
}

// localReady is readiness by the node's own evidence.
func (s sight) localReady() Fact {
	switch {
	case s.runs() == No:
		return No
	case s.check != nil:
		return s.check.Ready
	case s.probe.Err != nil:
		return No
	case s.runs() == Yes && s.probe.Answer != evidence.Unsure:
		return Yes
	}
	return Unknown // a probe that passes may have reached the old pod
}

// observe weighs the evidence. Either source can deny readiness, as a mirror pod
// lags behind a crash. StaleRejection is one that the old mirror pod had before the swap.
func (s sight) observe(staleRejection string) observation {
	o := observation{ready: s.localReady(), idle: s.known && !s.pod.Running() && !s.old.Running()}
	_, o.failedStarts = s.worstContainer()
	if s.started() || s.known || s.live {
		o.started = fact(s.started())
	}
	mirrorReady := s.mirror != nil && content.Ready(s.mirror)
	if o.ready == Unknown && s.mirror != nil {
		o.ready = fact(mirrorReady)
	}
	o.awaitsMirror = s.live && !mirrorReady
	// A pod refused at admission gets no mirror of its own: its status lands on the old one.
	if o.rejection = Rejection(s.mirror); !s.started() && Rejection(s.oldMirror) != staleRejection {
		o.rejection = Rejection(s.oldMirror)
	}
	return o
}

// Rejection returns why the kubelet has given up a mirror's pod, or "".
func Rejection(mirror *corev1.Pod) string {
	// A pod that was merely stopped has failed too, but for no reason.
	if mirror == nil || mirror.Status.Phase != corev1.PodFailed || mirror.Status.Reason == "" {
		return ""
	}
	return mirror.Status.Reason + ": " + mirror.Status.Message
}

func (s sight) status(container string) corev1.ContainerStatus {
	if s.mirror != nil {
		for _, status := range slices.Concat(s.mirror.Status.InitContainerStatuses, s.mirror.Status.ContainerStatuses) {
			if status.Name == container {
				return status
			}
		}
	}
	return corev1.ContainerStatus{}
}

// worstContainer returns the container that has failed most often.
func (s sight) worstContainer() (name string, failedStarts int) {
	for i, container := range content.Containers(s.manifest) {
		mayExit := i < len(s.manifest.Spec.InitContainers)
		logged, started := s.pod.Containers[container.Name]
		byLogs := logged.Restarts
		if started && !logged.Running && !mayExit {
			byLogs++
		}
		status := s.status(container.Name)
		byMirror := int(status.RestartCount)
		if ended := status.State.Terminated; ended != nil && (ended.ExitCode != 0 || !mayExit) {
			byMirror++
		}
		if failed := max(byLogs, byMirror); failed > failedStarts {
			name, failedStarts = container.Name, failed
		}
	}
	return name, failedStarts
}

// details returns what the checker, the probe and the container have to say. It may hold secrets.
func (s sight) details() []detail {
	var details []detail
	if s.check != nil && s.check.Message != "" {
		details = append(details, detail{"check", s.check.Message})
	}
	if s.probe.Err != nil {
		details = append(details, detail{"probe", s.probe.Err.Error()})
	}
	worst, _ := s.worstContainer()
	name := cmp.Or(worst, s.probe.Container, s.unreadyContainer())
	status := s.status(name)
	output := s.pod.Containers[name].Tail()
	if waiting := status.State.Waiting; waiting != nil && worst == "" {
		output = waiting.Reason + " " + waiting.Message
	}
	if ended := cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated); ended != nil {
		name += fmt.Sprintf(" (exit status %d)", ended.ExitCode)
		output = cmp.Or(ended.Message, output)
	}
	if output != "" || worst != "" {
		details = append(details, detail{"container " + name, output})
	}
	return details
}

func (s sight) unreadyContainer() string {
	for i, container := range content.Containers(s.manifest) {
		regular := i >= len(s.manifest.Spec.InitContainers)
		if s.mirror != nil && !s.status(container.Name).Ready || s.mirror == nil && (regular || s.pod.Containers[container.Name].Running) {
			return container.Name
		}
	}
	return ""
}
