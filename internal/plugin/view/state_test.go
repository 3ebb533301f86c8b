package view_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/api/v1alpha1"
)

func TestAnEarlierRolloutsEndIsNotReported(t *testing.T) {
	edited := func(s *scene) { s.Set.Generation++ }
	draft := func(s *scene) { s.store("d", 2).Revisions[len(s.Revisions)-1].Draft = true }
	refused := func(s *scene) { s.Report.Rollout.Inputs.Refusal = "unknown field" }
	stopped := func(s *scene) { s.Report.Rollout.Progress.Paused = true }
	setFailed := func(s *scene) {
		s.Set.Status.Conditions = []metav1.Condition{{Type: v1alpha1.ConditionRolledOut, Reason: "Failed", Message: "no rights", ObservedGeneration: s.Set.Generation}}
	}
	repair := map[string]api.Request{"n2": api.RequestRepair}
	for name, c := range map[string]struct {
		*scene
		want string
	}{
		"at rest":                  {settled(), "Complete: 3 of 3"},
		"failed":                   {failed(), "Failed: n1: revision 3"},
		"set edited":               {settled().with(edited), "Progressing: the operator has yet to read generation 2"},
		"failed set edited":        {failed().with(setFailed).with(edited), "Progressing"},
		"edit turned down":         {settled().with(edited).with(setFailed), "Failed: no rights"},
		"set made anew":            {settled().with(func(s *scene) { s.Set.UID = "other" }), "Progressing"},
		"draft":                    {failed().with(draft), "Progressing: revision 4 is being made"},
		"draft of refused inputs":  {settled().with(draft).with(refused), "Failed: unknown field"},
		"report behind":            {failed().store("b", 2), "Progressing: 0 of 3 nodes are at revision 4"},
		"restart":                  {settled().asking(api.Intent{Restart: 2}), "Progressing"},
		"old restart":              {settled().asking(api.Intent{Restart: 1}), "Complete"},
		"undo":                     {failed().asking(api.Intent{Undo: &api.Undo{From: 3, To: 2}}), "Progressing"},
		"undo of refused inputs":   {failed().with(refused).asking(api.Intent{Undo: &api.Undo{From: 3, To: 2}}), "Progressing"},
		"refused undo":             {failed().asking(api.Intent{Undo: &api.Undo{From: 3, To: 2, Refused: "no"}}), "Failed"},
		"old undo":                 {failed().asking(api.Intent{Undo: &api.Undo{From: 2, To: 1}}), "Failed"},
		"paused":                   {rolling().with(stopped).asking(api.Intent{Paused: true}), "Paused"},
		"paused by a broken file":  {rolling().with(stopped).with(func(s *scene) { s.IntentError = errors.New("bad") }), "Paused"},
		"resumed":                  {rolling().with(stopped), "Progressing"},
		"repair":                   {settled().asking(api.Intent{Requests: repair}), "Progressing: n2 awaits its repair"},
		"repair of a held node":    {settled().asking(api.Intent{Requests: repair, Held: []string{"n2"}}), "Complete"},
		"older operator at rest":   {settled().legacy(), "Complete: 3 of 3 nodes are at revision 2"},
		"older operator rolling":   {rolling().confirm(0).legacy(), "Progressing: 1 of 3"},
		"older operator's canary":  {rolling().confirm(0).legacy().asking(api.Intent{Canary: 1}), "Paused: 1 of 3"},
		"older operator's failure": {failed().legacy(), "Failed: revision 3 failed on n1"},
	} {
		state, message := c.State()
		if got := fmt.Sprintf("%s: %s", state, message); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestUndoGoesToTheLastGoodRevisionWithOtherContent(t *testing.T) {
	refused := func(s *scene) { s.Report.Rollout.Inputs.Refusal = "unknown field" }
	for name, c := range map[string]struct {
		*scene
		want string
	}{
		"the previous":          {settled(), "1 <nil>"},
		"past a bad one":        {failed().store("d", 2).publish(), "2 <nil>"},
		"past a restart":        {settled().store("b", 2).publish(), "1 <nil>"},
		"past an undo's source": {rolling().store("b", 2).publish(), "1 <nil>"},
		"past a late failure":   {rolling().store("d", 3).with(func(s *scene) { s.Revisions[3].AfterFailure = true }), "2 <nil>"},
		"no record":             {rolling().legacy(), "2 <nil>"},
		"no record, and failed": {failed().store("d", 0).legacy(), "2 <nil>"},
		"none was good":         {settled().with(func(s *scene) { s.Revisions[1].LastGood = 0 }), "0 no revision before 2 was good"},
		"a loop":                {settled().with(func(s *scene) { s.Revisions[1].LastGood = 2 }), "0 no revision before 2 was good"},
		"pruned":                {settled().with(func(s *scene) { s.Revisions = s.Revisions[1:] }), "0 the last good revision, 1, is no longer kept"},
		"the edit was refused":  {settled().with(refused), "0 the last change made no revision"},
		"the fix was refused":   {failed().with(refused), "2 <nil>"},
	} {
		if got := fmt.Sprintln(c.UndoTarget()); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
