package clusteroperator

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/keelson-project/keelson/internal/notify"
	"github.com/keelson-project/keelson/status"
	"github.com/keelson-project/keelson/status/internal/livecache"
)

// LabelName, on a ClusterServiceVersion, names the ClusterOperator that reports it.
const LabelName = "olm.clusteroperator.name"

var serviceVersions = schema.GroupVersionResource{Group: "operators.coreos.com", Version: "v1alpha1", Resource: "clusterserviceversions"}

// CSVs reports a ClusterOperator for each ClusterServiceVersion that has LabelName.
type CSVs struct {
	// Namespace is where to look. Empty means everywhere.
	Namespace string
	// OperatorVersion is the version "operator" once a CSV succeeds. Empty means the CSV's own.
	OperatorVersion string
}

// Follow reports until the context ends, and idles while the cluster lacks the
// API. It uses the Monitor's clients, which need list and watch on CSVs. To
// notice a CSV that was deleted while the process was down, name its
// ClusterOperator in the Monitor's Others.
func (c CSVs) Follow(ctx context.Context, monitor *Monitor) {
	options := monitor.options
	cache := &livecache.Cache{
		Client: options.Client, Resource: serviceVersions, Namespace: c.Namespace, LabelSelector: LabelName,
		Discovery: options.Discovery, Probe: options.Probe,
	}
	dirty := notify.NewFlag()
	go cache.Run(ctx, dirty.Raise)

	names := slices.Clone(options.Others)
	for {
		select {
		case <-ctx.Done():
			return
		case <-dirty:
		}
		objects, err := cache.List()
		if err != nil {
			continue // not knowing is not a deletion
		}
		byName := originals(objects)
		for name := range byName {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
		for _, name := range names {
			monitor.Send(name, "csv", c.mutator(byName[name]))
		}
	}
}

// A csv holds the fields that are read. One that is malformed is empty.
type csv struct {
	reference              configv1.ObjectReference
	created                int64
	version, replaces      string
	phase, reason, message string
}

// originals groups by ClusterOperator the CSVs that are not OLM's copies for other namespaces.
func originals(objects []*unstructured.Unstructured) map[string][]csv {
	byName := map[string][]csv{}
	for _, object := range objects {
		field := func(path ...string) string {
			value, _, _ := unstructured.NestedString(object.Object, path...)
			return value
		}
		_, copied := object.GetLabels()["olm.copiedFrom"]
		home := cmp.Or(object.GetAnnotations()["olm.operatorNamespace"], object.GetNamespace())
		name := object.GetLabels()[LabelName]
		if copied || field("status", "reason") == "Copied" || home != object.GetNamespace() || len(validation.IsDNS1123Subdomain(name)) > 0 {
			continue
		}
		byName[name] = append(byName[name], csv{
			reference: configv1.ObjectReference{Group: serviceVersions.Group, Resource: serviceVersions.Resource, Namespace: object.GetNamespace(), Name: object.GetName()},
			created:   object.GetCreationTimestamp().Unix(),
			version:   field("spec", "version"), replaces: field("spec", "replaces"),
			phase: field("status", "phase"), reason: field("status", "reason"), message: field("status", "message"),
		})
	}
	return byName
}

// newest returns the CSV that none replaces. In a cycle there is no such CSV,
// and with a fork there are several: then the youngest stands.
func newest(csvs []csv) csv {
	heads := slices.DeleteFunc(slices.Clone(csvs), func(old csv) bool {
		return slices.ContainsFunc(csvs, func(c csv) bool {
			return c != old && c.replaces == old.reference.Name && c.reference.Namespace == old.reference.Namespace
		})
	})
	if len(heads) == 0 {
		heads = csvs
	}
	return slices.MaxFunc(heads, func(a, b csv) int {
		return cmp.Or(cmp.Compare(a.created, b.created), cmp.Compare(a.reference.Name, b.reference.Name), cmp.Compare(a.reference.Namespace, b.reference.Namespace))
	})
}

func (c CSVs) mutator(csvs []csv) Mutator {
	return func(b *Builder) {
		// The related objects record which CSVs were reported, so no deletion can be missed.
		for _, related := range b.Status().RelatedObjects {
			if related.Resource != serviceVersions.Resource || slices.ContainsFunc(csvs, func(c csv) bool { return c.reference == related }) {
				continue
			}
			b.WithoutRelated(related).WithoutVersion(related.Name)
			if len(csvs) == 0 {
				message := fmt.Sprintf("ClusterServiceVersion %s/%s was deleted", related.Namespace, related.Name)
				b.WithConditions(status.Condition(status.Available, false, "Deleted", message), status.Condition(status.Progressing, false, "Deleted", ""))
			}
		}
		if len(csvs) > 0 {
			c.showPhase(b, newest(csvs))
		}
	}
}

func (c CSVs) showPhase(b *Builder, latest csv) {
	name := latest.reference
	b.WithRelated(configv1.ObjectReference{Resource: "namespaces", Name: name.Namespace}, name)
	b.WithConditions(status.Condition(status.Upgradeable, true, status.ReasonAsExpected, ""))
	message := fmt.Sprintf("ClusterServiceVersion %s/%s is in phase %s", name.Namespace, name.Name, cmp.Or(latest.phase, "Unknown"))

	switch latest.phase {
	case "Succeeded":
		version := cmp.Or(latest.version, "unknown")
		b.WithVersions(status.Version{Name: status.OperatorVersion, Version: cmp.Or(c.OperatorVersion, version)}, status.Version{Name: name.Name, Version: version})
		b.WithConditions(
			status.Condition(status.Available, true, status.ReasonAsExpected, message),
			status.Condition(status.Progressing, false, status.ReasonAsExpected, ""),
			status.Condition(status.Degraded, false, status.ReasonAsExpected, ""))
	case "Failed":
		cause := fmt.Errorf("%s: %s", message, cmp.Or(latest.message, "no cause is given"))
		failed := status.Fail(status.WithReason(cmp.Or(latest.reason, "Failed"), cause)).Degraded(status.Degraded)
		b.WithConditions(failed,
			status.Condition(status.Available, false, failed.Reason, failed.Message),
			status.Condition(status.Progressing, false, failed.Reason, ""))
	default: // OLM retries a failed CSV through these phases, so Degraded stays as well as Available
		b.WithConditions(status.Condition(status.Progressing, true, status.ReasonRollingOut, message))
	}
}
