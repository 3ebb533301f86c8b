package status

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The overall condition types. A source's condition counts toward the one that its type ends in.
const (
	Available   = "Available"
	Progressing = "Progressing"
	Degraded    = "Degraded"
	Upgradeable = "Upgradeable"
)

// The reasons that this package gives.
const (
	ReasonAsExpected = "AsExpected"
	ReasonSyncError  = "SyncError"
	ReasonRollingOut = "RollingOut"
	ReasonUnmanaged  = "Unmanaged"
)

// MaxMessage is the length in bytes at which a message is cut.
const MaxMessage = 4096

// Condition returns a condition that is True if it holds, and else False.
func Condition(conditionType string, holds bool, reason, message string) metav1.Condition {
	condition := metav1.Condition{Type: conditionType, Status: metav1.ConditionFalse, Reason: reason, Message: message}
	if holds {
		condition.Status = metav1.ConditionTrue
	}
	return condition
}

// Abnormal reports whether a condition asks for attention, going by how its
// type ends: Degraded or Progressing that is not False, Available that is not
// True, or Upgradeable that is False.
func Abnormal(c metav1.Condition) bool {
	switch {
	case strings.HasSuffix(c.Type, Degraded), strings.HasSuffix(c.Type, Progressing):
		return c.Status != metav1.ConditionFalse
	case strings.HasSuffix(c.Type, Available):
		return c.Status != metav1.ConditionTrue
	}
	return strings.HasSuffix(c.Type, Upgradeable) && c.Status == metav1.ConditionFalse
}

// validReason keeps within what the schema generated for metav1.Condition admits.
var validReason = regexp.MustCompile(`^[A-Za-z]([A-Za-z0-9_,:]{0,998}[A-Za-z0-9_])?$`)

// WithValidReasons returns a copy in which each reason that the schema for
// metav1.Condition would refuse, and the whole write with it, is "Unspecified".
func WithValidReasons(conditions []metav1.Condition) []metav1.Condition {
	conditions = slices.Clone(conditions)
	for i := range conditions {
		if !validReason.MatchString(conditions[i].Reason) {
			conditions[i].Reason = "Unspecified"
		}
	}
	return conditions
}

// A Transition is a condition that is new, or whose status has changed.
type Transition struct {
	// From is empty for a new condition.
	From metav1.ConditionStatus
	To   metav1.Condition
}

// Transitions lists the conditions in after that have another status than in before.
func Transitions(before, after []metav1.Condition) []Transition {
	var transitions []Transition
	for _, condition := range after {
		transition := Transition{To: condition}
		if old := meta.FindStatusCondition(before, condition.Type); old != nil {
			transition.From = old.Status
		}
		if transition.From != condition.Status {
			transitions = append(transitions, transition)
		}
	}
	return transitions
}

// Overlay returns live with the wanted conditions set and the retired types
// removed. All else keeps its value and place. A transition time is the live
// one while the status is the same, and otherwise now.
func Overlay(live, wanted []metav1.Condition, retired []string, now time.Time) []metav1.Condition {
	next := slices.DeleteFunc(slices.Clone(live), func(c metav1.Condition) bool { return slices.Contains(retired, c.Type) })
	for _, condition := range wanted {
		meta.SetStatusCondition(&next, stamped(condition, live, now))
	}
	return next
}

func stamped(condition metav1.Condition, live []metav1.Condition, now time.Time) metav1.Condition {
	// The API keeps whole seconds, and what is read back must equal what was written.
	condition.LastTransitionTime = metav1.NewTime(now.Truncate(time.Second))
	if old := meta.FindStatusCondition(live, condition.Type); old != nil && old.Status == condition.Status {
		condition.LastTransitionTime = old.LastTransitionTime
	}
	return condition
}

// sortedLines makes a message that does not depend on the order of its parts.
func sortedLines(lines []string) string {
	slices.Sort(lines)
	return Bounded(strings.Join(slices.Compact(lines), "\n"))
}

// Bounded cuts a message at MaxMessage. It also repairs the encoding, as JSON would: else the live message would never equal ours.
func Bounded(message string) string {
	const cut = "…"
	message = strings.ToValidUTF8(message, "\uFFFD")
	if len(message) <= MaxMessage {
		return message
	}
	return strings.ToValidUTF8(message[:MaxMessage-len(cut)], "") + cut
}
