// Package statustest checks published status against twelve rules.
//
// Of any one status ([Checker.Status]):
//
//  1. Condition types are unique and valid, each status is True, False or
//     Unknown, and each transition time is set and not in the future.
//  2. Each of our abnormal conditions has a CamelCase reason and a message.
//     Messages are bounded, keep their order and hold no running clock.
//  3. A ClusterOperator has Available, Progressing and Degraded. If it is
//     Available and versioned, it lists the version "operator".
//  4. Versions are unique by name. Related objects are unique, and name
//     lower-case plural resources.
//  5. At most one node has a target, no revision exceeds the latest, and the
//     observed generation does not exceed the generation.
//
// Of two in succession ([Checker.Change], [Checker.Publish]):
//
//  6. A transition time moves when the status does, and only then.
//  7. The latest revision and each node's current revision never decrease.
//  8. A version changes only when its rollout is done.
//  9. A publish leaves the nodes and other writers' conditions as they were.
//
// Of a recorded run ([Checker.Run]):
//
//  10. Unchanged reports cause no write and no event.
//  11. Once reports stop, the published status equals the Board's Summary.
//  12. Without a fault, a ClusterOperator that has been Available is never
//     unavailable or Degraded.
package statustest

import (
	"errors"
	"fmt"
	"slices"
)

// A Violation is one breach of one rule.
type Violation struct {
	Rule   int
	Detail string
}

func (v Violation) Error() string { return fmt.Sprintf("status rule %d: %s", v.Rule, v.Detail) }

// A Checker's methods return every Violation they find, joined, or nil. The
// zero Checker takes every condition for ours.
type Checker struct {
	// Ours lists the condition types that the code under test writes.
	Ours []string
	// Versioned says that an "operator" version is configured.
	Versioned bool
}

func (c Checker) owns(conditionType string) bool {
	return c.Ours == nil || slices.Contains(c.Ours, conditionType)
}

// Status checks rules 1 to 5.
func (c Checker) Status(s Status) error {
	return errors.Join(validConditions(s), c.explained(s), c.completeClusterOperator(s), uniqueLists(s), boundedRevisions(s))
}

// Change checks after as Status does, and rules 6 to 8. No status may have
// been published between the two, so take them from a watch.
func (c Checker) Change(before, after Status) error {
	return errors.Join(c.Status(after), c.steadyMessages(before, after), c.transitionTimes(before, after),
		risingRevisions(before, after), versionsWhenDone(before, after))
}

// Publish is Change, and rule 9, for a change that a Publisher made.
func (c Checker) Publish(before, after Status) error {
	return errors.Join(c.Change(before, after), c.othersUntouched(before, after))
}

// violations collects the breaches of one rule.
type violations struct {
	rule int
	errs []error
}

func (v *violations) require(holds bool, format string, args ...any) {
	if !holds {
		v.errs = append(v.errs, Violation{Rule: v.rule, Detail: fmt.Sprintf(format, args...)})
	}
}

func (v *violations) err() error { return errors.Join(v.errs...) }
