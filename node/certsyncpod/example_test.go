package certsyncpod_test

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/node/certsyncpod"
)

// The operator's binary carries the command, and the operand's manifest runs it
// as a sidecar with the node's certificate directory mounted.
func ExampleNewCertSyncControllerCommand() {
	configMaps := []api.Resource{{Name: "client-ca"}}
	secrets := []api.Resource{{Name: "serving-cert"}, {Name: "user-cert", Optional: true}}

	root := &cobra.Command{Use: "my-operator"}
	root.AddCommand(certsyncpod.NewCertSyncControllerCommand(configMaps, secrets))

	fmt.Println(root.Commands()[0].CommandPath())
	// Output: my-operator cert-syncer
}
