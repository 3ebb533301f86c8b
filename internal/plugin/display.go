package plugin

import (
	"fmt"
	"io"
	"os"
	"reflect"
	"runtime"
	"slices"
	"strings"

	"github.com/keelson-project/keelson/internal/plugin/view"
)

// A display shows each look at a rollout. Last says that no other follows.
type display func(rollout view.Rollout, last bool) error

func (p *plugin) display(output format) display {
	if output == formatText && redraws(p.Out) {
		screen := &screen{out: p.Out}
		return func(rollout view.Rollout, last bool) error {
			_, height := size(p.Out)
			return screen.draw(p.style().Status(rollout), height, last)
		}
	}
	var before view.Rollout
	return func(rollout view.Rollout, _ bool) error {
		if reflect.DeepEqual(before, rollout) {
			return nil
		}
		text := view.Changes(before, rollout)
		before = rollout
		if output == formatYAML {
			p.say("---")
		}
		return write(p.Out, output, rollout, text)
	}
}

func redraws(out io.Writer) bool {
	_, height := size(out)
	oldConsole := runtime.GOOS == "windows" && os.Getenv("WT_SESSION") == ""
	return height > 0 && os.Getenv("TERM") != "dumb" && !oldConsole
}

// A screen draws each frame over the one before, and leaves the scrollback alone.
type screen struct {
	out  io.Writer
	rows int
}

const (
	cursorUp = "\x1b[%dA"
	// eraseBelow takes two steps, since tmux saves the screen to its scrollback if one erases all of it.
	eraseBelow = "\r\x1b[K\n\x1b[J\x1b[A"
	wrapOff    = "\x1b[?7l"
	wrapOn     = "\x1b[?7h"
)

// draw clips all but the last frame to the terminal, since the cursor cannot return to what has scrolled away.
func (s *screen) draw(frame string, height int, last bool) error {
	erase := ""
	if s.rows > 0 {
		erase = fmt.Sprintf(cursorUp, s.rows) + eraseBelow
	}
	if !last {
		lines := slices.Collect(strings.Lines(frame))
		if room := max(height-2, 1); len(lines) > room+1 {
			lines = append(lines[:room], fmt.Sprintf("… and %d more lines\n", len(lines)-room))
		}
		s.rows, frame = len(lines), wrapOff+strings.Join(lines, "")+wrapOn
	}
	_, err := io.WriteString(s.out, erase+frame)
	return err
}
