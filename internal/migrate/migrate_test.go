package migrate_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/keelson-project/keelson/internal/migrate"
	"github.com/keelson-project/keelson/internal/must"
)

var expand = strings.NewReplacer(
	"OLD", "github.com/openshift/library-go/pkg/operator",
	"NEW", "github.com/keelson-project/keelson",
).Replace

func TestOnlyImportLinesChange(t *testing.T) {
	for name, c := range map[string]struct{ source, want string }{
		"same name":        {`package p;import "OLD/staticpod/prune"`, `package p;import "NEW/node/prune"`},
		"other name":       {`package p;import "OLD/staticpod/controller/common"`, `package p;import common "NEW/guard"`},
		"no space":         {`package p;import"OLD/revisioncontroller"`, `package p;import revisioncontroller "NEW/revision"`},
		"own alias":        {`package p;import c "OLD/staticpod/controller/common"`, `package p;import c "NEW/guard"`},
		"dot and blank":    {`package p;import(. "OLD/staticpod";_ "OLD/revisioncontroller")`, `package p;import(. "NEW/staticpod";_ "NEW/revision")`},
		"raw string":       {"package p;import `OLD/staticpod`", `package p;import "NEW/staticpod"`},
		"rest of library":  {`package p;import("OLD/events";"OLD/staticpodlike")`, `package p;import("OLD/events";"OLD/staticpodlike")`},
		"text and comment": {`package p;var  s = "OLD/staticpod" // OLD/staticpod`, `package p;var  s = "OLD/staticpod" // OLD/staticpod`},
		"BOM and CRLF": {
			"\ufeffpackage p\r\n\r\nimport (\r\n\t\"OLD/staticpod\" // why\r\n)\r\nvar  é=1",
			"\ufeffpackage p\r\n\r\nimport (\r\n\t\"NEW/staticpod\" // why\r\n)\r\nvar  é=1",
		},
		"a formatted file stays formatted": {
			"package p\n\nimport (\n\t\"OLD/events\"\n\t\"OLD/staticpod\"\n)\n",
			"package p\n\nimport (\n\t\"NEW/staticpod\"\n\t\"OLD/events\"\n)\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, problems, err := migrate.Source("p.go", []byte(expand(c.source)))
			if string(got) != expand(c.want) || problems != nil || err != nil {
				t.Errorf("got %q, %v, %v\nwant %q", got, problems, err, expand(c.want))
			}
		})
	}
}

func TestWhatKeelsonLacksIsNamedByFileAndLine(t *testing.T) {
	_, problems, err := migrate.Source("p.go", []byte(expand(`package p
import (
	"OLD/staticpod/controller/node"
	inst "OLD/staticpod/controller/installer"
)
var kept []inst.UnrevisionedResource
func f() { elsewhere(unknown{Field: inst.NewInstallerController(1)}) }
func g(inst thing) { inst.Method() }
`)))
	want := expand("[p.go:3: Keelson has no counterpart of package OLD/staticpod/controller/node " +
		"p.go:7: Keelson has no counterpart of installer.NewInstallerController]")
	if got := fmt.Sprint(problems); got != want || err != nil {
		t.Errorf("got %s, %v\nwant %s", got, err, want)
	}
}

const before, after = `package p;import "OLD/staticpod"`, `package p;import "NEW/staticpod"`

func tree(t *testing.T, names ...string) string {
	t.Helper()
	dir := t.TempDir()
	for _, name := range names {
		must.Succeed(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		must.Succeed(t, os.WriteFile(filepath.Join(dir, name), []byte(expand(before)), 0o600))
	}
	return dir
}

func holds(t *testing.T, want, dir string, names ...string) {
	t.Helper()
	for _, name := range names {
		if got, err := os.ReadFile(filepath.Join(dir, name)); string(got) != expand(want) {
			t.Errorf("%s holds %q, %v; want %q", name, got, err, expand(want))
		}
	}
}

func TestTreeKeepsVendorModesAndLinks(t *testing.T) {
	untouched := []string{"vendor/a/a.go", "sub/vendor/a.go", "testdata/a.go", ".git/a.go", "_old/a.go", "a.go.txt"}
	dir := tree(t, append([]string{"a.go", "sub/a_test.go"}, untouched...)...)
	must.Succeed(t, os.Chmod(filepath.Join(dir, "a.go"), 0o575))
	must.Succeed(t, os.Symlink("a.go", filepath.Join(dir, "link.go")))

	plan, err := migrate.Scan(dir)
	must.Succeed(t, err)
	must.Succeed(t, plan.Apply())

	holds(t, after, dir, "a.go", "link.go", "sub/a_test.go")
	holds(t, before, dir, untouched...)
	if info, _ := os.Stat(filepath.Join(dir, "a.go")); info.Mode() != 0o575 {
		t.Errorf("the mode became %v", info.Mode())
	}
	if _, err := os.Readlink(filepath.Join(dir, "link.go")); err != nil {
		t.Error(err)
	}
	if again, err := migrate.Scan(dir); len(again.Edits)+len(again.Problems) > 0 || err != nil {
		t.Errorf("a second run finds %v, %v", again, err)
	}
}

func TestLinkOutOfTheTreeIsNamedAndNotFollowed(t *testing.T) {
	dir, outside := tree(t), tree(t, "a.go")
	must.Succeed(t, os.Symlink(filepath.Join(outside, "a.go"), filepath.Join(dir, "link.go")))
	if plan, err := migrate.Scan(dir); len(plan.Edits) != 0 || len(plan.Problems) != 1 || err != nil {
		t.Errorf("got %v, %v; want one problem", plan, err)
	}
}

func TestFileThatDoesNotParseIsNamed(t *testing.T) {
	dir := tree(t)
	must.Succeed(t, os.WriteFile(filepath.Join(dir, "bad.go"), []byte(expand(before)+"\nfunc {"), 0o600))
	if _, err := migrate.Scan(dir); err == nil || !strings.Contains(err.Error(), "bad.go:2") {
		t.Errorf("got %v; want the file and line", err)
	}
}

func TestFailedWriteChangesNoFile(t *testing.T) {
	dir := tree(t, "a.go", "z/z.go")
	plan, err := migrate.Scan(dir)
	must.Succeed(t, err)
	must.Succeed(t, os.RemoveAll(filepath.Join(dir, "z")))
	if plan.Apply() == nil {
		t.Error("Apply wrote into a directory that has gone")
	}
	holds(t, before, dir, "a.go")
	if entries, _ := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("left behind: %v", entries)
	}
}
