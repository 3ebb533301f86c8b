package store

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/keelson-project/keelson/api"
)

// A Claim says which file in the kubelet's directory is the operand's, and on what terms.
type Claim struct {
	File string `json:"file"`
	// Scope, unless empty, makes a manifest without its label foreign.
	Scope api.Scope `json:"scope,omitempty"`
	// Adopt lets a revision take the place of a foreign manifest that equals it.
	Adopt bool `json:"-"`
}

const markerSuffix = ".claim.json"

// markerPath is where a swap leaves its Claim for the commands that are given none.
func (s Store) markerPath() string { return s.inResources("." + s.Pod + markerSuffix) }

// plainClaim is library-go's, and needs no marker.
func (s Store) plainClaim() Claim { return Claim{File: s.podFile()} }

func (s Store) claim() Claim {
	if s.Claim.File != "" {
		return s.Claim
	}
	marked := s.marked()
	if marked != s.plainClaim() && s.superseded(marked) {
		return s.plainClaim()
	}
	return marked
}

// marked reads a damaged marker as none.
func (s Store) marked() Claim {
	var claim Claim
	data, err := read(s.markerPath())
	if err != nil || json.Unmarshal(data, &claim) != nil || s.validateFile(claim.File) != nil {
		return s.plainClaim()
	}
	return claim
}

// superseded reports whether an installer that knows no markers has taken the operand over.
func (s Store) superseded(marked Claim) bool {
	plain := readPod(s.inManifests(s.podFile()))
	return revisionOf(plain) != 0 && plain.Labels[api.LabelScope] == "" && marked.File != s.podFile() &&
		revisionOf(readPod(s.inManifests(marked.File))) == 0 && samePod(plain, readPod(s.storedPath(revisionOf(plain))))
}

func (s Store) validateFile(file string) error {
	if file != filepath.Base(file) || !filepath.IsLocal(file) || strings.HasPrefix(file, ".") {
		return fmt.Errorf("manifest file %q: want a name with no directory and no leading dot", file)
	}
	if file == s.monitorFile() || file == s.standInFile() {
		return fmt.Errorf("manifest file %q: the name is kept for another of the operand's pods", file)
	}
	return nil
}

// unmarked reports whether the marker would lead other commands astray.
func (s Store) unmarked() bool {
	claim, marked := s.claim(), s.marked()
	return claim.File != marked.File || claim.Scope != marked.Scope
}

// mark comes first in a swap, so that whatever follows it on the disk can be found.
func (p *plan) mark() []step {
	claim, path := p.disk.claim(), p.disk.markerPath()
	if claim == p.disk.plainClaim() {
		if _, err := os.Lstat(path); os.IsNotExist(err) {
			return nil
		}
		return []step{removal(path)}
	}
	if !p.disk.unmarked() {
		return nil
	}
	return []step{{do: func() error { return writeJSON(path, claim) }, undo: restorer(path)}}
}

func writeJSON[T Claim | Record](path string, value T) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return write(path, data)
}
