package plugin

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"

	"github.com/spf13/cobra"

	"github.com/keelson-project/keelson/internal/plugin/view"
	"github.com/keelson-project/keelson/internal/version"
)

func (p *plugin) list() *cobra.Command {
	var output format
	var all bool
	cmd := &cobra.Command{
		Use: "list", Aliases: []string{"ls"}, SuggestFor: []string{"get"},
		Short: "List the static pods, in all namespaces unless -n is given",
		Args:  takes(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			client, err := p.connect()
			if err != nil {
				return err
			}
			client.Confined = client.Confined && !all
			directory, err := client.Directory(cmd.Context())
			if err != nil {
				return err
			}
			snapshots, err := client.LoadAll(cmd.Context(), directory.Targets)
			if err != nil {
				return err
			}
			sets, err := client.AllSets(cmd.Context())
			if err != nil {
				return err
			}
			rollouts := []view.Rollout{}
			for _, snapshot := range snapshots {
				rollout := snapshot.Rollout()
				rollout.Revisions = nil // they were not read
				rollouts = append(rollouts, rollout)
			}
			for i, set := range sets {
				reported := slices.ContainsFunc(directory.Targets, func(t view.Target) bool { return t.Set == set.Name })
				if rollout := view.Unreported(&sets[i]); !reported && directory.Covers(rollout.Namespace) {
					rollouts = append(rollouts, rollout)
				}
			}
			slices.SortStableFunc(rollouts, func(a, b view.Rollout) int {
				return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
			})
			if directory.Searched != nil && !client.Confined {
				p.remark("You may not list all namespaces. These are the static pods " + directory.Where() + "; -n names another.")
			}
			if len(rollouts) == 0 && output == formatText {
				p.remark("No static pod is managed by Keelson " + directory.Where() + ".")
				return nil
			}
			return write(p.Out, output, items[view.Rollout]{rollouts}, p.style().List(rollouts))
		},
	}
	cmd.Flags().BoolVarP(&all, "all-namespaces", "A", false, "List all namespaces even if -n is given")
	return output.addTo(cmd)
}

func (p *plugin) history() *cobra.Command {
	var output format
	return output.addTo(&cobra.Command{
		Use: "history NAME", Short: "List the revisions that are kept, and what became of each",
		Args: takes(1, 1), ValidArgsFunction: p.completeName(),
		RunE: func(cmd *cobra.Command, args []string) error {
			_, snapshot, err := p.load(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			history := snapshot.History()
			if len(history) == 0 && output == formatText {
				p.remark("There is no revision yet; " + p.suggest("status", snapshot.Target) + " says why.")
				return nil
			}
			return write(p.Out, output, items[view.Revision]{history}, p.style().History(history))
		},
	})
}

func (p *plugin) version() *cobra.Command {
	var output format
	return output.addTo(&cobra.Command{
		Use: "version", Short: "Print the plugin's version",
		Args: takes(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(*cobra.Command, []string) error {
			build := struct {
				Version  string `json:"version"`
				Platform string `json:"platform"`
			}{version.Version, runtime.GOOS + "/" + runtime.GOARCH}
			return write(p.Out, output, build, fmt.Sprintf("kubectl-staticpod %s %s\n", build.Version, build.Platform))
		},
	})
}
