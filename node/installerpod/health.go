package installerpod

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/node/internal/confirm"
	"github.com/keelson-project/keelson/node/internal/evidence"
)

const (
	sampleInterval = time.Second
	// freshDeadline leaves most of a permit's lifetime to the operator and the swap.
	freshDeadline = 1500 * time.Millisecond
)

// health follows whatever revision of the operand the node runs before the swap.
type health struct {
	installer *installer
	operand   *corev1.Pod
	mirror    confirm.Mirror

	mu       sync.Mutex
	latest   api.Health
	failures int
}

// follow samples with the probes' own timeouts, which may exceed a permit's
// lifetime. Only it counts failures, so that they are spread over time.
func (h *health) follow(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(sampleInterval):
		}
		h.take(h.sample(ctx), 1)
	}
}

// fresh samples now. A probe that it cuts short leaves the count of failures as it is.
func (h *health) fresh(ctx context.Context) api.Health {
	ctx, cancel := context.WithTimeout(ctx, freshDeadline)
	defer cancel()
	return h.take(h.sample(ctx), 0)
}

func (h *health) take(s evidence.Sample, weight int) api.Health {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case s.Probe == evidence.Failed:
		h.failures += weight
	case s.Probe != evidence.Unsure || weight > 0:
		h.failures = 0
	}
	s.Failures = h.failures
	// A slow probe that passes is Serving to follow and no answer to fresh, which must not flap.
	if health := s.Health(); health != "" || weight > 0 || s.Probe != evidence.Unsure || h.latest != api.HealthServing {
		h.latest = health
	}
	return h.latest
}

func (h *health) last() api.Health {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.latest
}

func (h *health) pods() (pods evidence.Pods, known bool) {
	return h.installer.logs.Read(h.operand, confirm.StandIn(h.operand))
}

func (h *health) sample(ctx context.Context) evidence.Sample {
	pods, known := h.pods()
	s := evidence.Sample{Known: known, Running: pods.Running()}
	if manifest := h.installer.store.Manifest(); manifest != nil {
		s.Complete = pods.Current().Complete(manifest)
		s.Probe = evidence.Probe(ctx, manifest, evidence.Address(manifest, h.ownMirror(manifest), h.installer.nodeIP)).Answer
	}
	return s
}

func (h *health) ownMirror(manifest *corev1.Pod) *corev1.Pod {
	if mirror, _ := h.mirror.Get(); confirm.Mirrors(mirror, manifest) {
		return mirror
	}
	return nil
}

// serving takes the kubelet's word where the node's own evidence is silent, as for an exec probe.
func (h *health) serving() bool {
	if health := h.last(); health != "" {
		return health == api.HealthServing
	}
	mirror := h.ownMirror(h.installer.store.Manifest())
	return mirror != nil && content.Ready(mirror)
}

// rejected reports whether the kubelet will never start the manifest in place.
func (h *health) rejected() bool {
	if pods, _ := h.pods(); pods.Running() || h.serving() {
		return false
	}
	mirror, _ := h.mirror.Get()
	record, _ := h.installer.store.Pending(h.installer.store.Manifest())
	return confirm.Rejection(mirror) != "" || record.Failure != nil &&
		(record.Failure.Reason == api.ReasonPodRejected || record.Failure.Reason == api.ReasonPodNeverStarted)
}
