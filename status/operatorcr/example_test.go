package operatorcr_test

import (
	"context"
	"errors"
	"fmt"

	operatorv1 "github.com/openshift/api/operator/v1"
	"github.com/openshift/library-go/pkg/operator/v1helpers"

	"github.com/keelson-project/keelson/status"
	"github.com/keelson-project/keelson/status/operatorcr"
)

func Example() {
	client := v1helpers.NewFakeOperatorClient(&operatorv1.OperatorSpec{}, &operatorv1.OperatorStatus{}, nil)

	var board status.Board
	guard := board.Declare(status.Source{Name: "guard", Degraded: "GuardControllerDegraded"})
	publisher := &status.Publisher{Board: &board, Resource: operatorcr.New(client, "my-operator")}

	guard.Report(status.Fail(errors.New("node a has no guard")))
	_ = publisher.Flush(context.Background()) // an operator calls Run instead

	_, live, _, _ := client.GetOperatorState()
	for _, condition := range live.Conditions {
		fmt.Println(condition.Type, condition.Status, condition.Reason+":", condition.Message)
	}
	// Output:
	// GuardControllerDegraded True SyncError: node a has no guard
}
