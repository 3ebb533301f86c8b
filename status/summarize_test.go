package status_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-project/keelson/status"
	"github.com/keelson-project/keelson/status/internal/brief"
)

var installerSource = status.Source{Name: "Installer", Progressing: "InstallerProgressing", Conditions: []string{"PodsAvailable"}}

func summarize(board *status.Board, published ...metav1.Condition) status.Summary {
	return status.Summarize(board.Snapshot(), status.Published{Conditions: published}, time.Now())
}

func since(at time.Time, c metav1.Condition) metav1.Condition {
	c.LastTransitionTime = metav1.NewTime(at.Truncate(time.Second))
	return c
}

func with(conditions ...metav1.Condition) status.Result {
	return status.Result{}.WithConditions(conditions...)
}

func TestResultsBecomeConditions(t *testing.T) {
	available := status.Condition("PodsAvailable", true, "Serving", "")
	ready := status.Condition("InstallerDegraded", false, "NodesReady", "")
	for name, test := range map[string]struct {
		reports []status.Result
		want    []string
	}{
		"healthy":                   {[]status.Result{{}}, []string{"InstallerDegraded=False AsExpected", "InstallerProgressing=False AsExpected", "PodsAvailable absent"}},
		"an error is no progress":   {[]status.Result{{}, status.Fail(errTransient)}, []string{"InstallerDegraded=True SyncError: timeout", "InstallerProgressing=False"}},
		"an error ends no progress": {[]status.Result{status.Progress("p"), status.Fail(errTerminal)}, []string{"InstallerDegraded=True InvalidSpec: no image", "InstallerProgressing=True RollingOut: p"}},
		"a refresh ends none":       {[]status.Result{status.Progress("p"), status.Refresh()}, []string{"InstallerProgressing=True"}},
		"waits are sorted":          {[]status.Result{status.Progress("b").Merge(status.Progress("a"))}, []string{"InstallerProgressing=True RollingOut: a\nb", "InstallerDegraded=False"}},
		"errors are sorted, once":   {[]status.Result{status.Fail(errors.Join(errTransient, errTerminal, errTransient))}, []string{"InstallerDegraded=True InvalidSpec: no image\ntimeout"}},
		"explicit progress stands":  {[]status.Result{status.Progress("p").WithConditions(status.Condition("InstallerProgressing", false, "Paused", ""))}, []string{"InstallerProgressing=False Paused"}},
		"explicit health stands":    {[]status.Result{with(ready)}, []string{"InstallerDegraded=False NodesReady"}},
		"but not over an error":     {[]status.Result{with(ready).Merge(status.Fail(errTransient))}, []string{"InstallerDegraded=True SyncError"}},
		"conditions stay":           {[]status.Result{with(available), status.Fail(errTransient)}, []string{"PodsAvailable=True Serving"}},
		"until removed":             {[]status.Result{with(available), status.Result{}.WithoutConditions("PodsAvailable"), {}}, []string{"PodsAvailable absent"}},
		"and can return":            {[]status.Result{status.Result{}.WithoutConditions("PodsAvailable"), with(available)}, []string{"PodsAvailable=True"}},
		"an invalid type":           {[]status.Result{with(status.Condition("a b", true, "", ""), available)}, []string{"InstallerDegraded=True InvalidCondition", "PodsAvailable=True"}},
		"an invalid status":         {[]status.Result{with(metav1.Condition{Type: "Odd"})}, []string{"InstallerDegraded=True InvalidCondition", "Odd absent"}},
	} {
		t.Run(name, func(t *testing.T) {
			var board status.Board
			reporter := board.Declare(installerSource)
			for _, result := range test.reports {
				reporter.Report(result)
			}
			brief.Expect(t, summarize(&board).Conditions, test.want...)
		})
	}
}

func TestAWaitIsProgressOnlyForARollout(t *testing.T) {
	var board status.Board
	board.Declare(status.Source{Name: "Guard"}).Report(status.WaitForReady(pod))
	brief.Expect(t, summarize(&board).Overall, "Progressing=False", "Degraded=False")
}

func TestMessagesAreBoundedAndValid(t *testing.T) {
	message := status.Fail(errors.New("\xff" + strings.Repeat("é", status.MaxMessage))).Degraded("D").Message
	if len(message) > status.MaxMessage || !utf8.ValidString(message) {
		t.Errorf("%d bytes, valid: %v", len(message), utf8.ValidString(message))
	}
}

func TestRanksPickOnlyTheHeadline(t *testing.T) {
	var board status.Board
	fail := func(name string, rank int) *status.Reporter {
		reporter := board.Declare(status.Source{Name: name, Rank: rank})
		reporter.Report(status.Fail(status.WithReason(name+"Failed", errors.New(name))))
		return reporter
	}
	low, b, a, high := fail("Low", 1), fail("B", 5), fail("A", 5), fail("Top", 9)
	old := since(time.Now().Add(-time.Hour), status.Condition("LowDegraded", true, "Earlier", ""))

	for _, step := range []struct {
		want string
		then *status.Reporter
	}{{"Degraded=True TopFailed: Top", high}, {"Degraded=True AFailed: A", a}, {"Degraded=True BFailed: B", b}, {"Degraded=True LowFailed: Low", low}} {
		summary := summarize(&board, old)
		brief.Expect(t, summary.Overall, step.want)
		if masked := meta.FindStatusCondition(summary.Conditions, "LowDegraded"); masked.Status != "True" || masked.LastTransitionTime != old.LastTransitionTime {
			t.Errorf("the masked condition became %v", masked)
		}
		step.then.Report(status.Result{})
	}
	brief.Expect(t, summarize(&board).Overall, "Degraded=False AsExpected")
}

func TestSilenceIsNotHealth(t *testing.T) {
	var board status.Board
	board.Declare(installerSource)
	board.Declare(status.Source{Name: "Other"}).Report(status.Result{})

	fresh := summarize(&board)
	brief.Expect(t, slices.Concat(fresh.Conditions, fresh.Overall), "InstallerDegraded absent", "Degraded absent", "Progressing absent", "Available absent")

	restarted := summarize(&board, status.Condition("InstallerDegraded", true, "Old", "m"), status.Condition("PodsAvailable", true, "Old", ""), status.Condition("TheirsDegraded", true, "", ""))
	brief.Expect(t, restarted.Conditions, "InstallerDegraded=True Old: m", "PodsAvailable=True Old", "TheirsDegraded absent")
	brief.Expect(t, restarted.Overall, "Degraded=True Old: m", "Available=True")
}

func TestDegradedIsDelayedFromThePublishedTime(t *testing.T) {
	var board status.Board
	board.Declare(status.Source{Name: "Top", Rank: 1, DegradedAfter: time.Hour}).Report(status.Fail(errTerminal))
	board.Declare(status.Source{Name: "Masked"}).Report(status.Fail(errTransient))
	began := since(time.Now().Add(-time.Minute), status.Condition("MaskedDegraded", true, "", ""))
	due := began.LastTransitionTime.Add(status.DefaultDegradedAfter)

	early := summarize(&board, began)
	brief.Expect(t, early.Overall, "Degraded=True InvalidSpec")
	brief.Expect(t, early.Sustained, "Degraded=False")
	if !early.Again.Equal(due) {
		t.Errorf("Again is %v, want %v", early.Again, due)
	}
	late := status.Summarize(board.Snapshot(), status.Published{Conditions: []metav1.Condition{began}}, due)
	brief.Expect(t, late.Sustained, "Degraded=True SyncError: timeout")

	unwritten := status.Summarize(board.Snapshot(), status.Published{}, time.Now().Add(status.DefaultDegradedAfter))
	brief.Expect(t, unwritten.Sustained, "Degraded=True SyncError")
}

func TestVersionsRollOutOnlyWhenAllIsWell(t *testing.T) {
	target := status.Version{Name: status.OperatorVersion, Version: "2"}
	for name, test := range map[string]struct {
		other *status.Result
		want  bool
	}{
		"done":            {new(status.RequeueAfter(time.Hour)), true},
		"not upgradeable": {new(with(status.Condition("XUpgradeable", false, "R", "m"))), true},
		"silent":          {nil, false},
		"failing":         {new(status.Fail(errTerminal)), false},
		"waiting":         {new(status.WaitForReady(pod)), false},
		"unavailable":     {new(with(status.Condition("XAvailable", false, "R", "m"))), false},
	} {
		var board status.Board
		board.Declare(installerSource).Report(status.Result{}.WithVersions(status.Version{Name: target.Name, Version: "1"}, target))
		if other := board.Declare(status.Source{Name: "Other"}); test.other != nil {
			other.Report(*test.other)
		}
		if summary := summarize(&board); summary.RolledOut != test.want || !slices.Equal(summary.Versions, []status.Version{target}) {
			t.Errorf("%s: rolled out %v, versions %v", name, summary.RolledOut, summary.Versions)
		}
	}
}

func TestUnionOfUnknownAndUnmanaged(t *testing.T) {
	var board status.Board
	board.Declare(installerSource).Report(with(
		metav1.Condition{Type: "PodsAvailable", Status: metav1.ConditionUnknown}, metav1.Condition{Type: "XUpgradeable", Status: metav1.ConditionUnknown}))
	brief.Expect(t, summarize(&board).Overall, "Available=False PodsAvailable: PodsAvailable is Unknown", "Upgradeable=True")

	unmanaged := status.Summarize(board.Snapshot(), status.Published{Unmanaged: true}, time.Now())
	brief.Expect(t, unmanaged.Sustained, "Available=Unknown Unmanaged", "Progressing=Unknown Unmanaged", "Degraded=Unknown Unmanaged")
}

func TestASnapshotIsACopy(t *testing.T) {
	var board status.Board
	board.Declare(installerSource).Report(status.Result{})
	board.Snapshot()[0].Conditions[0].Reason = "Changed"
	brief.Expect(t, board.Snapshot()[0].Conditions, "InstallerDegraded=False AsExpected")
}
