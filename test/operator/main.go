// The test operator is written against library-go, in the way of OpenShift's
// own operators. The harness builds it twice: as it stands, and for Keelson with
// its import lines rewritten and the build tag "keelson".
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/openshift/library-go/pkg/operator/staticpod/certsyncpod"
	"github.com/openshift/library-go/pkg/operator/staticpod/controller/installer"
	"github.com/openshift/library-go/pkg/operator/staticpod/installerpod"
	"github.com/openshift/library-go/pkg/operator/staticpod/prune"
	"github.com/spf13/cobra"
	"k8s.io/component-base/cli"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/test/operator/settings"
)

func main() {
	s, err := settings.Decode(os.Getenv(settings.Variable))
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
	root := &cobra.Command{Use: "operator"}
	root.AddCommand(
		&cobra.Command{Use: "operator", Short: "Run the controllers against $KUBECONFIG", RunE: func(cmd *cobra.Command, _ []string) error {
			return runOperator(cmd.Context(), s)
		}},
		installerpod.NewInstaller(context.Background()),
		prune.NewPrune(),
		certsyncpod.NewCertSyncControllerCommand(
			convert[installer.UnrevisionedResource](s.Certs.ConfigMaps), convert[installer.UnrevisionedResource](s.Certs.Secrets)),
		monitorCommand(),
	)
	root.AddCommand(extraCommands()...)
	os.Exit(cli.Run(root))
}

func convert[T ~struct {
	Name     string
	Optional bool
}](resources []api.Resource) []T {
	var converted []T
	for _, resource := range resources {
		converted = append(converted, T(resource))
	}
	return converted
}
