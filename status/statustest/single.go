package statustest

import (
	"regexp"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/keelson-project/keelson/status"
)

var (
	// library-go joins the reasons of a union with underscores and colons.
	camelCase = regexp.MustCompile(`^[A-Z][A-Za-z0-9_:]*$`)
	// A fixed limit such as "5m0s" is no clock. These forms cannot be fixed.
	runningClock = regexp.MustCompile(`\d[a-z ]{1,9} ago\b|\d\.\d{4,}m?s\b| m=\+\d`)
	statuses     = sets.New(metav1.ConditionTrue, metav1.ConditionFalse, metav1.ConditionUnknown)
)

func validConditions(s Status) error {
	v := violations{rule: 1}
	types := sets.New[string]()
	for _, c := range s.Conditions {
		v.require(!types.Has(c.Type), "%s is listed twice", c.Type)
		types.Insert(c.Type)
		v.require(len(validation.IsQualifiedName(c.Type)) == 0, "%q is not a valid type", c.Type)
		v.require(statuses.Has(c.Status), "%s has status %q", c.Type, c.Status)
		v.require(!c.LastTransitionTime.IsZero(), "%s has no transition time", c.Type)
		v.require(!c.LastTransitionTime.After(s.seen()), "%s has a transition time in the future", c.Type)
	}
	return v.err()
}

func (c Checker) explained(s Status) error {
	v := violations{rule: 2}
	for _, condition := range s.Conditions {
		if !c.owns(condition.Type) {
			continue
		}
		if status.Abnormal(condition) {
			v.require(camelCase.MatchString(condition.Reason), "%s is %s with reason %q", condition.Type, condition.Status, condition.Reason)
			v.require(condition.Message != "", "%s is %s with no message", condition.Type, condition.Status)
		}
		v.require(len(condition.Message) <= status.MaxMessage, "%s has a message of %d bytes", condition.Type, len(condition.Message))
		v.require(!runningClock.MatchString(condition.Message), "%s has a running clock in %q", condition.Type, condition.Message)
	}
	return v.err()
}

func (c Checker) completeClusterOperator(s Status) error {
	if !s.ClusterOperator {
		return nil
	}
	v := violations{rule: 3}
	for _, required := range []string{status.Available, status.Progressing, status.Degraded} {
		v.require(meta.FindStatusCondition(s.Conditions, required) != nil, "%s is missing", required)
	}
	if c.Versioned && meta.IsStatusConditionTrue(s.Conditions, status.Available) {
		v.require(s.version(status.OperatorVersion) != "", "Available is True with no %s version", status.OperatorVersion)
	}
	return v.err()
}

func uniqueLists(s Status) error {
	v := violations{rule: 4}
	names := sets.New[string]()
	for _, version := range s.Versions {
		v.require(!names.Has(version.Name), "version %s is listed twice", version.Name)
		names.Insert(version.Name)
	}
	related := sets.New[configv1.ObjectReference]()
	for _, object := range s.Related {
		v.require(!related.Has(object), "related object %v is listed twice", object)
		related.Insert(object)
		plural := strings.HasSuffix(object.Resource, "s") && object.Resource == strings.ToLower(object.Resource)
		v.require(plural, "related resource %q is not a lower-case plural", object.Resource)
	}
	return v.err()
}

func boundedRevisions(s Status) error {
	v := violations{rule: 5}
	var targeted []string
	for _, node := range s.Nodes {
		if node.TargetRevision != 0 {
			targeted = append(targeted, node.NodeName)
		}
		highest := max(node.CurrentRevision, node.TargetRevision, node.LastFailedRevision)
		v.require(highest <= s.LatestRevision, "node %s names revision %d, but the latest is %d", node.NodeName, highest, s.LatestRevision)
	}
	v.require(len(targeted) <= 1, "nodes %v all have a target", targeted)
	v.require(s.ObservedGeneration <= s.Generation, "generation %d is observed, but the object is at %d", s.ObservedGeneration, s.Generation)
	return v.err()
}
