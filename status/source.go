package status

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

// DefaultDegradedAfter is how long a failure lasts before a ClusterOperator shows it.
const DefaultDegradedAfter = 2 * time.Minute

// A Source is one reporter, usually a controller.
type Source struct {
	Name string
	// Rank orders failures: the highest gives the summary its reason and
	// message. Names break ties.
	Rank int
	// Degraded is the type of the condition that errors set. Empty means Name + "Degraded".
	Degraded string
	// Progressing is the type of the condition that waits set. Leave it empty
	// unless the source rolls something out.
	Progressing string
	// Conditions lists the types that the source sets by WithConditions, so
	// that they are carried over a restart. A type left out can still be set,
	// but may be missing from the resource between a restart and that report.
	Conditions []string
	// DegradedAfter replaces DefaultDegradedAfter. Negative means at once.
	DegradedAfter time.Duration
}

// An Entry is all that a Board knows of a Source.
type Entry struct {
	Source Source
	// Reported is false until the first report. Silence is not health.
	Reported bool
	// Done is that of the latest Result.
	Done bool
	// Conditions are sorted by type, and timed by the report that gave each its status.
	Conditions []metav1.Condition
	// Retired lists the types that the source has removed.
	Retired []string
	// Versions are those being rolled out, sorted by name.
	Versions []Version
}

// after returns the Entry that follows a report, and leaves e as it is.
func (e Entry) after(result Result, now time.Time) Entry {
	var explicit []metav1.Condition
	retired := slices.Clone(e.Retired)
	for _, edit := range result.edits {
		condition := edit.condition
		if err := validate(edit); err != nil {
			// The API would refuse the whole write, and with it every other source's word.
			result = result.Merge(Fail(WithReason("InvalidCondition", err)))
			continue
		}
		meta.RemoveStatusCondition(&explicit, condition.Type)
		if edit.remove {
			retired = append(retired, condition.Type)
			continue
		}
		condition.Message = Bounded(condition.Message)
		explicit = append(explicit, condition)
	}

	wanted := e.Source.conditions(result, explicit)
	retired = slices.DeleteFunc(retired, func(t string) bool { return meta.FindStatusCondition(wanted, t) != nil })
	slices.Sort(retired)

	e.Reported, e.Done, e.Retired = true, result.Done(), slices.Compact(retired)
	e.Conditions = Overlay(e.Conditions, wanted, retired, now)
	slices.SortFunc(e.Conditions, func(a, b metav1.Condition) int { return cmp.Compare(a.Type, b.Type) })
	if len(result.versions) > 0 {
		e.Versions = latestByName(result.versions)
	}
	return e
}

// conditions adds to the explicit ones what the Result's errors and waits imply.
func (s Source) conditions(result Result, explicit []metav1.Condition) []metav1.Condition {
	set := func(c metav1.Condition) {
		meta.RemoveStatusCondition(&explicit, c.Type)
		explicit = append(explicit, c)
	}
	if len(result.errs) > 0 || meta.FindStatusCondition(explicit, s.Degraded) == nil {
		set(result.Degraded(s.Degraded))
	}
	switch {
	case s.Progressing == "" || meta.FindStatusCondition(explicit, s.Progressing) != nil:
	case len(result.waits) > 0:
		lines := make([]string, len(result.waits))
		for i, wait := range result.waits {
			lines[i] = wait.String()
		}
		set(Condition(s.Progressing, true, ReasonRollingOut, sortedLines(lines)))
	case result.Done(): // a sync that was cut short does not know whether the rollout is over
		set(Condition(s.Progressing, false, ReasonAsExpected, ""))
	}
	return explicit
}

func validate(edit conditionEdit) error {
	c := edit.condition
	if problems := validation.IsQualifiedName(c.Type); len(problems) > 0 {
		return fmt.Errorf("condition type %q: %s", c.Type, problems[0])
	}
	if !edit.remove && c.Status != metav1.ConditionTrue && c.Status != metav1.ConditionFalse && c.Status != metav1.ConditionUnknown {
		return fmt.Errorf("condition %s: status %q is not True, False or Unknown", c.Type, c.Status)
	}
	return nil
}

// latestByName sorts versions, and keeps the last of each name.
func latestByName(versions []Version) []Version {
	versions = slices.Clone(versions)
	slices.Reverse(versions)
	slices.SortStableFunc(versions, func(a, b Version) int { return cmp.Compare(a.Name, b.Name) })
	return slices.CompactFunc(versions, func(a, b Version) bool { return a.Name == b.Name })
}

func (e Entry) sameReport(other Entry) bool {
	return e.Reported == other.Reported && e.Done == other.Done && slices.Equal(e.Conditions, other.Conditions) &&
		slices.Equal(e.Retired, other.Retired) && slices.Equal(e.Versions, other.Versions)
}

func (e Entry) clone() Entry {
	e.Source.Conditions = slices.Clone(e.Source.Conditions)
	e.Conditions, e.Retired, e.Versions = slices.Clone(e.Conditions), slices.Clone(e.Retired), slices.Clone(e.Versions)
	return e
}
