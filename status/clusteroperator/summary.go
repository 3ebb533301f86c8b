package clusteroperator

import (
	"context"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-project/keelson/status"
	"github.com/keelson-project/keelson/status/internal/convert"
)

// showSummary puts a Summary, and the versions that last rolled out, on a ClusterOperator.
func showSummary(summary status.Summary, serving []status.Version, related []configv1.ObjectReference) Mutator {
	versioned := slices.ContainsFunc(summary.Versions, func(v status.Version) bool { return v.Name == status.OperatorVersion })
	return func(b *Builder) {
		b.WithVersions(serving...).WithRelated(related...)
		// An Available operator must name its version, so a first install is not Available until it is done.
		installing := versioned && b.Version(status.OperatorVersion) == ""
		for _, c := range summary.Sustained {
			if early := installing && c.Type == status.Available && c.Status == metav1.ConditionTrue; !early {
				b.WithConditions(c)
			}
		}
		// With no resource to read the time from, a restart starts the delay anew. It must not clear a failure that still stands.
		shown := meta.FindStatusCondition(convert.FromClusterOperator(b.status.Conditions), status.Degraded)
		failing := meta.FindStatusCondition(summary.Overall, status.Degraded)
		if shown != nil && failing != nil && shown.Status == failing.Status && shown.Message == failing.Message {
			b.WithConditions(*failing)
		}
	}
}

// A VersionRecorder is the part of library-go's status.VersionGetter that is needed here.
type VersionRecorder interface {
	SetVersion(name, version string)
	GetVersions() map[string]string
}

// Versions returns a destination that hands each version, once it has rolled
// out, to library-go's ClusterOperator status controller.
func Versions(recorder VersionRecorder) status.Destination { return versions{recorder} }

type versions struct{ recorder VersionRecorder }

func (versions) Watch(context.Context, func()) error { return nil }

func (v versions) Plan(summary status.Summary) (status.Plan, error) {
	recorded := v.recorder.GetVersions()
	moved := slices.DeleteFunc(slices.Clone(summary.Versions), func(version status.Version) bool { return recorded[version.Name] == version.Version })
	if !summary.RolledOut || len(moved) == 0 {
		return status.Plan{}, nil
	}
	return status.Plan{Urgent: true, Write: func(context.Context) error {
		for _, version := range moved {
			v.recorder.SetVersion(version.Name, version.Version)
		}
		return nil
	}}, nil
}
