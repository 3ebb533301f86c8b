// Migrate moves an operator from library-go's static pod packages to Keelson's
// by rewriting its import lines.
//
//	migrate [--dry-run] [--force] DIR
package main

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/keelson-project/keelson/internal/migrate"
)

func main() {
	if newCommand().Execute() != nil {
		os.Exit(1)
	}
}

type options struct{ dryRun, force bool }

func newCommand() *cobra.Command {
	var o options
	command := &cobra.Command{
		Use:   "migrate DIR",
		Short: "Rewrite an operator's imports from library-go's static pod packages to Keelson's",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			command.SilenceUsage = true
			return o.run(args[0], command.OutOrStdout())
		},
	}
	command.Flags().BoolVar(&o.dryRun, "dry-run", false, "list the files that would change, and change none")
	command.Flags().BoolVar(&o.force, "force", false, "rewrite what has a counterpart even if something else has none")
	return command
}

func (o options) run(dir string, out io.Writer) error {
	plan, err := migrate.Scan(dir)
	if err != nil {
		return err
	}
	if len(plan.Problems) > 0 && !o.force {
		return problems("no file was changed; deal with these first, or pass --force", plan)
	}
	verb, next := "would rewrite", ""
	if !o.dryRun {
		if err := plan.Apply(); err != nil {
			return err
		}
		verb, next = "rewrote", "Next: go get github.com/keelson-project/keelson && go mod tidy (and go mod vendor, if you vendor)\n"
	}
	var report strings.Builder
	for _, edit := range plan.Edits {
		fmt.Fprintln(&report, verb, edit.File)
	}
	if len(plan.Edits) == 0 {
		next = "No import to rewrite in " + dir + "\n"
	}
	if _, err := io.WriteString(out, report.String()+next); err != nil || len(plan.Problems) == 0 {
		return err
	}
	return problems("these are left for you", plan)
}

func problems(summary string, plan migrate.Plan) error {
	var list strings.Builder
	for _, problem := range plan.Problems {
		fmt.Fprint(&list, "\n", problem)
	}
	return fmt.Errorf("%s:%s", summary, &list)
}
