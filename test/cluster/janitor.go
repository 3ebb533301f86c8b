package cluster

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"
)

const lockFile = "/run/keelson-cluster.lock"

//go:embed scripts/clean.sh
var cleanScript string

// The janitor is a process that outlives the caller. It holds the machine's
// lock, and cleans up when its pipe from the caller closes, for whatever reason.
type janitor struct {
	cmd  *exec.Cmd
	pipe io.Closer
}

func cleaner(ctx context.Context, args ...string) *exec.Cmd {
	return command(ctx, "bash", append([]string{"-c", cleanScript, "clean.sh"}, args...)...)
}

func startJanitor(ctx context.Context, logf func(string, ...any)) (*janitor, error) {
	lock, err := os.OpenFile(lockFile, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	if err := takeTurn(ctx, lock, logf); err != nil {
		return nil, fmt.Errorf("waiting for %s: %w", lockFile, err)
	}
	if _, err := output(cleaner(ctx, "all", Dir)); err != nil {
		return nil, fmt.Errorf("removing an earlier cluster: %w", err)
	}
	cmd := cleaner(context.WithoutCancel(ctx), "watch", Dir)
	cmd.ExtraFiles = []*os.File{lock}
	cmd.SysProcAttr = detached()
	pipe, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	return &janitor{cmd: cmd, pipe: pipe}, cmd.Start()
}

func takeTurn(ctx context.Context, lock *os.File, logf func(string, ...any)) error {
	// An abandoned wait lets go of the lock at once, because the file is closed by then.
	taken := make(chan error, 1)
	go func() { taken <- lockExclusively(lock) }()
	for notice := time.After(time.Second); ; {
		select {
		case err := <-taken:
			return err
		case <-ctx.Done():
			return ctx.Err()
		case <-notice:
			if logf != nil {
				logf("another cluster is running on this machine; waiting for it to stop")
			}
		}
	}
}

func (j *janitor) finish() error {
	if err := errors.Join(j.pipe.Close(), j.cmd.Wait()); err != nil {
		return fmt.Errorf("removing %s and its cgroups: %w", Dir, err)
	}
	return nil
}
