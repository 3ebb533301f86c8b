package store

import (
	"errors"
	"math"
	"slices"

	"github.com/keelson-project/keelson/api"
)

// Remove takes a set's files off the node, but for kept originals, a manifest
// that is not the set's, and the revisions that a remaining manifest mentions.
// It touches nothing unless the operand is that set's. After an error or a kill it can run again.
func (l Locked) Remove(scope api.Scope) error {
	claim, err := l.claimOf(scope)
	if err != nil || claim.Scope != scope {
		return err
	}
	l.Claim = claim
	revisions, err := l.revisions()
	if err != nil {
		return err
	}
	// The monitor goes first, so that nothing is left to put a manifest back.
	manifests := slices.Concat([]string{l.monitorFile(), l.standInFile()}, l.leftOver(nil, revisions...))
	for _, file := range manifests {
		err = errors.Join(err, remove(l.inManifests(file)))
	}
	if err == nil && labelled(l.Manifest(), scope) {
		err = remove(l.ManifestPath())
	}
	if err != nil {
		return err
	}
	mentioned, err := l.mentioned()
	if err := errors.Join(err, remove(l.linkPath()), remove(l.recordPath())); err != nil {
		return err
	}
	if _, err := l.removeRevisions(math.MaxInt32, mentioned); err != nil {
		return err
	}
	return remove(l.markerPath())
}

// claimOf returns the Claim in force. Where the marker is lost it looks for the set's manifest, and marks that.
func (l Locked) claimOf(scope api.Scope) (Claim, error) {
	claim := l.claim()
	if claim.Scope != "" {
		return claim, nil
	}
	names, err := l.visible()
	for _, name := range names {
		if pod := readPod(l.inManifests(name)); labelled(pod, scope) && pod.Name == l.target() {
			claim = Claim{File: name, Scope: scope}
			return claim, writeJSON(l.markerPath(), claim)
		}
	}
	return claim, err
}
