package status

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Published is what the operator's resource says now.
type Published struct {
	// Conditions are those of every writer.
	Conditions []metav1.Condition
	// Unmanaged is true while an administrator has told the operator to do nothing.
	Unmanaged bool
}

// A Summary is the status to publish.
type Summary struct {
	// Time is the moment it describes.
	Time time.Time
	// Conditions are the sources' own, highest rank first. A declared type
	// that has not been reported is carried forward as published.
	Conditions []metav1.Condition
	// Retired lists the types to delete.
	Retired []string
	// Overall holds Available, Progressing, Degraded and Upgradeable, each
	// with the words of the highest-ranked condition that is Abnormal. A type
	// is left out, and should stay as published, while a silent source could
	// overturn it. With no source of availability, Available is True from the
	// first time that RolledOut holds.
	Overall []metav1.Condition
	// Sustained is Overall for a ClusterOperator: Degraded counts only the
	// failures that have outlasted their source's DegradedAfter.
	Sustained []metav1.Condition
	// Versions are those being rolled out, sorted by name.
	Versions []Version
	// RolledOut says that Versions are serving: every source is done, and
	// nothing is failing, progressing or unavailable.
	RolledOut bool
	// Again is when the Summary would change with no new report, or zero.
	Again time.Time
}

// A finding is one condition of one source.
type finding struct {
	metav1.Condition
	// silent means that the type is declared, but neither reported nor published.
	silent bool
	// lasting is when a failure will have outlasted its delay.
	lasting time.Time
}

// Summarize decides what to publish. It is a pure function.
func Summarize(snapshot Snapshot, published Published, now time.Time) Summary {
	summary := Summary{Time: now, RolledOut: len(snapshot) > 0 && !published.Unmanaged}
	var findings []finding
	for _, entry := range snapshot {
		for _, f := range entry.findings(published.Conditions, now) {
			// Of two sources that speak of one type, the higher rank stands.
			if !slices.ContainsFunc(findings, func(other finding) bool { return other.Type == f.Type }) {
				findings = append(findings, f)
			}
		}
		summary.Retired = append(summary.Retired, entry.Retired...)
		summary.Versions = slices.Concat(entry.Versions, summary.Versions)
		summary.RolledOut = summary.RolledOut && entry.Done
	}
	summary.Versions = latestByName(summary.Versions)

	var sustained []finding
	for _, f := range findings {
		if !f.silent {
			summary.Conditions = append(summary.Conditions, f.Condition)
			summary.Retired = slices.DeleteFunc(summary.Retired, func(t string) bool { return t == f.Type })
		}
		abnormal := !f.silent && Abnormal(f.Condition)
		if abnormal && !strings.HasSuffix(f.Type, Upgradeable) {
			summary.RolledOut = false
		}
		switch {
		case !abnormal || !strings.HasSuffix(f.Type, Degraded) || !f.lasting.After(now):
			sustained = append(sustained, f)
		case summary.Again.IsZero() || f.lasting.Before(summary.Again):
			summary.Again = f.lasting
		}
	}
	summary.Overall = overall(findings, summary.RolledOut, published, now)
	summary.Sustained = overall(sustained, summary.RolledOut, published, now)
	return summary
}

func (e Entry) findings(published []metav1.Condition, now time.Time) []finding {
	types := append([]string{e.Source.Degraded, e.Source.Progressing}, e.Source.Conditions...)
	for _, condition := range e.Conditions {
		types = append(types, condition.Type)
	}

	var findings []finding
	for _, conditionType := range types {
		if conditionType == "" || slices.Contains(e.Retired, conditionType) {
			continue
		}
		live := meta.FindStatusCondition(published, conditionType)
		known := cmp.Or(meta.FindStatusCondition(e.Conditions, conditionType), live)
		if known == nil {
			if !e.Reported || conditionType == e.Source.Progressing {
				findings = append(findings, finding{Condition: metav1.Condition{Type: conditionType}, silent: true})
			}
			continue
		}
		// The published time survives a restart. The Board's serves while the resource cannot be written.
		since := known.LastTransitionTime
		if live != nil && live.Status == known.Status {
			since = live.LastTransitionTime
		}
		findings = append(findings, finding{Condition: stamped(*known, published, now), lasting: since.Add(e.Source.DegradedAfter)})
	}
	return findings
}

func overall(findings []finding, rolledOut bool, published Published, now time.Time) []metav1.Condition {
	var conditions []metav1.Condition
	for _, kind := range []string{Available, Progressing, Degraded, Upgradeable} {
		condition, known := union(kind, findings, rolledOut)
		if published.Unmanaged {
			known = true
			condition = metav1.Condition{Type: kind, Status: metav1.ConditionUnknown, Reason: ReasonUnmanaged, Message: "the operator is unmanaged"}
		}
		if known {
			conditions = append(conditions, stamped(condition, published.Conditions, now))
		}
	}
	return conditions
}

func union(kind string, findings []finding, rolledOut bool) (condition metav1.Condition, known bool) {
	normallyTrue := kind == Available || kind == Upgradeable
	var heard, silent bool
	for _, f := range findings {
		switch {
		case !strings.HasSuffix(f.Type, kind):
		case f.silent:
			silent = true
		case Abnormal(f.Condition):
			return Condition(kind, !normallyTrue, cmp.Or(f.Reason, f.Type), cmp.Or(f.Message, f.Type+" is "+string(f.Status))), true
		default:
			heard = true
		}
	}
	return Condition(kind, normallyTrue, ReasonAsExpected, ""), !silent && (heard || rolledOut || kind != Available)
}
