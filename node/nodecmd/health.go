package nodecmd

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/node/internal/confirm"
	"github.com/keelson-project/keelson/node/internal/evidence"
)

const healthUnknown api.Health = "Unknown"

// A condition is one look at whether an operand serves.
type condition struct {
	Health api.Health `json:"health"`
	Detail string     `json:"healthDetail,omitempty"`
	// settled says that waiting would show no more: the pod serves, or runs with a probe that only the kubelet can try.
	settled bool
}

func (h *host) logs(manifest *corev1.Pod) evidence.Logs {
	return evidence.Logs{Dir: h.logDir, Node: evidence.NodeName(h.logDir, append(h.disk.Pods(), manifest))}
}

// examine takes none of the pods in ended for the manifest's own.
func (h *host) examine(ctx context.Context, manifest *corev1.Pod, ended []string) condition {
	if manifest == nil {
		return condition{Health: healthUnknown, Detail: "no manifest names its pod"}
	}
	pods, known := h.logs(manifest).Read(manifest, confirm.StandIn(manifest))
	_, pods = pods.Split(ended)
	probe := evidence.Probe(ctx, manifest, evidence.Address(manifest, nil, h.address()))
	sample := evidence.Sample{Known: known, Running: pods.Running(), Complete: pods.Current().Complete(manifest), Probe: probe.Answer}
	if probe.Answer == evidence.Failed {
		sample.Failures = evidence.FailuresForDown // nothing is stopped on this answer
	}
	switch health := sample.Health(); {
	case health == api.HealthServing:
		return condition{Health: health, settled: true}
	case known && !sample.Running:
		return condition{Health: api.HealthDown, Detail: "no container runs"}
	case health == api.HealthDown:
		return condition{Health: health, Detail: probe.Err.Error()}
	case probe.Err != nil:
		return condition{Health: healthUnknown, Detail: "container " + probe.Container + ": " + probe.Err.Error()}
	case !known:
		return condition{Health: healthUnknown, Detail: h.logDir + " does not show what runs"}
	case !sample.Complete:
		return condition{Health: healthUnknown, Detail: "only some of its containers run"}
	}
	return condition{Health: healthUnknown, Detail: "it runs, but only the kubelet can try its probe", settled: true}
}

func (c condition) String() string {
	if c.Detail == "" {
		return string(c.Health)
	}
	return string(c.Health) + ": " + c.Detail
}
