//go:build unix

// Demo runs a StaticPodSet on a real three-node cluster: it rolls out a change,
// ships a broken one, and undoes them.
// Run it from the repository's root. With KEEP=1 the cluster stays up.
package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"

	"github.com/keelson-project/keelson/test/cluster"
)

const (
	// keeper marks the background process that a kept cluster belongs to.
	keeper = "KEELSON_DEMO_KEEPER"
	// lastLine starts the keeper's last line.
	lastLine = "To stop it: "
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var err error
	if isKeeper := os.Getenv(keeper) != ""; os.Getenv("KEEP") == "1" && !isKeeper {
		err = startKeeper(ctx)
	} else {
		err = run(ctx, isKeeper)
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, keep bool) (err error) {
	d, err := start(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, d.Stop()) }()
	if err := d.play(ctx); err != nil {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		logs, saveErr := d.SaveLogs()
		return errors.Join(fmt.Errorf("%w; the cluster's logs are in %s", err, logs), saveErr)
	}
	if !keep {
		d.say("Removing the cluster")
		return nil
	}
	fmt.Printf(`
The cluster is still up. As root:
  %[1]s kubectl staticpod status web -n kube-system
  %[1]s kubectl staticpod --help
  %[1]s kubectl edit staticpodset web
  ls %[2]s
%[3]skill %[4]d
`, cluster.HubScript, d.Nodes[0].Path("/etc/kubernetes/*"), lastLine, os.Getpid())
	<-ctx.Done()
	return nil
}

// startKeeper runs the demo in the background, since a cluster ends with the
// process that started it, and shows its output until it has succeeded.
func startKeeper(ctx context.Context) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.Command(self)
	cmd.Env = append(os.Environ(), keeper+"=1")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	out, err := cmd.StdoutPipe()
	cmd.Stderr = cmd.Stdout
	if err := errors.Join(err, cmd.Start()); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = cmd.Process.Signal(syscall.SIGTERM) })()
	for lines := bufio.NewScanner(out); lines.Scan(); {
		fmt.Println(lines.Text())
		if strings.HasPrefix(lines.Text(), lastLine) {
			return nil
		}
	}
	return cmd.Wait()
}
