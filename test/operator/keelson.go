//go:build keelson

package main

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/keelson-project/keelson/node/startupmonitor"
	"github.com/keelson-project/keelson/staticpod"
	"github.com/keelson-project/keelson/test/operator/settings"
)

// extraCommands adds a startup monitor that judges any operand by its own probes.
func extraCommands() []*cobra.Command {
	monitor := startupmonitor.New(nil)
	monitor.Use = "probe-monitor"
	return []*cobra.Command{monitor}
}

func extraOptions(builder staticpod.Builder, options settings.Keelson) (staticpod.Builder, error) {
	if options.MinAvailable != nil {
		builder = builder.WithMinAvailable(*options.MinAvailable)
	}
	if options.Repair {
		builder = builder.WithRepair()
	}
	if options.RevertAcrossImages {
		builder = builder.WithRevertAcrossImages()
	}
	if options.NoNudge {
		builder = builder.WithoutNudge()
	}
	if options.VetoFile != "" {
		builder = builder.WithSwapCheck(func(context.Context, string, int32) error {
			if reason, err := os.ReadFile(options.VetoFile); err == nil {
				return errors.New(string(reason))
			}
			return nil
		})
	}
	return builder, nil
}
