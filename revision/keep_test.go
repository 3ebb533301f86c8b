package revision_test

import (
	"fmt"
	"slices"
	"testing"

	operatorv1 "github.com/openshift/api/operator/v1"

	"github.com/keelson-project/keelson/revision"
)

func ExampleKeep() {
	fmt.Println(revision.Keep(revision.Usage{
		Latest: 100,
		Nodes:  []operatorv1.NodeStatus{{CurrentRevision: 100}, {CurrentRevision: 100, LastFailedRevision: 5}},
	}))
	// Output: [1 2 3 4 5 96 97 98 99 100]
}

func TestKeep(t *testing.T) {
	type nodes = []operatorv1.NodeStatus
	for name, c := range map[string]struct {
		usage revision.Usage
		want  []int32
	}{
		"what a node that is off runs": {
			revision.Usage{Latest: 20, SucceededLimit: 1, FailedLimit: 1, Nodes: nodes{{CurrentRevision: 2}, {CurrentRevision: 20}}}, []int32{2, 20},
		},
		"the last good one through many failures": {
			revision.Usage{Latest: 8, SucceededLimit: 1, FailedLimit: 1, Nodes: nodes{{CurrentRevision: 1, LastFailedRevision: 8}}}, []int32{1, 8},
		},
		"a target, and what a pod runs whatever the status says": {
			revision.Usage{Latest: 9, SucceededLimit: 1, FailedLimit: 1, InUse: []int32{0, 3, 12}, Nodes: nodes{{CurrentRevision: 5, TargetRevision: 7}}},
			[]int32{3, 5, 7, 9},
		},
		"failed revisions when their limit is none": {
			revision.Usage{Latest: 9, SucceededLimit: 1, FailedLimit: -1, Nodes: nodes{{CurrentRevision: 9, LastFailedRevision: 2}}}, []int32{1, 2, 9},
		},
		"all when the succeeded limit is none": {
			revision.Usage{Latest: 7, SucceededLimit: -1, Nodes: nodes{{CurrentRevision: 7}}}, []int32{1, 2, 3, 4, 5, 6, 7},
		},
		"all while no node is known": {revision.Usage{Latest: 3, SucceededLimit: 1, FailedLimit: 1}, []int32{1, 2, 3}},
	} {
		t.Run(name, func(t *testing.T) {
			if got := revision.Keep(c.usage); !slices.Equal(got, c.want) {
				t.Errorf("kept %v, want %v", got, c.want)
			}
		})
	}
}
