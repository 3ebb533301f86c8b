// Package atomicfile replaces files so that a reader, and a machine that loses
// power, finds the old content or the new and nothing between.
package atomicfile

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// Write durably replaces path with a file of exactly the mode perm, whatever
// the umask. Its temporary file starts with a dot, so a kubelet ignores it.
func Write(path string, data []byte, perm os.FileMode) error {
	return WriteIf(path, data, perm, func() error { return nil })
}

// WriteIf is Write with a last word: allowed runs when only the rename is
// left, and an error from it leaves path as it was.
func WriteIf(path string, data []byte, perm os.FileMode, allowed func() error) error {
	dir := filepath.Dir(path)
	pending, err := renameio.NewPendingFile(path, renameio.WithTempDir(dir), renameio.WithStaticPermissions(perm))
	if err != nil {
		return err
	}
	defer func() { _ = pending.Cleanup() }()
	if _, err := pending.Write(data); err != nil {
		return err
	}
	// A slow disk must spend its time before the last word, not after it.
	if err := pending.Sync(); err != nil {
		return err
	}
	if err := allowed(); err != nil {
		return err
	}
	if err := pending.CloseAtomicallyReplace(); err != nil {
		return err
	}
	return SyncDir(dir)
}

// SyncDir makes the entries of a directory survive a power cut.
func SyncDir(dir string) error {
	file, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
