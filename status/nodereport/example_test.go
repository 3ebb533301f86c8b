package nodereport_test

import (
	"fmt"

	operatorv1 "github.com/openshift/api/operator/v1"

	"github.com/keelson-project/keelson/status/nodereport"
)

func Example() {
	var board nodereport.Board
	board.Set(nodereport.Assemble(
		[]operatorv1.NodeStatus{
			{NodeName: "b", CurrentRevision: 3, TargetRevision: 4},
			{NodeName: "a", CurrentRevision: 3},
		},
		map[string]nodereport.Mirror{
			"a": {Revision: 3},
			"b": {Revision: 3, FallbackFor: 4, Reason: "CrashLooping", Message: "unknown flag --typo"},
		}))

	report, _ := board.Report()
	for _, node := range report.Nodes {
		fmt.Printf("%s: assigned %d, active %d, last known good %d\n", node.Name, node.Assigned, node.Active, node.LastKnownGood)
	}
	fmt.Println(report.Err())
	// Output:
	// a: assigned 3, active 3, last known good 3
	// b: assigned 4, active 3, last known good 3
	// node b: revision 4 failed: unknown flag --typo
}
