// Package prune is the command that removes old revisions from a node's disk.
// It needs no API.
package prune

import (
	"errors"

	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/node/internal/store"
)

// NewPrune returns the command "prune". Beside the revisions that its flags
// protect, it keeps any that the node runs, is confirming or would fall back to.
// On a node with the hold file it removes nothing, and succeeds.
func NewPrune() *cobra.Command {
	var disk store.Store
	var maxEligible int32
	var protected []int32
	cmd := &cobra.Command{
		Use:          "prune",
		Short:        "Remove old revisions of a static pod from this node",
		Args:         cobra.NoArgs,
		SilenceUsage: true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := disk.Validate(); err != nil {
				return err
			}
			err := disk.Update(cmd.Context(), func(l store.Locked) error {
				pruned, err := l.Prune(maxEligible, protected)
				klog.InfoS("Pruned", "revisions", pruned)
				return err
			})
			if hold, held := errors.AsType[*store.Problem](err); held {
				klog.InfoS("Not pruning", "because", hold.Message)
				return nil
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&disk.Pod, api.FlagStaticPodName, "", "the name of a revision's directory, without its number")
	flags.StringVar(&disk.ResourceDir, api.FlagResourceDir, "", "the directory of revisions")
	flags.StringVar(&disk.ManifestDir, api.FlagManifestDir, api.ManifestDir, "the kubelet's static pod directory")
	flags.StringVar(&disk.LockFile, api.FlagLockFile, "", "the node's lock (default: the operand's file in "+api.LockDir+")")
	flags.Int32Var(&maxEligible, api.FlagMaxEligibleRevision, 0, "the highest revision that may be removed")
	flags.Int32SliceVar(&protected, api.FlagProtectedRevisions, nil, "revisions to keep")
	for _, name := range []string{api.FlagStaticPodName, api.FlagResourceDir, api.FlagMaxEligibleRevision} {
		cobra.CheckErr(cmd.MarkFlagRequired(name))
	}
	return cmd
}
