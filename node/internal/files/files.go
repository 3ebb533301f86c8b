// Package files writes directories on a node so that they survive a
// kill or a power cut whole, with modes that do not depend on the umask.
package files

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/keelson-project/keelson/internal/atomicfile"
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
	return errors.Join(os.Chmod(path, DirMode), atomicfile.SyncDir(path), atomicfile.SyncDir(parent))
}
