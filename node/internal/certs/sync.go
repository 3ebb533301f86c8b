package certs

import (
	"context"
	"io"

	"github.com/gofrs/flock"

	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/node/internal/files"
)

// Attend marks a directory as looked after by a syncer, until the result is
// closed or the process ends.
func Attend(ctx context.Context, dir string) (io.Closer, error) {
	return acquire(ctx, dir, syncerFile, (*flock.Flock).TryRLockContext)
}

func (d *Dir) attended() (bool, error) {
	probe := flock.New(d.state(syncerFile))
	free, err := probe.TryLock()
	if err != nil {
		return false, err
	}
	return !free, probe.Unlock()
}

// Holds reports whether the object is on disk as Sync would write it.
func (d *Dir) Holds(object content.Object) (bool, error) {
	changes, err := d.syncChanges(object)
	return err == nil && len(changes) == 0, err
}

// Has reports whether the object's directory exists, whatever it holds.
func (d *Dir) Has(kind content.Kind, name string) (bool, error) {
	changes, err := d.removal(kind, name)
	return len(changes) > 0, err
}

// Sync writes an object with the tokens of the last install, and reports whether that changed anything.
func (d *Dir) Sync(object content.Object) (changed bool, err error) {
	changes, err := d.syncChanges(object)
	if err != nil {
		return false, err
	}
	return d.sync(changes)
}

// Remove takes away an object's directory, and reports whether there was one.
func (d *Dir) Remove(kind content.Kind, name string) (changed bool, err error) {
	changes, err := d.removal(kind, name)
	if err != nil {
		return false, err
	}
	return d.sync(changes)
}

func (d *Dir) syncChanges(object content.Object) ([]change, error) {
	tokens, err := load[content.Tokens](d.state(tokensFile))
	if err != nil {
		return nil, err
	}
	return d.changes(tokens, object)
}

func (d *Dir) removal(kind content.Kind, name string) ([]change, error) {
	object := content.Object{Kind: kind, Name: name}
	// An empty name would stand for every object of the kind.
	if _, err := files.Render(object, content.Tokens{}); err != nil {
		return nil, err
	}
	have, err := d.read(object.String())
	if have == nil {
		return nil, err
	}
	return []change{{object: object.String(), have: have}}, nil
}

// sync first cancels the installer's undo, which would mix old files with these.
func (d *Dir) sync(changes []change) (changed bool, err error) {
	if len(changes) == 0 {
		return false, nil
	}
	back, err := load[undo](d.state(undoFile))
	if err != nil {
		return false, err
	}
	if back.Revision != 0 && !back.Synced {
		back.leaveToSyncer()
		if err := save(d.state(undoFile), back); err != nil {
			return false, err
		}
	}
	err = d.apply(changes)
	return err == nil, err
}
