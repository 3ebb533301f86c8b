package plugin

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/plugin/changes"
	"github.com/keelson-project/keelson/internal/plugin/view"
)

func (p *plugin) diff() *cobra.Command {
	var output format
	return output.addTo(&cobra.Command{
		Use: "diff NAME [A [B]]", Short: "Show how two revisions differ",
		Long: `Show how revision B differs from revision A. B defaults to the latest, and A to
the one before it. Of a Secret or binaryData, only the key is named.`,
		Args: takes(1, 3), ValidArgsFunction: p.complete(revisionNumbers, 3),
		RunE: func(cmd *cobra.Command, args []string) error {
			client, snapshot, err := p.load(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			numbers := [2]int32{snapshot.Previous(snapshot.Latest()), snapshot.Latest()}
			for i, arg := range args[1:] {
				if numbers[i], err = parseRevision(arg); err != nil {
					return err
				}
			}
			if numbers[0] == 0 {
				return fmt.Errorf("%s has fewer than two revisions, so there is nothing to compare", snapshot.Target.Name)
			}
			var sides [2]changes.Content
			for i, number := range numbers {
				revision, err := p.kept(snapshot, number)
				if err != nil {
					return err
				}
				if sides[i], err = client.Content(cmd.Context(), snapshot.Target, revision); err != nil {
					return err
				}
			}
			diff := changes.Between(sides[0], sides[1])
			if diff.SecretsHidden {
				p.remark("Secrets are left out: you may not read them in namespace " + snapshot.Target.Namespace + ".")
			} else if len(diff.Changes) == 0 && output == formatText {
				p.remark(fmt.Sprintf("Revisions %d and %d have the same content.", diff.From, diff.To))
			}
			return write(p.Out, output, diff, p.style().Diff(diff.String()))
		},
	})
}

func parseRevision(text string) (int32, error) {
	number, ok := api.ParseRevision(text)
	if !ok {
		return 0, fmt.Errorf("%q is no revision: want a number from 1 up", text)
	}
	return number, nil
}

func (p *plugin) kept(s view.Snapshot, number int32) (view.Stored, error) {
	revision, ok := s.Revision(number)
	if !ok {
		return revision, fmt.Errorf("%s has no revision %d; %s lists those that are kept", s.Target.Name, number, p.suggest("history", s.Target))
	}
	return revision, nil
}
