package offline_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/keelson-project/keelson/internal/must"
)

type result struct {
	out, notes string
	err        error
}

// run gives a command text as its standard input.
func run(newCommand func(genericiooptions.IOStreams) *cobra.Command, text string, flags ...string) result {
	streams, in, out, notes := genericiooptions.NewTestIOStreams()
	in.WriteString(text)
	command := newCommand(streams)
	command.SilenceErrors, command.SilenceUsage = true, true
	command.SetArgs(append(flags, "-"))
	err := command.Execute()
	return result{out.String(), notes.String(), err}
}

func sample(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name))
	must.Succeed(t, err)
	return string(text)
}

func edit(t *testing.T, text, from, to string) string {
	t.Helper()
	if !strings.Contains(text, from) {
		t.Fatalf("there is no %q to replace", from)
	}
	return strings.Replace(text, from, to, 1)
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}

func wantRefusal(t *testing.T, got result, cause string) {
	t.Helper()
	if got.err == nil || !strings.Contains(got.err.Error(), cause) {
		t.Errorf("want an error with %s, got %v", cause, got.err)
	}
}
