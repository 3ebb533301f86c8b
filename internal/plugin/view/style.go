package view

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/mitchellh/go-wordwrap"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/keelson-project/keelson/status/nodereport"
)

// A Style says how to write text. The zero value has no colour and wraps nothing.
type Style struct {
	Color bool
	// Width is the terminal's, in columns.
	Width int
	// Now is what ages count from.
	Now time.Time
}

// A color is a parameter of the terminal's "select graphic rendition".
type color string

const (
	plain  color = ""
	bold   color = "1"
	faint  color = "2"
	red    color = "31"
	green  color = "32"
	yellow color = "33"
	cyan   color = "36"
)

var (
	stateColors   = map[nodereport.State]color{nodereport.Complete: green, nodereport.Failed: red, nodereport.Paused: yellow, nodereport.Progressing: cyan}
	outcomeColors = map[Outcome]color{OutcomeGood: green, OutcomeFailed: red, OutcomeUnfinished: cyan}
)

func (s Style) paint(c color, text string) string {
	if !s.Color || c == plain || text == "" {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
}

func (s Style) age(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return duration.HumanDuration(max(s.Now.Sub(t), 0)) // the server's clock may be ahead
}

// paragraph writes text after first, and its further lines after rest, which is as wide.
func (s Style) paragraph(out *strings.Builder, first, rest string, c color, text string) {
	const narrowest = 30
	if s.Width > 0 {
		text = wordwrap.WrapString(text, uint(max(s.Width-utf8.RuneCountInString(rest), narrowest)))
	}
	for line := range strings.SplitSeq(strings.TrimRight(text, "\n"), "\n") {
		out.WriteString(first + s.paint(c, line) + "\n")
		first = rest
	}
}

type cell struct {
	text  string
	color color
}

// align returns a line for each row. A tabwriter would count the colours' bytes as columns.
func (s Style) align(rows [][]cell) []string {
	widths := map[int]int{}
	for _, row := range rows {
		for i, c := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(c.text))
		}
	}
	lines := make([]string, len(rows))
	for n, row := range rows {
		for i, c := range row {
			if widths[i] > 0 {
				lines[n] += s.paint(c.color, c.text) + strings.Repeat(" ", widths[i]-utf8.RuneCountInString(c.text)+3)
			}
		}
		lines[n] = strings.TrimRight(lines[n], " ")
	}
	return lines
}

// Few joins names, and only counts those beyond a line's worth.
func Few(names []string) string {
	const most = 8
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most-1], ", "), len(names)-most+1)
	}
	return strings.Join(names, ", ")
}
