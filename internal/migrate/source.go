package migrate

import (
	"bytes"
	"cmp"
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"slices"
	"strconv"
)

// A Problem is something that a person must change, because an import line cannot.
type Problem struct {
	File    string
	Line    int
	Message string
}

func (p Problem) String() string { return fmt.Sprintf("%s:%d: %s", p.File, p.Line, p.Message) }

// Source rewrites the import lines of one Go file, and returns what stands in
// the way of its compiling. It fails on a file that mentions library-go's
// operator packages and does not parse.
func Source(name string, source []byte) ([]byte, []Problem, error) {
	if !bytes.Contains(source, []byte(libraryGo)) {
		return source, nil, nil
	}
	f := goFile{set: token.NewFileSet()}
	var err error
	if f.syntax, err = parser.ParseFile(f.set, name, source, parser.SkipObjectResolution); err != nil {
		return nil, nil, err
	}
	rewritten := f.rewriteImports(source)
	f.checkIdentifiers()
	slices.SortStableFunc(f.problems, func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })

	// gofmt wants imports sorted. In a file that it had nothing to say about,
	// it can touch only the lines that were just changed.
	if formatted, err := format.Source(source); err != nil || !bytes.Equal(formatted, source) {
		return rewritten, f.problems, nil //nolint:nilerr // such a file keeps its own layout
	}
	rewritten, err = format.Source(rewritten)
	return rewritten, f.problems, err
}

type goFile struct {
	set      *token.FileSet
	syntax   *ast.File
	problems []Problem
}

// position ignores //line directives, which point into other files.
func (f *goFile) position(pos token.Pos) token.Position { return f.set.PositionFor(pos, false) }

func (f *goFile) report(pos token.Pos, message string) {
	at := f.position(pos)
	f.problems = append(f.problems, Problem{File: at.Filename, Line: at.Line, Message: message})
}

func (f *goFile) rewriteImports(source []byte) []byte {
	rewritten := slices.Clone(source)
	// Last first, so that the offsets of the others hold.
	for _, spec := range slices.Backward(f.syntax.Imports) {
		old, _ := strconv.Unquote(spec.Path.Value) // the parser accepted it
		target, ok := counterpartOf(old)
		if !ok {
			if Replaced(old) {
				f.report(spec.Pos(), fmt.Sprintf("Keelson has no counterpart of package %s", old))
			}
			continue
		}
		text := strconv.Quote(keelson + target.path)
		if spec.Name == nil && path.Base(old) != path.Base(target.path) {
			text = path.Base(old) + " " + text
			if start := f.position(spec.Pos()).Offset; bytes.HasSuffix(source[:start], []byte("import")) {
				text = " " + text
			}
		}
		rewritten = slices.Replace(rewritten, f.position(spec.Path.Pos()).Offset, f.position(spec.Path.End()).Offset, []byte(text)...)
	}
	return rewritten
}

// checkIdentifiers asks the type checker which names stand for packages, so
// that a variable called installer is not taken for one.
func (f *goFile) checkIdentifiers() {
	info := types.Info{Uses: map[*ast.Ident]types.Object{}}
	config := types.Config{Importer: emptyPackages{}, FakeImportC: true, Error: func(error) {}}
	_, _ = config.Check("", f.set, []*ast.File{f.syntax}, &info) // one file without its imports never checks

	for node := range ast.Preorder(f.syntax) {
		selector, ok := node.(*ast.SelectorExpr)
		if !ok {
			continue
		}
		qualifier, _ := selector.X.(*ast.Ident)
		imported, ok := info.Uses[qualifier].(*types.PkgName)
		if !ok {
			continue
		}
		if target, ok := counterpartOf(imported.Imported().Path()); ok && !slices.Contains(target.kept, selector.Sel.Name) {
			f.report(selector.Pos(), fmt.Sprintf("Keelson has no counterpart of %s.%s", imported.Imported().Name(), selector.Sel.Name))
		}
	}
}

type emptyPackages struct{}

func (emptyPackages) Import(importPath string) (*types.Package, error) {
	empty := types.NewPackage(importPath, path.Base(importPath))
	empty.MarkComplete()
	return empty, nil
}
