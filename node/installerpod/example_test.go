package installerpod_test

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/keelson-project/keelson/node/installerpod"
)

// The operator's own binary carries the installer, and names it in WithInstaller.
func ExampleNewInstaller() {
	root := &cobra.Command{Use: "my-operator"}
	root.AddCommand(installerpod.NewInstaller(context.Background()))
	fmt.Println(root.Commands()[0].CommandPath())
	// Output: my-operator installer
}
