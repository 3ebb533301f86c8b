package nodecmd

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/node/internal/store"
)

func newRemove(h *host) *cobra.Command {
	var pod, scope string
	cmd := &cobra.Command{
		Use:    "remove",
		Short:  "Take a deleted StaticPodSet's pod and files off this node",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: h.run(func(cmd *cobra.Command, _ []string) error {
			if pod == "" || scope == "" {
				return fmt.Errorf("--%s and --%s are required", api.FlagStaticPodName, api.FlagScope)
			}
			operand := h.disk
			operand.Pod = pod
			if err := operand.Validate(); err != nil {
				return err
			}
			err := operand.Update(cmd.Context(), func(l store.Locked) error { return l.Remove(api.Scope(scope)) })
			if _, held := errors.AsType[*store.Problem](err); held {
				return fmt.Errorf("nothing was removed: %w; delete that file to go on", err)
			}
			return err
		}),
	}
	cmd.Flags().StringVar(&pod, api.FlagStaticPodName, "", "the name of a revision's directory, without its number")
	cmd.Flags().StringVar(&scope, api.FlagScope, "", "the set's name")
	return cmd
}
