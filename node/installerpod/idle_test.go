package installerpod_test

import (
	"context"
	"testing"
	"time"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/node/installerpod"
)

func TestIdleInstallerNeedsNothingAndSucceedsOnceStopped(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	command := installerpod.NewInstaller(ctx)
	command.SetArgs([]string{"--" + api.FlagIdle})
	if err := command.Execute(); err != nil || ctx.Err() == nil {
		t.Errorf("it ended with %v, and its context with %v", err, ctx.Err())
	}
}
