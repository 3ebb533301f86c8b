package store

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/node/internal/files"
	"github.com/keelson-project/keelson/node/internal/poddiff"
)

// differenceLimit keeps a block's message fit for a condition.
const differenceLimit = 3

// An occupant is whatever stands in the manifest's place.
type occupant struct {
	exists bool
	data   []byte
	err    error
	// pod is nil unless data is a Pod.
	pod *corev1.Pod
	// foreign says that the Claim has a Scope, and nothing shows the file to be that scope's.
	foreign bool
	// original says that it is the last known good original, as a revert wrote it.
	original bool
}

func (s Store) occupant() occupant {
	claim := s.claim()
	path := s.inManifests(claim.File)
	// A link exists even where its destination is not mounted.
	if _, err := os.Lstat(path); os.IsNotExist(err) {
		return occupant{}
	}
	o := occupant{exists: true}
	o.data, o.err = read(path)
	o.pod = parsePod(o.data)
	if claim.Scope != "" && !labelled(o.pod, claim.Scope) {
		good := s.LastGood()
		o.original = good.Original != 0 && o.pod != nil && o.pod.Annotations[api.AnnotationAttempt] != "" &&
			same(essence(o.pod), essence(readPod(s.path(good))))
		o.foreign = !o.original
	}
	return o
}

func (o occupant) same(other occupant) bool {
	return o.exists == other.exists && (o.err == nil) == (other.err == nil) && bytes.Equal(o.data, other.data)
}

func labelled(pod *corev1.Pod, scope api.Scope) bool {
	return pod != nil && pod.Labels[api.LabelScope] == string(scope)
}

// essence is what is compared between a foreign manifest, which may be nil, and one of ours.
func essence(pod *corev1.Pod) *corev1.Pod {
	if pod == nil {
		return nil
	}
	return content.Canonical(content.Unmarked(pod))
}

// foreignBlock says why the revision may not take the occupant's place, or returns nil.
func (st *Stage) foreignBlock(current occupant) *Problem {
	s := st.store
	block := func(format string, args ...any) *Problem {
		return &Problem{Reason: api.ReasonForeignManifest, Message: s.ManifestPath() + " " + fmt.Sprintf(format, args...)}
	}
	switch {
	case !current.foreign:
		return nil
	case current.err != nil:
		return block("cannot be read (%v): move it away", current.err)
	case current.pod == nil && !s.Claim.Adopt && s.Proven() != 0:
		return nil // our own, cut short
	case current.pod == nil:
		return block("is not a Pod: mend it or move it away")
	case !s.Claim.Adopt:
		return block("is not this set's: to take it over, set spec.adopt, as `kubectl staticpod import` does")
	}
	// The strict reading finds what the lenient one has dropped.
	pod, err := content.DecodePod(string(current.data))
	if err != nil {
		return block("holds what the set would lose: %s", strings.Join(abridge(poddiff.Lines(err.Error()), differenceLimit), "; "))
	}
	differences := poddiff.Compare(essence(pod), essence(st.Pod()))
	if len(differences) == 0 {
		return nil
	}
	return block("differs from the set, so import it again: %s", strings.Join(abridge(differences, differenceLimit), "; "))
}

// keepOriginal has no undo, as what it records stays true if the swap fails.
func (p *plan) keepOriginal() []step {
	current := p.found.current
	if !current.foreign || current.pod == nil {
		return nil
	}
	return []step{{do: func() error {
		kept, err := p.disk.keep(current.data)
		if err != nil || !p.Serving {
			return err
		}
		return p.disk.link(kept)
	}}}
}

// keep stores a foreign manifest under a new number, unless it is the latest one kept.
func (l Locked) keep(data []byte) (Version, error) {
	if err := files.MkdirAll(l.originalsDir()); err != nil {
		return Version{}, err
	}
	numbers, err := l.originals()
	if err != nil {
		return Version{}, err
	}
	latest := Version{Original: slices.Max(append(numbers, 0))}
	if kept, _ := read(l.path(latest)); latest.Original != 0 && bytes.Equal(kept, data) {
		return latest, nil
	}
	next := Version{Original: latest.Original + 1}
	return next, write(l.path(next), data)
}
