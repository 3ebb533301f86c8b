package nodereport_test

import (
	"testing"

	"github.com/keelson-project/keelson/status/nodereport"
)

func TestARolloutIsNeitherCompleteNorFailedWhileANewerRevisionIsOnItsWay(t *testing.T) {
	done, failed := nodereport.Progress{Latest: 2, Updated: 3, Total: 3}, nodereport.Progress{Latest: 2, Total: 3, Failure: "it crashed"}
	for _, c := range []struct {
		inputs   nodereport.Inputs
		progress nodereport.Progress
		want     nodereport.State
	}{
		{nodereport.Inputs{Revision: 2}, done, nodereport.Complete},
		{nodereport.Inputs{Revision: 2}, failed, nodereport.Failed},
		{nodereport.Inputs{Revision: 3}, done, nodereport.Progressing},
		{nodereport.Inputs{Revision: 3}, failed, nodereport.Progressing},
		{nodereport.Inputs{}, done, nodereport.Progressing},
		{nodereport.Inputs{Revision: 3, Refusal: "invalid"}, done, nodereport.Failed},
		{nodereport.Inputs{Revision: 2}, nodereport.Progress{Latest: 2}, nodereport.Progressing},
		{nodereport.Inputs{Revision: 2}, nodereport.Progress{Latest: 2, Total: 3, Paused: true}, nodereport.Paused},
	} {
		if got, why := (nodereport.Rollout{Inputs: c.inputs, Progress: c.progress}).State(); got != c.want {
			t.Errorf("%+v is %s: %s", c, got, why)
		}
	}
}
