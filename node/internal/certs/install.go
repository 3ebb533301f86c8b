package certs

import (
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/keelson-project/keelson/internal/atomicfile"
	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/node/internal/files"
)

// undo is the way back from the install of one revision. It is durable before
// the first write that it covers.
type undo struct {
	Revision int32          `json:"revision"`
	Tokens   content.Tokens `json:"tokens"`
	// Synced says that a syncer looks after the files, so only Tokens go back.
	Synced bool `json:"synced,omitempty"`
	// History holds each changed object's states: first the one to go back to,
	// then each that an attempt at this revision may have left.
	History map[string][]files.Dir `json:"history,omitempty"`
}

// Install writes the objects for the revision in tokens, and records the tokens
// for the syncer. After an error some objects may be new, each of them whole:
// call Install again, or Undo.
func (d *Dir) Install(objects []content.Object, tokens content.Tokens) error {
	changes, err := d.changes(tokens, objects...)
	if err != nil {
		return err
	}
	recorded, err := load[content.Tokens](d.state(tokensFile))
	if err != nil || len(changes) == 0 && recorded == tokens {
		return err
	}
	back, err := load[undo](d.state(undoFile))
	if err != nil {
		return err
	}
	if back.Revision != tokens.Revision {
		back = undo{Revision: tokens.Revision, Tokens: recorded}
	}
	attended, err := d.attended()
	if err != nil {
		return err
	}
	back.remember(changes)
	if back.Synced || attended {
		back.leaveToSyncer()
	}
	if err := save(d.state(undoFile), back); err != nil {
		return err
	}
	if err := save(d.state(tokensFile), tokens); err != nil {
		return err
	}
	return d.apply(changes)
}

func (u *undo) remember(changes []change) {
	if u.History == nil {
		u.History = map[string][]files.Dir{}
	}
	for _, c := range changes {
		if len(u.History[c.object]) == 0 {
			u.History[c.object] = []files.Dir{c.have}
		}
		if !slices.ContainsFunc(u.History[c.object], c.want.Equal) {
			u.History[c.object] = append(u.History[c.object], c.want)
		}
	}
}

func (u *undo) leaveToSyncer() { u.Synced, u.History = true, nil }

// Undo puts back what Install found, if the last install was of this revision.
// It changes no certificate where a syncer runs or ran at the install, nor if
// anyone has written since: those files are newer than either revision. It needs
// no API, and may be called again after a kill.
func (d *Dir) Undo(revision int32) error {
	back, err := load[undo](d.state(undoFile))
	if err != nil || back.Revision != revision {
		return err
	}
	changes, err := d.wayBack(back)
	if err != nil {
		return err
	}
	if err := d.apply(changes); err != nil {
		return err
	}
	if err := save(d.state(tokensFile), back.Tokens); err != nil {
		return err
	}
	return d.Confirm()
}

func (d *Dir) wayBack(back undo) ([]change, error) {
	if attended, err := d.attended(); attended || err != nil {
		return nil, err
	}
	var changes []change
	for object, history := range back.History {
		have, err := d.read(object)
		if err != nil {
			return nil, err
		}
		// library-go's syncer and administrators leave no trace but the files.
		if !slices.ContainsFunc(history, have.Equal) {
			return nil, nil
		}
		if !have.Equal(history[0]) {
			changes = append(changes, change{object: object, have: have, want: history[0]})
		}
	}
	return changes, nil
}

// Confirm gives up the way back, and with it the old keys. Call it once the
// installed revision is known to be good.
func (d *Dir) Confirm() error {
	if err := os.Remove(d.state(undoFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return atomicfile.SyncDir(d.state(""))
}
