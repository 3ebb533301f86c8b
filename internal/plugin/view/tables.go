package view

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/terminal"
	"github.com/keelson-project/keelson/status/nodereport"
)

const blank = "-"

// List writes a line for each static pod.
func (s Style) List(rollouts []Rollout) string {
	var rows [][]cell
	for _, r := range rollouts {
		revision, ready, note := blank, blank, r.steering()
		if r.Latest != 0 {
			revision = api.FormatRevision(r.Latest)
		}
		if r.Ready != nil {
			ready = fmt.Sprintf("%d/%d", *r.Ready, r.Total)
		}
		if r.State == nodereport.Failed || r.Total == 0 {
			note = r.Message
		}
		for _, node := range r.Nodes {
			if note == "" && node.Problem != "" {
				note = node.Name + ": " + node.Problem
			}
		}
		rows = append(rows, []cell{
			{text: r.Namespace}, {text: r.Name}, {text: cmp.Or(r.Set, blank)}, {string(r.State), stateColors[r.State]},
			{text: revision}, {text: fmt.Sprintf("%d/%d", r.Updated, r.Total)}, {text: ready}, {text: brief(cmp.Or(r.Notice, note))},
		})
	}
	return s.table("NAMESPACE NAME SET STATUS REVISION UPDATED READY NOTE", rows)
}

func brief(text string) string {
	const most = 60
	runes := []rune(terminal.Line(text))
	if len(runes) > most {
		runes = append(runes[:most-1], '…')
	}
	return string(runes)
}

// History writes a line for each revision.
func (s Style) History(history []Revision) string {
	var rows [][]cell
	for _, r := range history {
		rows = append(rows, []cell{
			{text: api.FormatRevision(r.Number)}, {text: cmp.Or(s.age(r.Created), blank)},
			{cmp.Or(string(r.Outcome), blank), outcomeColors[r.Outcome]}, {text: cmp.Or(Few(r.Nodes), blank)}, {text: r.cause()},
		})
	}
	return s.table("REVISION AGE OUTCOME NODES REASON", rows)
}

func (s Style) table(columns string, rows [][]cell) string {
	var header []cell
	for name := range strings.FieldsSeq(columns) {
		header = append(header, cell{text: name})
	}
	return strings.Join(s.align(append([][]cell{header}, rows...)), "\n") + "\n"
}

// Diff colours a unified diff.
func (s Style) Diff(text string) string {
	colors := map[byte]color{'-': red, '+': green, '@': cyan, ' ': plain, '\\': faint, '\n': plain}
	var out strings.Builder
	for line := range strings.Lines(text) {
		c, inHunk := colors[line[0]]
		if !inHunk || strings.HasPrefix(line, "--- revision-") || strings.HasPrefix(line, "+++ revision-") {
			c = bold
		}
		out.WriteString(s.paint(c, strings.TrimSuffix(line, "\n")) + "\n")
	}
	return out.String()
}
