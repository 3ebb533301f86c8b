package plugin

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/plugin/remote"
	"github.com/keelson-project/keelson/internal/plugin/view"
)

const withdrawTimeout = 5 * time.Second

func (p *plugin) undo() *cobra.Command {
	var request api.Undo
	var timeout time.Duration
	cmd := &cobra.Command{
		Use: "undo NAME", Short: "Roll out an earlier revision's content", SuggestFor: []string{"rollback", "abort", "revert"},
		Long: `Roll out an earlier revision's content as a new revision. The default is the last
that was good and has other content. The undo holds until the inputs change again.

It is refused if Secrets or images differ: an old key may not read new data, and
a downgrade may damage it.`,
		Args: takes(1, 1), ValidArgsFunction: p.completeName(),
		RunE: func(cmd *cobra.Command, args []string) error {
			if timeout <= 0 {
				return errors.New("--timeout must be above 0")
			}
			client, snapshot, err := p.load(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			ctx, cancel := context.WithTimeoutCause(cmd.Context(), timeout, fmt.Errorf("timed out after %s", timeout))
			defer cancel()
			return p.runUndo(ctx, client, snapshot, request)
		},
	}
	cmd.Flags().Int32Var(&request.To, "to-revision", 0, "The revision whose content to bring back")
	cmd.Flags().BoolVar(&request.Force, "force", false, "Go ahead even if Secrets or images differ")
	cmd.Flags().DurationVar(&timeout, "timeout", 30*time.Second, "How long to wait for the operator's answer")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("to-revision", p.completeRevisionFlag))
	return cmd
}

func (p *plugin) runUndo(ctx context.Context, client *remote.Client, s view.Snapshot, request api.Undo) error {
	if err := makesRevisionsOnRequest(s); err != nil {
		return err
	}
	// A change that has no revision yet is the one that the user means to undo.
	if pending := s.Pending(); pending != "" {
		p.remark("Waiting: " + pending + ".")
		var err error
		if s, err = await(ctx, client, s.Target, func(s view.Snapshot) bool { return s.Pending() == "" }); err != nil {
			return fmt.Errorf("nothing was undone: %w while %s; check that the operator runs", err, pending)
		}
	}
	request, err := p.aim(s, request)
	if err != nil {
		return err
	}
	target := s.Target
	if err := client.EditIntent(ctx, target, func(intent *api.Intent) error { intent.Undo = &request; return nil }); err != nil {
		return err
	}
	s, err = await(ctx, client, target, func(s view.Snapshot) bool {
		_, made := s.Revision(request.From + 1)
		return made || s.Intent.Undo == nil || *s.Intent.Undo != request
	})
	if err != nil {
		return withdraw(ctx, client, target, request)
	}
	switch answer, made := s.Revision(request.From + 1); {
	case made && answer.UndoTo == request.To:
		p.say(fmt.Sprintf("%s: revision %d brings back revision %d, until the inputs change again", target.Name, answer.Number, request.To) +
			p.obstacles(target, s.Intent) + p.watchHint(target))
		return nil
	case !made && s.Intent.Undo != nil && s.Intent.Undo.Refused != "":
		advice := "See what differs with " + p.suggest("diff", target, api.FormatRevision(request.From), api.FormatRevision(request.To)) + "."
		if !request.Force {
			advice += " With --force, Secrets and images may differ."
		}
		return fmt.Errorf("the undo to revision %d was refused: %s\n%s", request.To, s.Intent.Undo.Refused, advice)
	}
	return fmt.Errorf("another change came before the undo; see %s, and try again", p.suggest("history", target))
}

// aim fills in the revisions that the user did not name.
func (p *plugin) aim(s view.Snapshot, request api.Undo) (_ api.Undo, err error) {
	request.From = s.Latest()
	switch request.To {
	case 0:
		if request.To, err = s.UndoTarget(); err != nil {
			err = fmt.Errorf("%w\nCorrect the inputs, or give --to-revision a revision from %s", err, p.suggest("history", s.Target))
		}
	case request.From:
		err = fmt.Errorf("revision %d is the latest already; %s rolls it out again", request.To, p.suggest("restart", s.Target))
	default:
		_, err = p.kept(s, request.To)
	}
	return request, err
}

func await(ctx context.Context, client *remote.Client, target view.Target, done func(view.Snapshot) bool) (view.Snapshot, error) {
	for look := range client.Follow(ctx, target, 0, nil) {
		if look.Err == nil && done(look.Snapshot) {
			return look.Snapshot, nil
		}
	}
	return view.Snapshot{}, context.Cause(ctx)
}

// withdraw takes back a request once ctx has ended, so that it cannot surprise anyone later.
func withdraw(ended context.Context, client *remote.Client, target view.Target, request api.Undo) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ended), withdrawTimeout)
	defer cancel()
	err := client.EditIntent(ctx, target, func(intent *api.Intent) error {
		if intent.Undo != nil && *intent.Undo == request {
			intent.Undo = nil
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("the operator has not answered, and the undo may still happen: it could not be taken out of ConfigMap %s/%s: %w",
			target.Namespace, api.IntentConfigMap(target.Name), err)
	}
	return fmt.Errorf("the operator has not answered (%w), so the undo was withdrawn; check that the operator runs", context.Cause(ended))
}
