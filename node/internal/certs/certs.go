// Package certs is the one writer of a node's unrevisioned certificates.
//
// The installer and the syncer both Lock the directory, Fetch from the live API
// and only then write. Whoever writes later has therefore read later, and an
// old certificate never replaces a new one.
//
// Running pods bind-mount the directory, so it is never replaced itself: each
// object's directory inside it is.
package certs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/keelson-project/keelson/internal/atomicfile"
	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/node/internal/files"
)

// Our own state is inside the certificate directory, as a syncer mounts nothing else.
const (
	stateDir    = "staging/keelson"
	lockFile    = "lock"
	syncerFile  = "syncer"
	tokensFile  = "tokens.json"
	undoFile    = "undo.json"
	scratchName = ".scratch"
)

const lockRetry = 10 * time.Millisecond

// A Dir is a certificate directory whose lock is held.
type Dir struct {
	root string
	lock *flock.Flock
}

// Lock waits for a certificate directory's lock, and creates the directory if need be.
func Lock(ctx context.Context, dir string) (*Dir, error) {
	lock, err := acquire(ctx, dir, lockFile, (*flock.Flock).TryLockContext)
	if err != nil {
		return nil, err
	}
	d := &Dir{root: dir, lock: lock}
	if err := d.sweep(); err != nil {
		return nil, errors.Join(err, d.Unlock())
	}
	return d, nil
}

// sweep removes what a killed writer left, which may hold keys.
func (d *Dir) sweep() error {
	entries, err := os.ReadDir(d.state(""))
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			err = errors.Join(err, os.RemoveAll(d.state(entry.Name())))
		}
	}
	return err
}

// Unlock ends the use of d.
func (d *Dir) Unlock() error { return d.lock.Unlock() }

type lockFunc func(*flock.Flock, context.Context, time.Duration) (bool, error)

func acquire(ctx context.Context, dir, name string, try lockFunc) (*flock.Flock, error) {
	if dir == "" {
		return nil, errors.New("no certificate directory is named")
	}
	if err := files.MkdirAll(filepath.Join(dir, stateDir)); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, stateDir, name))
	if _, err := try(lock, ctx, lockRetry); err != nil {
		return nil, fmt.Errorf("locking %s: %w", lock.Path(), err)
	}
	return lock, nil
}

// A change takes one object's directory from what is on disk to what is wanted.
type change struct {
	// object is the directory's path below the root.
	object     string
	have, want files.Dir
}

// changes leaves out the objects that are on disk already.
func (d *Dir) changes(tokens content.Tokens, objects ...content.Object) ([]change, error) {
	var changes []change
	for _, object := range objects {
		want, err := files.Render(object, tokens)
		if err != nil {
			return nil, err
		}
		have, err := d.read(object.String())
		if err != nil {
			return nil, err
		}
		if !have.Equal(want) {
			changes = append(changes, change{object: object.String(), have: have, want: want})
		}
	}
	return changes, nil
}

func (d *Dir) read(object string) (files.Dir, error) {
	return files.Read(filepath.Join(d.root, object))
}

func (d *Dir) apply(changes []change) error {
	for _, c := range changes {
		if err := c.want.Replace(filepath.Join(d.root, c.object), d.state(scratchName)); err != nil {
			return fmt.Errorf("writing %s: %w", c.object, err)
		}
	}
	return nil
}

func (d *Dir) state(name string) string { return filepath.Join(d.root, stateDir, name) }

type record interface{ content.Tokens | undo }

// load returns the zero record for a file that is absent or damaged: neither
// record is worth keeping a renewed certificate from the disk.
func load[T record](path string) (T, error) {
	var value, none T
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return none, err
	}
	if json.Unmarshal(data, &value) == nil {
		return value, nil
	}
	return none, nil
}

func save[T record](path string, value T) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, data, files.Private)
}
