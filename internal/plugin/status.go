package plugin

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/keelson-project/keelson/internal/plugin/remote"
	"github.com/keelson-project/keelson/internal/plugin/view"
	"github.com/keelson-project/keelson/status/nodereport"
)

const (
	// settleTime is how long an end may be the previous rollout's. An edit of an
	// input leaves no trace until the operator reports it, after about 300 ms.
	settleTime = 1500 * time.Millisecond
	// patience is how long a watch bears what a starting operator or API server may cause: no report, or a refusal.
	patience  = 30 * time.Second
	framePace = 150 * time.Millisecond
)

func (p *plugin) status() *cobra.Command {
	var output format
	var watch bool
	var timeout time.Duration
	cmd := &cobra.Command{
		Use: "status NAME", Short: "Show a rollout as a tree of revisions and nodes",
		Long: `Show a rollout as a tree of revisions and nodes, with the reason for any wait.

With --watch, follow it through pauses and API outages. The exit status is then 0
once it is complete, and 1 if it fails or the timeout passes.`,
		Args: takes(1, 1), ValidArgsFunction: p.completeName(),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case timeout < 0:
				return errors.New("--timeout cannot be negative")
			case watch:
				return p.watch(cmd.Context(), args[0], timeout, p.display(output))
			case timeout != 0:
				return errors.New("--timeout needs --watch")
			}
			_, snapshot, err := p.load(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			rollout := snapshot.Rollout()
			return write(p.Out, output, rollout, p.style().Status(rollout))
		},
	}
	cmd.Flags().BoolVarP(&watch, "watch", "w", false, "Follow the rollout until it is complete or has failed")
	cmd.Flags().DurationVar(&timeout, "timeout", 0, "With --watch, give up after this long, such as 10m; 0 never does")
	return output.addTo(cmd)
}

func (p *plugin) watch(ctx context.Context, name string, timeout time.Duration, show display) error {
	client, err := p.connect()
	if err != nil {
		return err
	}
	settle := settleTime
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, timeout, fmt.Errorf("timed out after %s", timeout))
		defer cancel()
		settle = min(settle, timeout/2)
	}
	target, err := p.awaitReport(ctx, client, name)
	if err != nil {
		return err
	}

	rollout := view.Rollout{Name: target.Name, Namespace: target.Namespace, State: nodereport.Progressing, Message: "nothing has been read yet"}
	believeFrom, settled := time.Now().Add(settle), time.NewTimer(settle)
	defer settled.Stop()
	lastUnrefused := time.Now()
	for look := range client.Follow(ctx, target, framePace, settled.C) {
		if !refused(look.Err) {
			lastUnrefused = time.Now()
		} else if time.Since(lastUnrefused) > patience {
			return look.Err
		}
		if look.Err != nil {
			// The operator was cut off too, and needs its moment again.
			believeFrom = time.Now().Add(remote.RetryInterval + settle)
			settled.Reset(time.Until(believeFrom))
			rollout.Notice = view.Outage(look.Err)
		} else if next := look.Rollout(); !ended(next) || !look.Began.Before(believeFrom) {
			rollout = next
		} else {
			continue
		}
		if err := show(rollout, ended(rollout)); err != nil {
			return err
		}
		switch rollout.State {
		case nodereport.Complete:
			return nil
		case nodereport.Failed:
			return p.failure(look.Snapshot)
		}
	}
	return fmt.Errorf("%w, with the rollout %s: %s", context.Cause(ctx), rollout.State, rollout.Message)
}

func ended(r view.Rollout) bool {
	return r.State == nodereport.Complete || r.State == nodereport.Failed
}

// refused tells an API server's answer from its absence.
func refused(err error) bool {
	return apierrors.IsNotFound(err) || apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err)
}

func (p *plugin) failure(s view.Snapshot) error {
	_, cause := s.State()
	advice := "Correct the inputs."
	if _, err := s.UndoTarget(); err == nil && s.Report.Rollout.Progress.Failure != "" {
		advice = "Correct the inputs, or go back with " + p.suggest("undo", s.Target) + "."
	}
	return fmt.Errorf("the rollout of %s failed: %s\n%s", s.Target.Name, cause, advice)
}

// awaitReport finds a static pod whose operator may only just have been given it.
// With no deadline, it waits without end only for a StaticPodSet that exists.
func (p *plugin) awaitReport(ctx context.Context, client *remote.Client, name string) (view.Target, error) {
	_, bounded := ctx.Deadline()
	began, told := time.Now(), errors.New("the API server has not answered")
	for {
		target, err := client.Find(ctx, name)
		nameError, aboutName := errors.AsType[*remote.NameError](err)
		switch {
		case err == nil:
			return target, nil
		case ctx.Err() != nil:
			return target, fmt.Errorf("%w: %w", context.Cause(ctx), told)
		case refused(err), aboutName && !nameError.Awaited && !nameError.Unknown:
			return target, err
		case !bounded && time.Since(began) >= patience && (!aboutName || nameError.Unknown):
			return target, err
		case err.Error() != told.Error():
			told = err
			p.remark("Waiting: " + err.Error())
		}
		select {
		case <-ctx.Done():
			return target, fmt.Errorf("%w: %w", context.Cause(ctx), told)
		case <-time.After(remote.RetryInterval):
		}
	}
}
