package files

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/keelson-project/keelson/internal/atomicfile"
)

// Access is the type, mode and owner of a file or directory.
type Access struct {
	Mode fs.FileMode `json:"mode"`
	UID  int         `json:"uid"`
	GID  int         `json:"gid"`
}

// AccessOf follows no link.
func AccessOf(path string) (Access, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return Access{}, err
	}
	uid, gid := owner(info)
	return Access{Mode: info.Mode(), UID: uid, GID: gid}, nil
}

func (a Access) apply(file *os.File) error {
	return errors.Join(file.Chown(a.UID, a.GID), file.Chmod(a.Mode.Perm()), file.Sync(), file.Close())
}

// Copy writes a new file. The caller syncs its directory.
func Copy(source, destination string, access Access) error {
	from, err := os.Open(source)
	if err != nil {
		return err
	}
	defer func() { _ = from.Close() }()
	to, err := os.OpenFile(destination, os.O_WRONLY|os.O_CREATE|os.O_EXCL, Private)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, access.apply(to))
}

// Mkdir creates a directory, or gives this Access to the one that is there. The caller syncs its parent.
func Mkdir(path string, access Access) error {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return err
	}
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return access.apply(dir)
}

// Restore durably makes destination like source, which is a file or, without
// what it holds, a directory. A reader never sees half a file, and a directory
// that is mounted stays so. Scratch is a path of the caller's own, on the same mount.
func Restore(source, destination, scratch string) error {
	access, err := AccessOf(source)
	if err != nil {
		return err
	}
	parent := filepath.Dir(destination)
	if err := errors.Join(MkdirAll(parent), os.RemoveAll(scratch)); err != nil {
		return err
	}
	if found, err := AccessOf(destination); err == nil && found.Mode.IsDir() != access.Mode.IsDir() {
		if err := os.RemoveAll(destination); err != nil {
			return err
		}
	}
	if access.Mode.IsDir() {
		err = Mkdir(destination, access)
	} else if err = Copy(source, scratch, access); err == nil {
		err = os.Rename(scratch, destination)
	}
	return errors.Join(err, atomicfile.SyncDir(parent))
}
