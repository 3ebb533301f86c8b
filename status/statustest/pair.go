package statustest

import (
	"iter"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-project/keelson/status"
)

// sameSecond is how long after a transition a sighting may have been made, for
// a second transition to have shared its time. It allows for a slow watch.
const sameSecond = 5 * time.Second

var clockReading = regexp.MustCompile(`\b(\d+(\.\d+)?(h|ms|m|s))+\b|\d\d:\d\d:\d\d(\.\d+)?`)

// pairs yields each of our conditions that is in both statuses.
func (c Checker) pairs(before, after Status) iter.Seq2[metav1.Condition, metav1.Condition] {
	return func(yield func(was, is metav1.Condition) bool) {
		for _, is := range after.Conditions {
			if was := meta.FindStatusCondition(before.Conditions, is.Type); was != nil && c.owns(is.Type) && !yield(*was, is) {
				return
			}
		}
	}
}

// steadyMessages is the part of rule 2 that one status cannot show.
func (c Checker) steadyMessages(before, after Status) error {
	v := violations{rule: 2}
	for was, is := range c.pairs(before, after) {
		if was.Message == is.Message {
			continue
		}
		reordered := slices.Equal(slices.Sorted(strings.SplitSeq(was.Message, "\n")), slices.Sorted(strings.SplitSeq(is.Message, "\n")))
		v.require(!reordered, "%s only reordered its message, to %q", is.Type, is.Message)
		ticked := clockReading.ReplaceAllString(was.Message, "") == clockReading.ReplaceAllString(is.Message, "")
		v.require(!ticked, "%s only moved a clock, from %q to %q", is.Type, was.Message, is.Message)
	}
	return v.err()
}

func (c Checker) transitionTimes(before, after Status) error {
	v := violations{rule: 6}
	for was, is := range c.pairs(before, after) {
		moved := !is.LastTransitionTime.Equal(&was.LastTransitionTime)
		if was.Status == is.Status {
			v.require(!moved, "%s stayed %s, but its time moved from %s to %s", is.Type, is.Status, was.LastTransitionTime, is.LastTransitionTime)
			continue
		}
		recent := before.seen().Sub(was.LastTransitionTime.Time) < sameSecond
		v.require(moved || recent, "%s turned %s, but kept its time", is.Type, is.Status)
		v.require(!is.LastTransitionTime.Before(&was.LastTransitionTime), "%s turned %s, and its time went back", is.Type, is.Status)
	}
	return v.err()
}

func risingRevisions(before, after Status) error {
	v := violations{rule: 7}
	v.require(after.LatestRevision >= before.LatestRevision, "the latest revision fell from %d to %d", before.LatestRevision, after.LatestRevision)
	current := map[string]int32{}
	for _, node := range before.Nodes {
		current[node.NodeName] = node.CurrentRevision
	}
	for _, node := range after.Nodes {
		was := current[node.NodeName]
		v.require(node.CurrentRevision >= was, "node %s fell from revision %d to %d", node.NodeName, was, node.CurrentRevision)
	}
	return v.err()
}

// versionsWhenDone holds only the operator's version to this: Progressing
// speaks for the whole, and one operand may be done before another.
func versionsWhenDone(before, after Status) error {
	v := violations{rule: 8}
	if was, is := before.version(status.OperatorVersion), after.version(status.OperatorVersion); is != "" && is != was {
		v.require(!meta.IsStatusConditionTrue(after.Conditions, status.Progressing), "the version moved from %q to %q while Progressing", was, is)
	}
	return v.err()
}

func (c Checker) othersUntouched(before, after Status) error {
	v := violations{rule: 9}
	others := func(s Status) map[string]metav1.Condition {
		byType := map[string]metav1.Condition{}
		for _, condition := range s.Conditions {
			if !c.owns(condition.Type) {
				byType[condition.Type] = condition
			}
		}
		return byType
	}
	v.require(equality.Semantic.DeepEqual(others(before), others(after)), "other writers' conditions went from %v to %v", others(before), others(after))
	v.require(equality.Semantic.DeepEqual(before.Nodes, after.Nodes), "the nodes went from %+v to %+v", before.Nodes, after.Nodes)
	return v.err()
}
