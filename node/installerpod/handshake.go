package installerpod

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/node/internal/certs"
	"github.com/keelson-project/keelson/node/internal/store"
)

const (
	// recheckInterval is how soon a change of health, or the end of a block, is reported.
	recheckInterval = 250 * time.Millisecond
	blockedInterval = time.Second
	postDeadline    = 2 * time.Second
)

var (
	errStale     = errors.New("the permit is stale")
	errRecovered = errors.New("the operand is no longer down")
	errReplaced  = errors.New("this installer's pod was deleted")
)

// A handshake trades reports for a permit, and uses it.
type handshake struct {
	installer *installer
	stage     *store.Stage
	health    *health

	// posted is the latest report, made at madeAt from found. Sent is false until the API has it.
	posted api.Report
	madeAt time.Duration
	found  store.Assessment
	sent   bool
	// attendedAt is when the operator last answered.
	attendedAt time.Duration
}

// run returns a Trial if the revision is in place, and otherwise the final report.
func (h *handshake) run(ctx context.Context) (*store.Trial, api.Report) {
	sampling, stop := context.WithCancel(ctx)
	defer stop()
	go h.health.follow(sampling)

	h.attendedAt = h.installer.clock()
	for h.installer.clock()-h.attendedAt < h.installer.attendance {
		trial, err := h.step(ctx)
		if trial != nil {
			return trial, api.Report{}
		}
		if err := errors.Join(err, ctx.Err()); err != nil {
			return nil, failure(err)
		}
	}
	report := h.posted
	report.Phase, report.Challenge = api.PhaseUnattended, ""
	if report.Message == "" {
		report.Message = fmt.Sprintf("no permit came within %s", h.installer.attendance)
	}
	return nil, report
}

func (h *handshake) step(ctx context.Context) (*store.Trial, error) {
	pod, err := h.pod()
	if err != nil {
		return nil, err
	}
	if pod != nil {
		permit := api.DecodePermit(pod.Annotations[api.AnnotationPermit])
		switch {
		case permit.Challenge != "" && permit.Challenge == h.posted.Challenge:
			// The permit also shows that the report arrived, if its answer did not.
			h.attendedAt, h.installer.uid = h.installer.clock(), pod.UID
			return h.swap(ctx, permit)
		case h.outdated():
			if err := h.post(ctx); err != nil {
				return nil, err
			}
		}
	}
	interval := recheckInterval
	if h.posted.Phase == api.PhaseBlocked {
		interval = blockedInterval
	}
	select {
	case <-ctx.Done():
	case <-h.installer.self.Changed():
	case <-time.After(interval):
	}
	return nil, nil
}

// pod returns this installer's pod, or nil while the API does not show it.
func (h *handshake) pod() (*corev1.Pod, error) {
	in := h.installer
	pod, _ := in.self.Get()
	if pod == nil {
		return nil, nil
	}
	switch ours := pod.DeletionTimestamp == nil && (in.uid == "" || pod.UID == in.uid); {
	case ours:
		return pod, nil
	case in.uid == "":
		return nil, nil // a watch may begin with an earlier pod of this name
	}
	return nil, errReplaced
}

func (h *handshake) outdated() bool {
	if !h.sent || h.health.last() != h.posted.Health {
		return true
	}
	if h.posted.Phase != api.PhaseBlocked {
		return false
	}
	now, err := h.stage.Assess()
	return err != nil || now.Block == nil || *now.Block != *h.found.Block
}

// post makes a new report, which ends the last challenge whether or not it arrives.
func (h *handshake) post(ctx context.Context) (err error) {
	in := h.installer
	h.posted, h.madeAt, h.sent = api.Report{Phase: api.PhaseStaged, Challenge: rand.Text()}, in.clock(), false
	if h.found, err = h.stage.Assess(); err != nil {
		return err
	}
	h.posted.Health = h.health.fresh(ctx)
	h.posted.OnDisk, h.posted.InPlace, h.posted.Drift = h.found.OnDisk, h.found.InPlace, h.found.Drift
	if block := h.found.Block; block != nil {
		h.posted.Phase, h.posted.Challenge, h.posted.Reason, h.posted.Message = api.PhaseBlocked, "", block.Reason, block.Message
	}
	pod, err := h.pod()
	if pod == nil {
		return err
	}
	// With the precondition, a patch that was delayed cannot land after a later one's permit.
	meta := reportMeta(pod.UID, h.posted)
	meta.ResourceVersion = pod.ResourceVersion
	err = in.client.Once(ctx, postDeadline, func(ctx context.Context) error { return in.self.Annotate(ctx, meta) })
	klog.V(2).InfoS("Reported", "report", h.posted.Encode(), "err", err)
	if h.sent = err == nil; h.sent {
		in.uid = pod.UID
	}
	return nil
}

// fence returns an error once the permit for the posted challenge no longer holds.
func (h *handshake) fence(ctx context.Context) error {
	_, replaced := h.pod()
	switch {
	case ctx.Err() != nil || replaced != nil:
		return errors.Join(ctx.Err(), replaced)
	case h.installer.clock()-h.madeAt >= api.PermitLifetime:
		return errStale
	case h.posted.Health == api.HealthDown && h.health.last() != api.HealthDown:
		return errRecovered
	}
	return nil
}

// swap returns neither a Trial nor an error if another report may yet succeed.
func (h *handshake) swap(ctx context.Context, permit api.Permit) (*store.Trial, error) {
	trial, err := h.trySwap(ctx, permit)
	if trial != nil {
		if err != nil {
			klog.ErrorS(err, "The manifest is in place, but may not survive a power cut")
		}
		return trial, nil
	}
	_, blocked := errors.AsType[*store.Problem](err)
	for _, passing := range []error{errStale, errRecovered, store.ErrChanged, context.DeadlineExceeded} {
		if blocked || errors.Is(err, passing) {
			klog.V(2).InfoS("Not swapping on this permit", "because", err)
			return nil, h.post(ctx)
		}
	}
	return nil, err
}

func (h *handshake) trySwap(ctx context.Context, permit api.Permit) (*store.Trial, error) {
	if err := h.fence(ctx); err != nil {
		return nil, err
	}
	in := h.installer
	bounded, cancel := context.WithTimeout(ctx, api.PermitLifetime-(in.clock()-h.madeAt))
	defer cancel()
	return store.Swap{
		Stage: h.stage, Reported: h.found, Permit: permit,
		Fence:    func() error { return h.fence(ctx) },
		Serving:  h.health.serving(),
		NoNudge:  !in.nudge,
		Rejected: h.health.rejected(),
		OldPods: func() []string {
			pods, _ := h.health.pods()
			return pods.UIDs()
		},
		CertDir: in.certDir,
		FetchCerts: func(ctx context.Context) (objects []content.Object, err error) {
			err = in.client.Retry(ctx, func(ctx context.Context) (err error) {
				objects, err = certs.Fetch(ctx, in.client, in.namespace, in.certs.resources())
				return err
			})
			return objects, err
		},
	}.Do(bounded)
}
