package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestCommandWritesAllOrNothingUnlessForced(t *testing.T) {
	const staticpod = "github.com/openshift/library-go/pkg/operator/staticpod"
	for name, c := range map[string]struct {
		flags           []string
		other, says     string
		rewrites, fails bool
	}{
		"clean":    {other: "fmt", says: "rewrote", rewrites: true},
		"dry run":  {flags: []string{"--dry-run"}, other: "fmt", says: "would rewrite"},
		"unmapped": {other: staticpod + "/controller/node", says: "b.go:2: ", fails: true},
		"forced":   {flags: []string{"--force"}, other: staticpod + "/controller/node", says: "b.go:2: ", rewrites: true, fails: true},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			for file, imported := range map[string]string{"a.go": staticpod, "b.go": c.other} {
				if err := os.WriteFile(filepath.Join(dir, file), []byte("package p\nimport \""+imported+"\"\n"), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			var out strings.Builder
			command := newCommand()
			command.SetOut(&out)
			command.SetErr(&out)
			command.SetArgs(append(c.flags, dir))
			err := command.Execute()

			source, _ := os.ReadFile(filepath.Join(dir, "a.go"))
			if (err != nil) != c.fails || strings.Contains(string(source), "keelson") != c.rewrites || !strings.Contains(out.String(), c.says) {
				t.Errorf("error %v, output %q, a.go %q", err, &out, source)
			}
		})
	}
}
