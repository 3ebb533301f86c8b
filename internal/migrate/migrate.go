// Package migrate moves an operator's source from library-go's static pod
// packages to Keelson's, by changing import lines and nothing else.
package migrate

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
)

// An Edit is the new content of a file.
type Edit struct {
	File   string
	Source []byte
}

// A Plan is what a tree needs. Making one changes nothing.
type Plan struct {
	Edits    []Edit
	Problems []Problem
}

// Scan plans the Go files below dir. Like the go command it leaves out vendor,
// testdata, and names that start with a dot or an underscore.
func Scan(dir string) (Plan, error) {
	var plan Plan
	if info, err := os.Stat(dir); err != nil {
		return plan, err
	} else if !info.IsDir() {
		return plan, fmt.Errorf("%s is not a directory", dir)
	}
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || path == ".":
			return err
		case entry.IsDir() && ignored(entry.Name()):
			return fs.SkipDir
		case entry.IsDir() || ignored(entry.Name()) || filepath.Ext(path) != ".go":
			return nil
		}
		return plan.add(dir, filepath.Join(dir, path), entry.Type())
	})
	return plan, err
}

func ignored(name string) bool {
	return name == "vendor" || name == "testdata" || strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_")
}

func (p *Plan) add(dir, file string, kind fs.FileMode) error {
	link := kind&fs.ModeSymlink != 0
	if link && within(dir, file) {
		return nil // its target is planned under its own name
	}
	source, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	rewritten, problems, err := Source(file, source)
	p.Problems = append(p.Problems, problems...)
	switch {
	case err != nil || bytes.Equal(rewritten, source):
	case link:
		p.Problems = append(p.Problems, Problem{File: file, Line: 1, Message: "links to a file outside " + dir + ": migrate that one first"})
	default:
		p.Edits = append(p.Edits, Edit{File: file, Source: rewritten})
	}
	return err
}

func within(dir, link string) bool {
	relative, err := filepath.Rel(resolve(dir), resolve(link))
	return err == nil && filepath.IsLocal(relative)
}

// resolve returns "" for a path that leads nowhere.
func resolve(path string) string {
	absolute, _ := filepath.Abs(path)
	resolved, _ := filepath.EvalSymlinks(absolute)
	return resolved
}

// Apply writes the edits and keeps each file's mode. It replaces no file until
// all are written, so a full disk or a read-only directory changes none.
func (p Plan) Apply() error {
	var pending []*renameio.PendingFile
	defer func() {
		for _, file := range pending {
			_ = file.Cleanup()
		}
	}()
	for _, edit := range p.Edits {
		file, err := renameio.NewPendingFile(edit.File, renameio.WithTempDir(filepath.Dir(edit.File)), renameio.WithExistingPermissions())
		if err != nil {
			return err
		}
		pending = append(pending, file)
		if _, err := file.Write(edit.Source); err != nil {
			return err
		}
	}
	for _, file := range pending {
		if err := file.CloseAtomicallyReplace(); err != nil {
			return err
		}
	}
	return nil
}
