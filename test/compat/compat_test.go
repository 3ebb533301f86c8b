package compat

import (
	"encoding/json"
	"flag"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/keelson-project/keelson/internal/migrate"
	"github.com/keelson-project/keelson/internal/must"
)

var libraryGo = flag.String("library-go", "", "version of library-go to compile with, in place of the module's own")

const operator = "./testdata/operator"

func TestOperatorMovesOverByItsImportLines(t *testing.T) {
	flags := moduleFlags(t)
	if len(replacedDependencies(t, flags...)) == 0 {
		t.Fatal("the operator does not use library-go's static pod packages to begin with")
	}

	migrated := t.TempDir()
	must.Succeed(t, os.CopyFS(migrated, os.DirFS(operator)))
	goCommand(t, "run", "../../cmd/migrate", migrated)

	// An overlay compiles the copy as a part of this module, with its build cache.
	overlay := struct{ Replace map[string]string }{map[string]string{}}
	originals, err := filepath.Glob(operator + "/*.go")
	must.Succeed(t, err)
	for _, original := range originals {
		after := filepath.Join(migrated, filepath.Base(original))
		if !slices.Equal(outsideImports(t, original), outsideImports(t, after)) {
			t.Errorf("%s changed outside its import lines", original)
		}
		overlay.Replace[original] = after
	}
	encoded, err := json.Marshal(overlay)
	must.Succeed(t, err)
	overlayFile := filepath.Join(t.TempDir(), "overlay.json")
	must.Succeed(t, os.WriteFile(overlayFile, encoded, 0o600))

	if left := replacedDependencies(t, append(flags, "-overlay="+overlayFile)...); len(left) > 0 {
		t.Errorf("the migrated operator still links %v", left)
	}
}

// replacedDependencies compiles the operator, and returns the packages in it that Keelson replaces.
func replacedDependencies(t *testing.T, flags ...string) []string {
	t.Helper()
	packages := goCommand(t, slices.Concat([]string{"list", "-deps", "-export"}, flags, []string{operator})...)
	return slices.DeleteFunc(strings.Fields(packages), func(path string) bool { return !migrate.Replaced(path) })
}

// moduleFlags selects the library-go under test, in a copy of go.mod.
func moduleFlags(t *testing.T) []string {
	if *libraryGo == "" {
		return nil
	}
	dir := t.TempDir()
	for _, name := range []string{"go.mod", "go.sum"} {
		data, err := os.ReadFile(filepath.Join("../..", name))
		must.Succeed(t, err)
		must.Succeed(t, os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
	modfile := "-modfile=" + filepath.Join(dir, "go.mod")
	goCommand(t, "get", modfile, "github.com/openshift/library-go@"+*libraryGo)
	t.Log(goCommand(t, "list", modfile, "-m", "github.com/openshift/library-go", "github.com/openshift/api", "k8s.io/client-go"))
	return []string{modfile, "-mod=mod"}
}

func outsideImports(t *testing.T, file string) []string {
	t.Helper()
	source, err := os.ReadFile(file)
	must.Succeed(t, err)
	set := token.NewFileSet()
	syntax, err := parser.ParseFile(set, file, source, parser.ImportsOnly)
	must.Succeed(t, err)
	lines := strings.SplitAfter(string(source), "\n")
	for _, spec := range syntax.Imports {
		lines[set.Position(spec.Pos()).Line-1] = ""
	}
	return lines
}

func goCommand(t *testing.T, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	command := exec.CommandContext(t.Context(), "go", args...)
	command.Stderr = &stderr
	out, err := command.Output()
	if err != nil {
		t.Fatalf("go %s: %v\n%s", strings.Join(args, " "), err, &stderr)
	}
	return string(out)
}
