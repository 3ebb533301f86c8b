// Package brief writes conditions in a form that tests can compare at a glance.
package brief

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Of returns "Type=Status Reason: message" without its empty parts, or "Type absent".
func Of(conditions []metav1.Condition, conditionType string) string {
	c := meta.FindStatusCondition(conditions, conditionType)
	if c == nil {
		return conditionType + " absent"
	}
	return strings.TrimRight(c.Type+"="+string(c.Status)+" "+c.Reason+": "+c.Message, ": ")
}

// Expect fails a test for each wanted text that Of does not give. A text that
// ends after the status or the reason leaves the rest unchecked.
func Expect(t testing.TB, conditions []metav1.Condition, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		got := Of(conditions, want[:strings.IndexAny(want, "= ")])
		if got != want && (strings.Contains(want, ":") || !strings.HasPrefix(got, want)) {
			t.Errorf("got  %q\nwant %q", got, want)
		}
	}
}
