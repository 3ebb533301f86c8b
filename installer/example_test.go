package installer_test

import (
	"context"
	"fmt"

	"github.com/keelson-project/keelson/installer"
)

// An operator that can ask its operand directly has a say before each swap.
func ExampleSwapCheck() {
	leader := func(context.Context) string { return "a" }
	var check installer.SwapCheck = func(ctx context.Context, node string, _ int32) error {
		if leader(ctx) == node {
			return fmt.Errorf("%s has yet to hand its leadership over", node)
		}
		return nil
	}
	fmt.Println(check(context.Background(), "a", 2))
	// Output: a has yet to hand its leadership over
}
