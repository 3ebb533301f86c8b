package plan_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite the transcripts' output, for review as a diff")

// A transcript is comments, commands that start with "> ", and what the planner
// does about each command. See scene.run for the commands.
func TestTranscripts(t *testing.T) {
	files, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(files) == 0 {
		t.Fatal("no transcripts", err)
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txt"), func(t *testing.T) {
			want, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			s := newScene(t)
			for line := range strings.Lines(string(want)) {
				if !strings.HasPrefix(line, "  ") {
					s.output.WriteString(line)
				}
				if commands, ok := strings.CutPrefix(line, "> "); ok {
					for command := range strings.SplitSeq(commands, ";") {
						s.run(strings.Fields(command))
					}
					s.settle()
				}
			}
			if *update {
				err = os.WriteFile(file, []byte(s.output.String()), 0o600)
			} else if diff := cmp.Diff(string(want), s.output.String()); diff != "" {
				t.Errorf("(-want +got)\n%s", diff)
			}
			if err != nil {
				t.Fatal(err)
			}
		})
	}
}
