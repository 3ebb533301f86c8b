package nodecmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"

	"github.com/keelson-project/keelson/internal/terminal"
	"github.com/keelson-project/keelson/node/internal/confirm"
	"github.com/keelson-project/keelson/node/internal/store"
)

const (
	flagToRevision = "to-revision"
	lookInterval   = 250 * time.Millisecond
)

func newRevert(h *host) *cobra.Command {
	var request store.Return
	var timeout time.Duration
	cmd := &cobra.Command{
		Use:   "revert NAME",
		Short: "Go back to the last known good revision, and hold the node there",
		Args:  cobra.ExactArgs(1),
		RunE: h.run(func(cmd *cobra.Command, args []string) error {
			if timeout <= 0 || cmd.Flags().Changed(flagToRevision) && request.Revision <= 0 {
				return fmt.Errorf("--timeout and --%s must be positive", flagToRevision)
			}
			operand, err := h.find(args[0])
			if err != nil {
				return err
			}
			// Even a dropped ssh connection must leave no stand-in behind.
			ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGTERM, syscall.SIGHUP, os.Interrupt)
			defer stop()
			ctx, cancel := context.WithTimeout(ctx, timeout)
			defer cancel()
			return h.revert(ctx, cmd.OutOrStdout(), operand, request)
		}),
	}
	flags := cmd.Flags()
	flags.Int32Var(&request.Revision, flagToRevision, 0, "a revision on the disk to go to in its place")
	flags.BoolVar(&request.Force, "force", false, "go back although Secrets or images differ")
	flags.DurationVar(&timeout, "timeout", 10*time.Minute, "how long to wait for the pod to serve")
	return cmd
}

func (h *host) revert(ctx context.Context, out io.Writer, operand store.Store, request store.Return) error {
	operand.ByHand = true
	request.OldPods = func(manifest *corev1.Pod) []string { return h.logs(manifest).Seen(manifest) }
	var done store.Returned
	err := operand.Update(ctx, func(l store.Locked) (err error) {
		done, err = l.Return(ctx, request)
		return err
	})
	if err != nil {
		return err
	}
	// A terminal that has gone must not stop the rest.
	_, _ = fmt.Fprintf(out, `Put %s in place, and held this node so that the operator leaves it there.
Once the operator's latest revision is one that you want, release the node with:
  rm %s
Waiting for the pod.
`, done.To, terminal.Line(operand.HoldPath()))

	confirm.Judge{Store: operand, Logs: h.logs(done.Manifest), NodeIP: h.address()}.SeeThrough(ctx, done.Manifest, done.From)
	found, err := h.await(ctx, operand, done)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(out, terminal.Line(found.String()))
	return err
}

func (h *host) await(ctx context.Context, operand store.Store, done store.Returned) (condition, error) {
	for {
		// The last look, which explains a timeout, must not be cut short by it.
		found := h.examine(context.WithoutCancel(ctx), done.Manifest, done.From.OldPods)
		switch {
		case !operand.Holds(done.Manifest):
			return found, store.ErrChanged
		case found.settled:
			return found, nil
		case ctx.Err() != nil:
			return found, errors.New(done.To.String() + " stays in place, but was not seen to serve. " + found.String())
		}
		select {
		case <-ctx.Done():
		case <-time.After(lookInterval):
		}
	}
}
