package nodecmd_test

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/keelson-project/keelson/node/nodecmd"
)

// An operator's own binary can carry the command, for a node that has lost the API.
func ExampleNew() {
	root := &cobra.Command{Use: "my-operator"}
	root.AddCommand(nodecmd.New())
	revert, _, _ := root.Find([]string{"node", "revert"})
	fmt.Println(revert.UseLine())
	// Output: my-operator node revert NAME [flags]
}
