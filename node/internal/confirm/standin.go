package confirm

import (
	"cmp"
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/node/internal/evidence"
	"github.com/keelson-project/keelson/node/internal/store"
)

// A kubelet that has not seen the API since it started ends no pod, so a
// fallback waits for its name for ever, and with it the API. The same pod under
// another name does start. It stands in beside the fallback's manifest until
// the kubelet starts that, which shows that it has seen the API.
const (
	// stopMargin is how long past its grace the failed pod may run.
	stopMargin = 5 * time.Second
	// stuckAfter is how long the fallback may take once the failed pod has ended.
	stuckAfter = 10 * time.Second
	// Without the logs only the fallback's probe can tell, and more slowly.
	blindStuckAfter = time.Minute
	blindHandBack   = 30 * time.Second
	// cleanUpDeadline bounds the wait for the lock on the way out.
	cleanUpDeadline = 2 * time.Second
)

type rescueStage int

const (
	rescueWaiting rescueStage = iota
	rescueStopping
	rescueStandingIn
	rescueOver
)

type rescue struct {
	stage rescueStage
	// ended is of the failed pod, and answering of the fallback's probe.
	ended, answering streak
	// parked is how long a sound kubelet may keep the fallback waiting.
	parked time.Duration
}

func (r rescue) next(s sight, grace, now time.Duration) rescue {
	r.ended = r.ended.next(s.known && !s.old.Running(), now)
	r.answering = r.answering.next(s.probe.Answer == evidence.Passed, now)
	switch {
	case s.started():
		r.stage = rescueOver
	case r.stage == rescueWaiting && s.live:
		if now >= grace+startMargin {
			r.stage = rescueOver
		}
	case !s.known:
		r.stage = r.blind(s, grace, now)
	case r.ended.lasted(r.parked+stuckAfter, now), r.ended.holds && r.stage == rescueStopping:
		r.stage = rescueStandingIn
	case r.stage == rescueWaiting && !r.ended.holds && now >= grace+stopMargin:
		r.stage = rescueStopping
	}
	return r
}

func (r rescue) blind(s sight, grace, now time.Duration) rescueStage {
	switch {
	case r.stage == rescueWaiting && s.probe.Err == nil, r.answering.lasted(blindHandBack, now), now >= grace+api.ReadyTimeout:
		return rescueOver
	case now >= grace+blindStuckAfter:
		return rescueStandingIn
	}
	return r.stage
}

// SeeThrough returns once the kubelet has started a fallback that is in place,
// or another manifest has replaced it. It leaves no stand-in behind.
func (j Judge) SeeThrough(ctx context.Context, fallback *corev1.Pod, from store.Handover) {
	ctx, cancel := context.WithCancel(ctx)
	var nudging sync.WaitGroup
	nudging.Go(func() { j.nudge(ctx, fallback, from, true) })
	defer j.removeStandIn(ctx)
	defer nudging.Wait()
	defer cancel()

	var state rescue
	if from.NoNudge {
		state.parked = parkLimit
	}
	for began := time.Now(); j.Store.Holds(fallback); {
		s := j.look(fallback, from)
		if !s.known {
			s.probe = evidence.Probe(ctx, fallback, evidence.Address(fallback, nil, cmp.Or(j.NodeIP, "127.0.0.1")))
		}
		next := state.next(s, from.Grace, time.Since(began))
		if next.stage == rescueOver {
			return
		}
		if next.stage != state.stage {
			pod := StandIn(fallback)
			if next.stage == rescueStopping {
				pod = stopper(pod, s.old.Current().UID)
			}
			err := j.Store.Update(ctx, func(l store.Locked) error { return l.SetStandIn(fallback, pod) })
			klog.InfoS("The kubelet has not started the fallback; using a stand-in", "toStopTheFailedPod", pod.UID != "", "err", err)
			if err != nil {
				next.stage = state.stage
			}
		}
		if state = next; j.pause(ctx, lookInterval) != nil {
			return
		}
	}
}

func (j Judge) removeStandIn(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpDeadline)
	defer cancel()
	if err := j.Store.Update(ctx, store.Locked.RemoveStandIn); err != nil {
		klog.ErrorS(err, "Cannot remove the stand-in, if there is one")
	}
}

// StandIn returns a manifest's pod under another name. It declares no ports,
// since the kubelet has already given them to the pod that it has parked.
func StandIn(manifest *corev1.Pod) *corev1.Pod {
	pod := manifest.DeepCopy()
	pod.Name += "-stand-in"
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, api.AnnotationInterim, "true")
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i, container := range containers {
			for _, probe := range []*corev1.Probe{container.ReadinessProbe, container.LivenessProbe, container.StartupProbe} {
				if probe != nil && probe.HTTPGet != nil {
					probe.HTTPGet.Port = intstr.FromInt32(content.PortNumber(probe.HTTPGet.Port, container))
				}
				if probe != nil && probe.TCPSocket != nil {
					probe.TCPSocket.Port = intstr.FromInt32(content.PortNumber(probe.TCPSocket.Port, container))
				}
			}
			containers[i].Ports = nil
		}
	}
	return pod
}

// stopper ends a failed pod that still holds its port. Under that pod's UID it
// is an update of it, and even this kubelet stops a pod that is past its deadline.
func stopper(standIn *corev1.Pod, uid string) *corev1.Pod {
	standIn.UID = types.UID(uid)
	standIn.Spec.ActiveDeadlineSeconds = ptr.To[int64](1)
	return standIn
}
