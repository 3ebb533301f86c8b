package nodecmd

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/keelson-project/keelson/internal/terminal"
	"github.com/keelson-project/keelson/node/internal/store"
)

type operandStatus struct {
	store.Survey
	condition
}

func newStatus(h *host) *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use:   "status [NAME]",
		Short: "Show what is installed on this node, and whether it serves",
		Args:  cobra.MaximumNArgs(1),
		RunE: h.run(func(cmd *cobra.Command, args []string) error {
			if output != "" && output != "json" {
				return fmt.Errorf("--output is %q: want json", output)
			}
			operands, err := h.selected(args)
			if err != nil {
				return err
			}
			statuses := []operandStatus{}
			for _, operand := range operands {
				survey, err := operand.Survey()
				if err != nil {
					return err
				}
				statuses = append(statuses, operandStatus{survey, h.examine(cmd.Context(), survey.Pod, nil)})
			}
			if output == "json" {
				return printJSON(cmd.OutOrStdout(), statuses)
			}
			return printText(cmd.OutOrStdout(), statuses)
		}),
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "json, for scripts")
	return cmd
}

func (h *host) selected(args []string) ([]store.Store, error) {
	if len(args) == 0 {
		return h.disk.Operands()
	}
	operand, err := h.find(args[0])
	return []store.Store{operand}, err
}

// printJSON also escapes the controls that JSON lets through.
func printJSON(w io.Writer, statuses []operandStatus) error {
	data, err := json.MarshalIndent(statuses, "", "  ")
	var out strings.Builder
	for _, r := range string(data) {
		if terminal.Clean(string(r)) == string(r) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, `\u%04x`, r)
		}
	}
	_, written := fmt.Fprintln(w, out.String())
	return errors.Join(err, written)
}

func printText(w io.Writer, statuses []operandStatus) error {
	if len(statuses) == 0 {
		_, err := fmt.Fprintln(w, "No static pod has revisions on this node.")
		return err
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for i, status := range statuses {
		if i > 0 {
			_, _ = fmt.Fprintln(table) // Flush reports the error
		}
		_, _ = fmt.Fprintln(table, terminal.Line(status.Name))
		for _, row := range status.rows() {
			if row.text != "" {
				_, _ = fmt.Fprintf(table, "  %s:\t%s\n", row.label, terminal.Line(row.text))
			}
		}
	}
	return table.Flush()
}

type row struct{ label, text string }

func (s operandStatus) rows() []row {
	installed := describe(s.Installed)
	if s.Foreign {
		installed = "someone else's manifest"
	}
	return []row{
		{"Set", string(s.Set)},
		{"Manifest", s.Manifest},
		{"Installed", installed},
		{"Health", s.String()},
		{"Last known good", describe(s.LastGood)},
		{"Trial", verdict("revision %d", s.Trial)},
		{"Fallback", verdict("for revision %d", s.Fallback)},
		{"Drift", s.Drift},
		{"Held by", s.Hold},
		{"Revisions", strings.Trim(fmt.Sprint(s.Revisions), "[]")},
		{"Originals", strings.Join(s.Originals, ", ")},
	}
}

func describe(v store.Version) string {
	if v == (store.Version{}) {
		return "none"
	}
	return v.String()
}

func verdict(format string, v *store.Verdict) string {
	switch {
	case v == nil:
		return ""
	case v.Problem == nil:
		return fmt.Sprintf(format+" awaits its verdict", v.Revision)
	}
	return fmt.Sprintf(format+": %s: %s", v.Revision, v.Reason, v.Message)
}
