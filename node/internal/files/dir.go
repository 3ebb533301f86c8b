package files

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/keelson-project/keelson/internal/atomicfile"
	"github.com/keelson-project/keelson/internal/content"
)

// A Dir is a flat directory, by file name.
type Dir map[string]File

// Render returns an object's directory as it stands on a node. Every writer
// goes through it, so a file has one content and one mode.
func Render(object content.Object, tokens content.Tokens) (Dir, error) {
	data, err := object.Files(tokens)
	if err != nil {
		return nil, err
	}
	dir := make(Dir, len(data))
	for key, value := range data {
		dir[key] = File{Data: value, Mode: mode(object.Kind, key)}
	}
	return dir, nil
}

func mode(kind content.Kind, key string) fs.FileMode {
	switch {
	case !strings.HasSuffix(key, ".sh"):
		return Private
	case kind == content.Secrets:
		return 0o700
	default:
		return 0o755
	}
}

// Read returns the regular files in a directory, or nil if there is no directory.
func Read(path string) (Dir, error) {
	entries, err := os.ReadDir(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	dir := make(Dir, len(entries))
	for _, entry := range entries {
		if !entry.Type().IsRegular() {
			continue
		}
		info, err := entry.Info()
		if err != nil {
			return nil, err
		}
		data, err := os.ReadFile(filepath.Join(path, entry.Name()))
		if err != nil {
			return nil, err
		}
		dir[entry.Name()] = File{Data: data, Mode: info.Mode().Perm()}
	}
	return dir, nil
}

// Equal compares names, bytes and modes. An empty Dir differs from a nil one.
func (d Dir) Equal(other Dir) bool {
	return (d == nil) == (other == nil) && maps.EqualFunc(d, other, func(a, b File) bool {
		return a.Mode == b.Mode && bytes.Equal(a.Data, b.Data)
	})
}

// Create durably writes the directory at a path that holds none of its files.
// It is not atomic: use it out of readers' sight, then Move.
func (d Dir) Create(path string) error {
	if err := MkdirAll(path); err != nil {
		return err
	}
	for name, file := range d {
		if err := file.create(filepath.Join(path, name)); err != nil {
			return err
		}
	}
	return atomicfile.SyncDir(path)
}

// Replace makes path hold exactly this directory, in one step; a nil Dir
// removes it. Scratch is a path of the caller's own, on the same mount.
func (d Dir) Replace(path, scratch string) (err error) {
	if err := os.RemoveAll(scratch); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	if d == nil {
		return Move(path, scratch)
	}
	if err := d.Create(scratch); err != nil {
		return err
	}
	return Move(scratch, path)
}

// Move durably renames a directory. If one is at the destination already the
// two trade places in one step, and the caller removes the old one from source.
func Move(source, destination string) error {
	if err := MkdirAll(filepath.Dir(destination)); err != nil {
		return err
	}
	move := exchange
	if _, err := os.Lstat(destination); errors.Is(err, fs.ErrNotExist) {
		move = os.Rename
	}
	if err := move(source, destination); err != nil {
		return err
	}
	return errors.Join(atomicfile.SyncDir(filepath.Dir(destination)), atomicfile.SyncDir(filepath.Dir(source)))
}
