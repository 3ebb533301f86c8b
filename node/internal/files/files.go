// Package files writes files and directories on a node so that they survive a
// kill or a power cut whole, with modes that do not depend on the umask.
package files

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// The modes on a node.
const (
	// Private is the mode of every file but a script.
	Private fs.FileMode = 0o600
	// DirMode is the mode of every directory.
	DirMode fs.FileMode = 0o755
)

// A File is the whole state of a regular file.
type File struct {
	Data []byte      `json:"data"`
	Mode fs.FileMode `json:"mode"`
}

// Write replaces path in one rename. The temporary file's name starts with a
// dot, which the kubelet ignores, and is fixed, so that kills leave at most one
// behind. Writers of one path must therefore hold a lock.
func (f File) Write(path string) error {
	dir, name := filepath.Split(path)
	temporary := filepath.Join(dir, "."+name+".tmp")
	if err := os.RemoveAll(temporary); err != nil {
		return err
	}
	if err := f.create(temporary); err != nil {
		return errors.Join(err, os.RemoveAll(temporary))
	}
	if err := os.Rename(temporary, path); err != nil {
		return errors.Join(err, os.Remove(temporary))
	}
	return Sync(filepath.Dir(path))
}

func (f File) create(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, Private)
	if err != nil {
		return err
	}
	_, err = file.Write(f.Data)
	return errors.Join(err, file.Chmod(f.Mode), file.Sync(), file.Close())
}

// MkdirAll durably creates a directory and its missing parents. It leaves the
// mode of an existing one alone.
func MkdirAll(path string) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil
	}
	parent := filepath.Dir(path)
	if parent != path {
		if err := MkdirAll(parent); err != nil {
			return err
		}
	}
	// MkdirAll rather than Mkdir, as another process may have got there first.
	if err := os.MkdirAll(path, DirMode); err != nil {
		return err
	}
	return errors.Join(os.Chmod(path, DirMode), Sync(path), Sync(parent))
}

// Sync makes a directory's entries durable.
func Sync(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
