// Package nodereport says which revision each node runs, which it should run,
// which it can return to, and what went wrong.
//
// The API has no field for this: it drops a Node's config status, and the
// operator CRDs prune what they do not know. So [Assemble] derives a [Report]
// from what is stored, a [Board] holds the latest, and a [ConfigMap] or
// metrics.Nodes publishes it.
package nodereport

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	operatorv1 "github.com/openshift/api/operator/v1"

	"github.com/keelson-project/keelson/status"
)

// A Report lists the nodes by name.
type Report struct {
	Nodes []Node `json:"nodes"`
	// Rollout is zero unless the operator says how its rollout stands.
	Rollout Rollout `json:"rollout,omitzero"`
}

// A Node is one node's entry. A revision of 0 is none, or unknown.
type Node struct {
	Name string `json:"name"`
	// Assigned is the revision that the node is meant to run.
	Assigned int32 `json:"assigned,omitempty"`
	// Active is the revision that it does run.
	Active int32 `json:"active,omitempty"`
	// LastKnownGood is the last revision that was confirmed on it.
	LastKnownGood int32 `json:"lastKnownGood,omitempty"`
	// Failure is zero once a later revision is assigned or this one has succeeded.
	Failure Failure `json:"failure,omitzero"`
	// Override, while set, is shown in place of Failure.
	Override string `json:"override,omitempty"`
	// Wait says why the node lacks the latest revision, unless it only awaits its turn.
	Wait string `json:"wait,omitempty"`
}

// A Failure is a revision that did not come up on a node.
type Failure struct {
	Revision int32     `json:"revision"`
	Reason   string    `json:"reason,omitempty"`
	Message  string    `json:"message,omitempty"`
	Time     time.Time `json:"time,omitzero"`
	// Count and Fallbacks are the failed attempts, and the returns to the last known good.
	Count     int `json:"count,omitempty"`
	Fallbacks int `json:"fallbacks,omitempty"`
}

// A Mirror is what a node's mirror pod shows.
type Mirror struct {
	// Revision is from its label.
	Revision int32
	// FallbackFor, Reason and Message are from the annotations of a pod that
	// runs in place of a revision that failed.
	FallbackFor     int32
	Reason, Message string
}

// Assemble makes a Report from an operator's nodeStatuses and the mirror pods
// by node name. It keeps no reference to either.
func Assemble(nodes []operatorv1.NodeStatus, mirrors map[string]Mirror) Report {
	report := Report{Nodes: make([]Node, len(nodes))}
	for i, node := range nodes {
		mirror := mirrors[node.NodeName]
		report.Nodes[i] = Node{
			Name:          node.NodeName,
			Assigned:      cmp.Or(node.TargetRevision, node.CurrentRevision),
			Active:        mirror.Revision,
			LastKnownGood: node.CurrentRevision,
			Failure:       failure(node, mirror),
		}
	}
	slices.SortFunc(report.Nodes, func(a, b Node) int { return cmp.Compare(a.Name, b.Name) })
	return report
}

func failure(node operatorv1.NodeStatus, mirror Mirror) Failure {
	// The node knows of a fallback before the operator has recorded it.
	if mirror.FallbackFor > node.LastFailedRevision && mirror.FallbackFor >= node.TargetRevision {
		return Failure{Revision: mirror.FallbackFor, Reason: mirror.Reason, Message: mirror.Message}
	}
	// The lastFailed fields are never cleared, so they must be judged.
	recovered := node.LastFailedRevision <= node.CurrentRevision && mirror.FallbackFor != node.LastFailedRevision
	if node.LastFailedRevision == 0 || recovered || node.LastFailedRevision < node.TargetRevision {
		return Failure{}
	}
	failed := Failure{
		Revision: node.LastFailedRevision, Reason: node.LastFailedReason,
		Message: strings.Join(node.LastFailedRevisionErrors, "; "),
		Count:   node.LastFailedCount, Fallbacks: node.LastFallbackCount,
	}
	if node.LastFailedTime != nil {
		failed.Time = node.LastFailedTime.UTC().Truncate(time.Second)
	}
	return failed
}

// Problem is the text to show for the node, or empty if all is well.
func (n Node) Problem() string {
	if n.Override != "" || n.Failure.Revision == 0 {
		return n.Override
	}
	return fmt.Sprintf("revision %d failed: %s", n.Failure.Revision, cmp.Or(n.Failure.Message, n.Failure.Reason, "no cause was recorded"))
}

// Err returns an error for each node that has a Problem, joined, or nil.
func (r Report) Err() error {
	var errs []error
	for _, node := range r.Nodes {
		if problem := node.Problem(); problem != "" {
			errs = append(errs, status.WithReason(node.Failure.Reason, fmt.Errorf("node %s: %s", node.Name, problem)))
		}
	}
	return errors.Join(errs...)
}

// Decode reads the value of a ConfigMap's [Key].
func Decode(text string) (Report, error) {
	var report Report
	if err := json.Unmarshal([]byte(text), &report); err != nil {
		return Report{}, fmt.Errorf("reading the node report: %w", err)
	}
	return report, nil
}
