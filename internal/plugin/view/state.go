package view

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/keelson-project/keelson/api/v1alpha1"
	"github.com/keelson-project/keelson/status/nodereport"
)

// State is the report's word, unless something shows that the report is about an earlier rollout.
func (s Snapshot) State() (nodereport.State, string) {
	if refusal := SetRefusal(s.Set); refusal != "" && s.setIsAhead() {
		return nodereport.Failed, refusal
	}
	if pending := s.Pending(); pending != "" {
		return nodereport.Progressing, pending
	}
	rollout := s.summary()
	if latest := s.Latest(); latest > rollout.Progress.Latest {
		rollout = nodereport.Rollout{Inputs: nodereport.Inputs{Revision: latest}, Progress: nodereport.Progress{Latest: latest, Total: rollout.Progress.Total}}
	}
	state, message := rollout.State()
	switch {
	case state == nodereport.Paused && s.IntentError == nil && !s.Intent.Paused && s.Intent.Canary == 0 && len(s.Intent.Held) == 0:
		return nodereport.Progressing, message
	case state == nodereport.Complete:
		for _, node := range s.Report.Nodes {
			if request := s.Intent.Requests[node.Name]; request != "" && !slices.Contains(s.Intent.Held, node.Name) {
				return nodereport.Progressing, fmt.Sprintf("%s awaits its %s", node.Name, requestName(request))
			}
		}
	}
	return state, message
}

// Pending names a change that has been asked for, and has no revision yet.
func (s Snapshot) Pending() string {
	rollout, latest := s.summary(), s.Latest()
	switch undo := s.Intent.Undo; {
	case s.setIsAhead():
		return fmt.Sprintf("the operator has yet to read generation %d of the StaticPodSet", s.Set.Generation)
	case undo != nil && undo.From == latest && undo.Refused == "":
		return fmt.Sprintf("the operator has yet to answer an undo to revision %d", undo.To)
	case rollout.Inputs.Refusal != "":
		return "" // neither a restart nor a draft gets past it
	case latest != 0 && s.Intent.Restart == latest:
		return "the operator has yet to begin the restart"
	case rollout.Inputs.Revision > latest, len(s.Revisions) > 0 && s.Revisions[len(s.Revisions)-1].Number > latest:
		return fmt.Sprintf("revision %d is being made", latest+1)
	}
	return ""
}

func (s Snapshot) setIsAhead() bool {
	return s.Set != nil && (s.Set.UID != s.Target.SetUID || s.Set.Generation > s.Report.Rollout.Inputs.Generation)
}

// SetRefusal says why a set's present spec has failed, if the operator has said so.
func SetRefusal(set *v1alpha1.StaticPodSet) string {
	if set == nil {
		return ""
	}
	condition := meta.FindStatusCondition(set.Status.Conditions, v1alpha1.ConditionRolledOut)
	if condition == nil || condition.ObservedGeneration != set.Generation || condition.Reason != string(nodereport.Failed) {
		return ""
	}
	return condition.Message
}

// summary is the report's own, or is worked out from its nodes for an operator that writes none.
func (s Snapshot) summary() nodereport.Rollout {
	if !s.Legacy() {
		return s.Report.Rollout
	}
	progress := nodereport.Progress{Latest: s.Latest(), Total: len(s.Report.Nodes)}
	held := 0
	for _, node := range s.Report.Nodes {
		switch {
		case node.Failure.Revision != 0 && node.Failure.Revision == progress.Latest:
			progress.Failure = fmt.Sprintf("revision %d failed on %s", progress.Latest, node.Name)
		case node.LastKnownGood == progress.Latest:
			progress.Updated++
		case slices.Contains(s.Intent.Held, node.Name):
			held++
		}
	}
	progress.Paused = s.IntentError != nil || s.Intent.Paused || progress.Updated+held == progress.Total ||
		s.Intent.Canary > 0 && progress.Updated >= s.Intent.Canary
	return nodereport.Rollout{Inputs: nodereport.Inputs{Revision: progress.Latest}, Progress: progress}
}
