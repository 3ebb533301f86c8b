// Package view decides what the kubectl plugin says of a rollout, and writes it
// as text. It has no I/O and no clock. Every string in a model is safe on a terminal.
package view

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/api/v1alpha1"
	"github.com/keelson-project/keelson/status/nodereport"
)

// A Target says where a static pod's objects are.
type Target struct {
	Namespace, Name string
	Scope           api.Scope
	// Set is the StaticPodSet that owns the report, if one does.
	Set    string
	SetUID types.UID
}

// A Snapshot is what the API holds of one static pod.
type Snapshot struct {
	Target Target
	Report nodereport.Report
	Intent api.Intent
	// IntentError says why the intent cannot be understood.
	IntentError error
	// Revisions are in order, drafts included.
	Revisions []Stored
	// Mirrors are by node name. The map is nil if the user may not see pods.
	Mirrors map[string]*corev1.Pod
	// Set is nil if there is none, or the user may not see it.
	Set *v1alpha1.StaticPodSet
}

// Stored is a revision's own ConfigMap.
type Stored struct {
	api.RevisionRecord
	UID     types.UID
	Created time.Time
	Draft   bool
	UndoTo  int32
	// Digest covers Secrets, so it is never shown.
	Digest string
}

// StoredFrom reads a ConfigMap, if it stands for a revision in this scope.
func StoredFrom(scope api.Scope, cm *corev1.ConfigMap) (Stored, bool) {
	number, ok := scope.ParseRevisionStatus(cm.Name)
	if !ok {
		return Stored{}, false
	}
	stored := Stored{
		RevisionRecord: api.DecodeRevisionRecord(cm.Data), UID: cm.UID, Created: cm.CreationTimestamp.Time,
		Draft: cm.Annotations[api.AnnotationRevisionReady] != "true", Digest: cm.Annotations[api.AnnotationDigest],
	}
	stored.Number = number
	stored.UndoTo, _ = api.ParseRevision(cm.Annotations[api.AnnotationUndoTo])
	return stored, true
}

// Recorded reports whether the revision's writer listed its inputs and noted the last good revision.
func (s Stored) Recorded() bool { return len(s.Inputs.ConfigMaps) > 0 }

// Revision returns a revision that is kept and is no draft.
func (s Snapshot) Revision(number int32) (Stored, bool) {
	i, found := slices.BinarySearchFunc(s.Revisions, number, func(r Stored, n int32) int { return cmp.Compare(r.Number, n) })
	if !found || s.Revisions[i].Draft {
		return Stored{}, false
	}
	return s.Revisions[i], true
}

// Numbers lists the revisions that Revision returns.
func (s Snapshot) Numbers() []int32 {
	var numbers []int32
	for _, r := range s.Revisions {
		if !r.Draft {
			numbers = append(numbers, r.Number)
		}
	}
	return numbers
}

// Previous returns the newest kept revision before this one, or 0.
func (s Snapshot) Previous(number int32) int32 {
	for _, r := range slices.Backward(s.Revisions) {
		if r.Number < number && !r.Draft {
			return r.Number
		}
	}
	return 0
}

// Latest is the newest revision, which the report may have yet to mention.
func (s Snapshot) Latest() int32 {
	return slices.Max(append(s.Numbers(), s.Report.Rollout.Progress.Latest))
}

// Legacy reports whether the operator predates restart, undo and the report's summary.
func (s Snapshot) Legacy() bool { return s.Report.Rollout == nodereport.Rollout{} }

// NodeNames lists the nodes that the static pod runs on.
func (s Snapshot) NodeNames() []string {
	names := make([]string, len(s.Report.Nodes))
	for i, node := range s.Report.Nodes {
		names[i] = node.Name
	}
	return names
}
