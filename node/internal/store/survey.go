package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/content"
)

// Operands returns a Store like this one for each operand that has files in its resource directory.
func (s Store) Operands() ([]Store, error) {
	entries, err := os.ReadDir(s.ResourceDir)
	if err != nil && !os.IsNotExist(err) {
		return nil, err
	}
	var pods []string
	for _, entry := range entries {
		pods = append(pods, s.podOf(entry.Name()))
	}
	slices.Sort(pods)
	var operands []Store
	for _, s.Pod = range slices.Compact(pods) {
		if s.Validate() == nil {
			operands = append(operands, s)
		}
	}
	return operands, nil
}

// podOf returns the Pod of the operand whose marker or revision has this name, or "".
func (s Store) podOf(name string) string {
	if pod, marker := strings.CutSuffix(name, markerSuffix); marker {
		return strings.TrimPrefix(pod, ".")
	}
	s.Pod = name[:max(strings.LastIndex(name, "-"), 0)]
	if revision, ok := api.ParseNumbered(s.Pod, name); ok {
		for _, path := range []string{s.storedPath(revision), filepath.Join(s.revisionDir(revision), string(content.ConfigMaps), s.Pod)} {
			if _, err := os.Lstat(path); !os.IsNotExist(err) {
				return s.Pod
			}
		}
	}
	return ""
}

// Names returns what people call the operand: its target, its Pod, and its set if it has one.
func (s Store) Names() []string { return []string{s.target(), s.Pod, string(s.claim().Scope)} }

// Pods returns every pod that the kubelet's directory defines.
func (s Store) Pods() (pods []*corev1.Pod) {
	names, _ := s.visible() // an unreadable directory defines none
	for _, name := range names {
		if pod := readPod(s.inManifests(name)); pod != nil {
			pods = append(pods, pod)
		}
	}
	return pods
}

// A Survey is all that the disk says of an operand.
type Survey struct {
	Name string    `json:"name"`
	Set  api.Scope `json:"set,omitempty"`
	// Manifest is the path. Installed is zero if that holds nothing that was installed.
	Manifest  string  `json:"manifest"`
	Installed Version `json:"installed,omitzero"`
	Foreign   bool    `json:"foreign,omitempty"`
	LastGood  Version `json:"lastKnownGood,omitzero"`
	// Trial is the installed revision, until it is confirmed, and Fallback the one that it was put back for.
	Trial     *Verdict `json:"trial,omitempty"`
	Fallback  *Verdict `json:"fallback,omitempty"`
	Drift     string   `json:"drift,omitempty"`
	Hold      string   `json:"hold,omitempty"`
	Revisions []int32  `json:"revisions,omitempty"`
	Originals []string `json:"originals,omitempty"`

	// Pod is the manifest in place or, if there is none, the latest revision's. It may be nil.
	Pod *corev1.Pod `json:"-"`
}

// A Verdict has no Problem while it is open.
type Verdict struct {
	Revision int32 `json:"revision"`
	*Problem
}

// Survey takes no lock, so that it works whatever else is stuck.
func (s Store) Survey() (Survey, error) {
	current := s.occupant()
	if _, err := read(s.markerPath()); errors.Is(errors.Join(err, current.err), fs.ErrPermission) {
		return Survey{}, fmt.Errorf("the files of %s: %w; run as root", s.target(), fs.ErrPermission)
	}
	revisions, err := s.revisions()
	survey := Survey{
		Name: s.target(), Set: s.claim().Scope, Manifest: s.ManifestPath(), Foreign: current.foreign && current.pod != nil,
		LastGood: s.LastGood(), Drift: s.drift(current, s.stored(revisionOf(current.pod))), Revisions: revisions, Pod: current.pod,
	}
	if current.pod == nil {
		survey.Pod = readPod(s.storedPath(slices.Max(append(revisions, 0))))
	}
	if current.original {
		survey.Installed = survey.LastGood
	} else if !current.foreign {
		survey.Installed.Revision = revisionOf(current.pod)
	}
	if failed := content.FallbackFor(current.pod); failed != 0 {
		survey.Fallback = &Verdict{failed, new(FallbackCause(current.pod))}
	} else if record, pending := s.Pending(current.pod); pending && record.Revision != 0 {
		survey.Trial = &Verdict{record.Revision, record.Failure}
	}
	if s.hold() != nil {
		survey.Hold = s.HoldPath()
	}
	originals, _ := s.originals() // most operands have no such directory
	for _, number := range originals {
		survey.Originals = append(survey.Originals, s.path(Version{Original: number}))
	}
	return survey, err
}

// FallbackCause reads why a fallback is in place.
func FallbackCause(fallback *corev1.Pod) Problem {
	return Problem{Reason: fallback.Annotations[api.FallbackReason], Message: fallback.Annotations[api.FallbackMessage]}
}
