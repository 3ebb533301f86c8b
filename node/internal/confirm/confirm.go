// Package confirm is the one routine that proves a new manifest or reverts it.
// The installer and the startup monitor both run it.
package confirm

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/node/internal/evidence"
	"github.com/keelson-project/keelson/node/internal/store"
)

const (
	lookInterval  = 250 * time.Millisecond
	checkInterval = time.Second
	// mirrorPatience is how far a healthy kubelet's status may lag its probes.
	mirrorPatience = 30 * time.Second
	// unprobedSoak is the least for a pod with no probe, which is ready even as it crashes.
	unprobedSoak = 2 * time.Second
)

// A Mirror follows the operand's mirror pod, as apiclient.Pod does.
type Mirror interface {
	Get() (pod *corev1.Pod, live bool)
	Changed() <-chan struct{}
	Annotate(context.Context, metav1.ObjectMeta) error
}

// A Check is an operator's own word on readiness.
type Check struct {
	Ready           Fact
	Reason, Message string
}

// A Judge decides on trials.
type Judge struct {
	Store  store.Store
	Logs   evidence.Logs
	NodeIP string
	// Mirror is nil for a judge with no API.
	Mirror Mirror
	// Checker, unless nil, takes the place of the pod's probes.
	Checker func(context.Context) Check
	// Timeout replaces api.ReadyTimeout.
	Timeout time.Duration
	// Monitor marks the startup monitor. Any other judge defers to one that is in
	// place. A monitor that may not revert keeps watching, as nobody would replace it.
	Monitor bool
}

// An Outcome is api.PhaseConfirmed, PhaseReverted or PhaseOperandFailed, with the cause of the last two.
type Outcome struct {
	Phase api.Phase
	store.Problem
}

// Run watches a trial to its end. It returns store.ErrChanged if another
// manifest takes its place, and a *store.Problem if a hold forbids the verdict.
func (j Judge) Run(ctx context.Context, trial store.Trial) (Outcome, error) {
	ctx, cancel := context.WithCancel(ctx)
	var nudging sync.WaitGroup
	defer nudging.Wait()
	defer cancel()
	if trial.Fresh {
		nudging.Go(func() { j.nudge(ctx, trial.Manifest, trial.Record.Swap, trial.Replaces) })
	}
	h := j.open(trial)
	interval := lookInterval
	if j.Checker != nil {
		interval = checkInterval
	}
	for {
		if outcome, err := h.step(ctx); outcome.Phase != "" || err != nil {
			return outcome, err
		}
		if err := j.pause(ctx, interval); err != nil {
			return Outcome{}, err
		}
	}
}

func (j Judge) pause(ctx context.Context, d time.Duration) error {
	var changed <-chan struct{}
	if j.Mirror != nil {
		changed = j.Mirror.Changed()
	}
	select {
	case <-ctx.Done():
	case <-changed:
	case <-time.After(d):
	}
	return context.Cause(ctx)
}

// A hearing is the state of one Run.
type hearing struct {
	Judge
	trial    store.Trial
	limits   limits
	began    time.Time
	progress progress
	// earlierFailures and staleRejection date from before the trial.
	earlierFailures int
	staleRejection  string
	// condemned is the last verdict that left the pod in place.
	condemned string
}

func (j Judge) open(trial store.Trial) *hearing {
	allowance := content.ProbeAllowance(trial.Manifest)
	h := &hearing{Judge: j, trial: trial, began: time.Now(), limits: limits{
		grace:  trial.Record.Swap.Grace,
		ready:  max(cmp.Or(j.Timeout, api.ReadyTimeout), allowance),
		soak:   trial.Record.Soak,
		mirror: mirrorPatience + allowance,
	}}
	s := j.look(trial.Manifest, trial.Record.Swap)
	h.staleRejection = Rejection(s.oldMirror)
	if trial.Record.Attempt == "" {
		_, h.earlierFailures = s.worstContainer() // it may have run for months
	} else if !evidence.HasProbe(trial.Manifest) {
		h.limits.soak = max(h.limits.soak, unprobedSoak)
	}
	return h
}

func (h *hearing) step(ctx context.Context) (Outcome, error) {
	s := h.examine(ctx, h.trial)
	o, now := s.observe(h.staleRejection), time.Since(h.began)
	o.failedStarts -= h.earlierFailures
	h.progress = h.progress.next(o, h.limits, now)
	v := h.progress.decide(o, h.limits, now)
	if ctx.Err() != nil {
		return Outcome{}, context.Cause(ctx)
	}
	outcome, deferred, err := h.follow(ctx, now)
	switch {
	case deferred || err != nil:
		return outcome, err
	case v.confirmed:
		return Outcome{Phase: api.PhaseConfirmed}, h.Store.Update(ctx, func(l store.Locked) error { return l.Prove(ctx, h.trial) })
	case v.failure == nil || v.failure.Reason == h.condemned:
		return Outcome{}, nil
	}
	details := s.details()
	if o.rejection != "" {
		details = []detail{{"status", o.rejection}}
	}
	failure := store.Problem{Reason: v.failure.Reason, Message: explain(v.failure.Message, details, h.Store.PrivateValues(h.trial.Record))}
	if s.check != nil && failure.Reason == api.ReasonNotReady {
		failure.Reason = cmp.Or(s.check.Reason, failure.Reason)
	}
	if outcome, err = h.fail(ctx, failure, v.revertible); h.Monitor && outcome.Phase == api.PhaseOperandFailed {
		h.condemned = v.failure.Reason
		return Outcome{}, err
	}
	return outcome, err
}

// follow reads from the disk what others have decided, and whether a monitor is yet to.
func (h *hearing) follow(ctx context.Context, now time.Duration) (outcome Outcome, deferred bool, err error) {
	revision := h.trial.Record.Revision
	err = h.Store.WithLock(ctx, func(l store.Locked) error {
		current := l.Manifest()
		record, _ := l.Pending(current)
		deferred = !h.Monitor && l.Monitor(revision) != nil
		switch {
		case content.FallbackFor(current) == revision:
			outcome, deferred = Outcome{api.PhaseReverted, store.FallbackCause(current)}, true
		case !l.Holds(h.trial.Manifest):
			return store.ErrChanged
		case deferred && record.Failure != nil:
			outcome = Outcome{api.PhaseOperandFailed, *record.Failure}
		case deferred && now >= h.limits.grace+startMargin+2*(h.limits.ready+h.limits.soak):
			outcome = Outcome{api.PhaseOperandFailed, store.Problem{Reason: api.ReasonNoVerdict, Message: "the startup monitor has not decided"}}
		}
		return nil
	})
	return outcome, deferred, err
}

func (h *hearing) fail(ctx context.Context, failure store.Problem, revertible bool) (Outcome, error) {
	var fallback *corev1.Pod
	var from store.Handover
	err := h.Store.Update(ctx, func(l store.Locked) (err error) {
		proven, refusal := l.WayBack(h.trial)
		if revertible && refusal == nil {
			pods, _ := h.Logs.Read(h.trial.Manifest)
			from = store.Handover{OldPods: pods.UIDs(), Grace: content.GracePeriod(h.trial.Manifest), NoNudge: h.trial.Record.Swap.NoNudge}
			fallback, err = l.Revert(ctx, h.trial, proven, failure, from)
			return err
		}
		if revertible {
			failure.Message = fmt.Sprintf("%s; left in place, as %v", failure.Message, refusal)
		}
		return l.Condemn(h.trial, failure)
	})
	if err != nil {
		return Outcome{}, fmt.Errorf("%s: %w", failure.Message, err)
	}
	klog.InfoS("The revision failed", "reverted", fallback != nil, "reason", failure.Reason, "message", failure.Message)
	if fallback == nil {
		return Outcome{api.PhaseOperandFailed, failure}, nil
	}
	h.SeeThrough(ctx, fallback, from)
	return Outcome{api.PhaseReverted, failure}, nil
}
