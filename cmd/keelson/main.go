// Command keelson is the stand-alone operator for StaticPodSets, and all that it runs on nodes.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"k8s.io/component-base/logs"

	"github.com/keelson-project/keelson/internal/setoperator"
	"github.com/keelson-project/keelson/internal/terminal"
	"github.com/keelson-project/keelson/internal/version"
	"github.com/keelson-project/keelson/node/installerpod"
	"github.com/keelson-project/keelson/node/nodecmd"
	"github.com/keelson-project/keelson/node/prune"
	"github.com/keelson-project/keelson/node/startupmonitor"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	root := &cobra.Command{Use: "keelson", Short: "Roll out static pods, one node at a time", SilenceErrors: true, SilenceUsage: true}
	logs.AddFlags(root.PersistentFlags())
	root.AddCommand(setoperator.NewCommand(), nodecmd.New(), installerpod.NewInstaller(ctx), prune.NewPrune(), startupmonitor.New(nil), &cobra.Command{
		Use: "version", Short: "Print the version", Args: cobra.NoArgs,
		Run: func(*cobra.Command, []string) { fmt.Println("keelson", version.Version) },
	})
	err := root.ExecuteContext(ctx)
	stop()
	logs.FlushLogs()
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", terminal.Clean(err.Error()))
		os.Exit(1)
	}
}
