package confirm

import (
	"context"
	"crypto/rand"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/node/internal/store"
)

// The kubelet parks a new static pod for 10 to 15 s if the old one of its name
// has not ended, and that end does not wake it. Two things do: any update to the
// old mirror pod, and a manifest that is a new pod again. The second needs no
// API, and leaves a manifest that may stay, so a kill cannot strand the node.
//
// The times run from the end of the old pod's last container.
const (
	nudgeTick     = 50 * time.Millisecond
	patchInterval = 200 * time.Millisecond
	patchDeadline = time.Second
	slowestPatch  = 2 * time.Second
	// A manifest is offered again at most twice, since that restarts a pod that has just begun.
	firstReoffer = time.Second
	nextReoffer  = 3 * time.Second
	reofferLimit = 2
	// parkLimit is when the kubelet has woken by itself.
	parkLimit = 20 * time.Second
)

type nudgeAction int

const (
	nudgeWait nudgeAction = iota
	nudgePatch
	nudgeReoffer
)

// nudges is what has been tried since the old pod ended.
type nudges struct {
	lastPatch, lastReoffer time.Duration
	// heard says that the API took a patch, which the kubelet may still be acting on.
	heard    bool
	reoffers int
}

func (n nudges) next(s sight, sinceEnd time.Duration) nudgeAction {
	due := firstReoffer
	if n.heard || n.reoffers > 0 {
		due = n.lastReoffer + nextReoffer
	}
	switch {
	case s.known && n.reoffers < reofferLimit && sinceEnd >= due:
		return nudgeReoffer
	case s.oldMirror != nil && sinceEnd-n.lastPatch >= min(max(patchInterval, sinceEnd/5), slowestPatch):
		return nudgePatch
	}
	return nudgeWait
}

// nudge returns when the manifest's pod has begun, or nudging is of no more use.
// Replaced says that a manifest stood before this one.
func (j Judge) nudge(ctx context.Context, manifest *corev1.Pod, from store.Handover, replaced bool) {
	if from.NoNudge {
		return
	}
	ticker := time.NewTicker(nudgeTick)
	defer ticker.Stop()
	var tried nudges
	var hadMirror bool
	for ended := time.Now(); ; {
		s := j.look(manifest, from)
		if s.old.Running() {
			ended, replaced = time.Now(), true
		}
		sinceEnd := time.Since(ended)
		// The kubelet deletes the old mirror pod as it begins the new one.
		begun := s.started() || hadMirror && s.live && s.oldMirror == nil
		if begun || !replaced || sinceEnd > parkLimit && (s.known || sinceEnd > from.Grace+parkLimit) {
			return
		}
		hadMirror = s.oldMirror != nil
		switch tried.next(s, sinceEnd) {
		case nudgePatch:
			tried.lastPatch, tried.heard = sinceEnd, j.patch(ctx, s.oldMirror)
		case nudgeReoffer:
			tried.lastReoffer, tried.reoffers = sinceEnd, tried.reoffers+1
			err := j.Store.Update(ctx, func(l store.Locked) error {
				if j.look(manifest, from).started() {
					return nil // while we waited for the lock
				}
				return l.Reoffer(manifest, rand.Text())
			})
			klog.V(2).InfoS("Offered the manifest again", "err", err)
		case nudgeWait:
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

func (j Judge) patch(ctx context.Context, old *corev1.Pod) (accepted bool) {
	ctx, cancel := context.WithTimeout(ctx, patchDeadline)
	defer cancel()
	err := j.Mirror.Annotate(ctx, metav1.ObjectMeta{UID: old.UID, Annotations: map[string]string{api.AnnotationNudge: rand.Text()}})
	klog.V(2).InfoS("Nudged the old mirror pod", "err", err)
	return err == nil
}
