// Package nodecmd is the command that an administrator runs on a node, with no API.
package nodecmd

import "github.com/spf13/cobra"

// New returns the command "node".
func New() *cobra.Command {
	return &cobra.Command{Use: "node", Short: "Inspect and recover this node's static pods, with no API"}
}
