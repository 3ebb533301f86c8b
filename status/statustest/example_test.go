package statustest_test

import (
	"fmt"

	operatorv1 "github.com/openshift/api/operator/v1"

	"github.com/keelson-project/keelson/status/statustest"
)

func Example() {
	var live operatorv1.StaticPodOperatorStatus
	live.LatestAvailableRevision = 4
	live.NodeStatuses = []operatorv1.NodeStatus{{NodeName: "a", CurrentRevision: 3, TargetRevision: 4}, {NodeName: "b", CurrentRevision: 3}}
	before := statustest.OfOperator(1, &live)

	live.NodeStatuses[1] = operatorv1.NodeStatus{NodeName: "b", CurrentRevision: 2, TargetRevision: 4}
	fmt.Println(statustest.Checker{}.Change(before, statustest.OfOperator(1, &live)))
	// Output:
	// status rule 5: nodes [a b] all have a target
	// status rule 7: node b fell from revision 3 to 2
}
