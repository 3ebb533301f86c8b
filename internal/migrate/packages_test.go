package migrate

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// exported returns a package's name and its exported identifiers, sorted.
func exported(t *testing.T, importPath string) (name string, identifiers []string) {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "go", "list", "-find", "-f", `{{.Dir}}{{range .GoFiles}}|{{.}}{{end}}`, importPath).Output()
	if err != nil {
		t.Fatalf("listing %s: %v", importPath, err)
	}
	fields := strings.Split(strings.TrimSpace(string(out)), "|")
	for _, file := range fields[1:] {
		syntax, err := parser.ParseFile(token.NewFileSet(), filepath.Join(fields[0], file), nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		name = syntax.Name.Name
		for identifier := range syntax.Scope.Objects {
			if ast.IsExported(identifier) {
				identifiers = append(identifiers, identifier)
			}
		}
	}
	slices.Sort(identifiers)
	return name, identifiers
}

func TestTableListsWhatBothPackagesExport(t *testing.T) {
	for old, target := range counterparts {
		oldName, theirs := exported(t, libraryGo+old)
		newName, ours := exported(t, keelson+target.path)
		if oldName != path.Base(old) || newName != path.Base(target.path) {
			t.Errorf("%s and %s are named %s and %s", old, target.path, oldName, newName)
		}
		both := slices.DeleteFunc(theirs, func(identifier string) bool { return !slices.Contains(ours, identifier) })
		if !slices.Equal(both, target.kept) {
			t.Errorf("%s: both export %v; the table says %v", old, both, target.kept)
		}
	}
}
