// Package metrics publishes status as Prometheus gauges, on the registry that
// Kubernetes components serve: k8s.io/component-base/metrics/legacyregistry.
//
// Every series has an "operator" label, so one process can run several
// Publishers. A Publisher's series go when its Run ends.
package metrics

import (
	"context"
	"slices"
	"sync"

	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"

	"github.com/keelson-project/keelson/status"
	"github.com/keelson-project/keelson/status/nodereport"
)

var (
	condition    = gauge("status_condition", "1 for the present status and reason of each condition.", "type", "status", "reason")
	version      = gauge("status_version_serving", "1 for a version that is serving, 0 for one that is being rolled out.", "name", "version")
	nodeRevision = gauge("node_revision", "A node's active, assigned or last known good revision. Absent if unknown.", "node", "kind")
	nodeError    = gauge("node_error", "1 if a node has failed to run its revision, or has an error override.", "node")

	register = sync.OnceFunc(func() { legacyregistry.MustRegister(condition, version, nodeRevision, nodeError) })
)

func gauge(name, help string, labels ...string) *metrics.GaugeVec {
	options := &metrics.GaugeOpts{Namespace: "keelson", Name: name, Help: help, StabilityLevel: metrics.ALPHA}
	return metrics.NewGaugeVec(options, append([]string{"operator"}, labels...))
}

// Conditions returns the destination for a Summary's conditions and versions.
func Conditions(operator string) status.Destination {
	var serving []status.Version
	return newDestination(operator, nil, func(summary status.Summary) values {
		all := values{}
		for _, c := range slices.Concat(summary.Conditions, summary.Overall) {
			all[newSeries(condition, c.Type, string(c.Status), c.Reason)] = 1
		}
		if summary.RolledOut {
			serving = summary.Versions
		}
		for _, v := range summary.Versions {
			all[newSeries(version, v.Name, v.Version)] = 0
		}
		for _, v := range serving {
			all[newSeries(version, v.Name, v.Version)] = 1
		}
		return all
	})
}

// Nodes returns the destination for a per-node report.
func Nodes(operator string, board *nodereport.Board) status.Destination {
	return newDestination(operator, board.Watch, func(status.Summary) values {
		all := values{}
		report, _ := board.Report()
		for _, node := range report.Nodes {
			for kind, revision := range map[string]int32{"active": node.Active, "assigned": node.Assigned, "last_known_good": node.LastKnownGood} {
				if revision != 0 {
					all[newSeries(nodeRevision, node.Name, kind)] = float64(revision)
				}
			}
			all[newSeries(nodeError, node.Name)] = 0
			if node.Problem() != "" {
				all[newSeries(nodeError, node.Name)] = 1
			}
		}
		return all
	})
}

// A series holds its label values in an array, to be a map key.
type series struct {
	gauge  *metrics.GaugeVec
	count  int
	labels [3]string
}

type values map[series]float64

func newSeries(gauge *metrics.GaugeVec, labels ...string) series {
	s := series{gauge: gauge}
	s.count = copy(s.labels[:], labels)
	return s
}

func (s series) labelValues(operator string) []string {
	return append([]string{operator}, s.labels[:s.count]...)
}

type destination struct {
	operator string
	watch    func(context.Context, func())
	measure  func(status.Summary) values

	mu    sync.Mutex
	shown values
}

func newDestination(operator string, watch func(context.Context, func()), measure func(status.Summary) values) *destination {
	register()
	return &destination{operator: operator, watch: watch, measure: measure}
}

func (d *destination) Watch(ctx context.Context, changed func()) error {
	if d.watch != nil {
		d.watch(ctx, changed)
	}
	context.AfterFunc(ctx, func() { d.show(ctx, nil) })
	return nil
}

func (d *destination) Plan(summary status.Summary) (status.Plan, error) {
	wanted := d.measure(summary)
	return status.Plan{Urgent: true, Write: func(ctx context.Context) error {
		d.show(ctx, wanted)
		return nil
	}}, nil
}

func (d *destination) show(ctx context.Context, wanted values) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if ctx.Err() != nil {
		wanted = nil // a write that raced with the end of Run must not bring series back
	}
	for s, value := range wanted {
		s.gauge.WithLabelValues(s.labelValues(d.operator)...).Set(value)
	}
	for s := range d.shown {
		if _, kept := wanted[s]; !kept {
			s.gauge.DeleteLabelValues(s.labelValues(d.operator)...)
		}
	}
	d.shown = wanted
}
