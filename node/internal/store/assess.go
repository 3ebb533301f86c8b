package store

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/content"
)

// An Assessment compares the disk with a staged revision.
type Assessment struct {
	// OnDisk, InPlace and Drift are as in api.Report.
	OnDisk  int32
	InPlace bool
	Drift   string
	// Block, unless nil, forbids a swap.
	Block *Problem

	current occupant
	// operandInPlace says that the operand needs no restart.
	operandInPlace bool
	dir            dirState
	// damaged lists the files to restore in a directory that is kept.
	damaged []string
	// outdated and leftOver are the further manifests to write and to remove.
	outdated []content.Manifest
	leftOver []string
}

// dirState is what stands where the staged revision's directory belongs.
type dirState int

const (
	dirAbsent dirState = iota
	dirSameContent
	dirOtherContent
)

// Assess reads the disk. Without the lock its answer is advice; Swap assesses again.
func (st *Stage) Assess() (Assessment, error) {
	s := st.store
	a := Assessment{current: s.occupant()}
	a.OnDisk = revisionOf(a.current.pod)
	exact := st.assessDir(&a)
	// Without a digest, only the files can show that a manifest is of this content.
	a.operandInPlace = sameContent(a.current.pod, st.Pod()) && (digest(a.current.pod) != "" || exact)
	for _, manifest := range st.manifests[1:] {
		// A monitor removes itself, and has no task unless the operand restarts.
		if !manifest.Monitor() && !sameContent(readPod(s.inManifests(manifest.File)), manifest.Pod) {
			a.outdated = append(a.outdated, manifest)
		}
	}
	a.leftOver = s.leftOver(st.manifests, a.OnDisk, s.Proven(), s.record().Revision)
	a.InPlace = a.operandInPlace && len(a.outdated)+len(a.leftOver) == 0
	expected := s.stored(a.OnDisk)
	if a.OnDisk == st.tokens.Revision && a.dir != dirOtherContent {
		expected = revisionFiles{st.Pod(), st.inventory}
	}
	a.Drift = s.drift(a.current, expected)

	var err error
	if a.Block = cmp.Or(s.hold(), st.fallbackUnderWay(a.current.pod), st.foreignBlock(a.current)); a.Block == nil {
		a.Block, err = st.rival(a.leftOver)
	}
	return a, err
}

// assessDir reports whether library-go wrote the directory, with exactly the staged files.
func (st *Stage) assessDir(a *Assessment) (exact bool) {
	dir := st.store.revisionDir(st.tokens.Revision)
	if _, err := os.Lstat(dir); os.IsNotExist(err) {
		return false
	}
	missing, altered := st.inventory.compare(dir)
	written := digest(readPod(filepath.Join(dir, st.store.podFile())))
	if written == "" && a.OnDisk == st.tokens.Revision {
		written = digest(a.current.pod)
	}
	if written != st.digest && (written != "" || len(altered) > 0 || !st.inventory.covers(dir)) {
		a.dir = dirOtherContent
		return false
	}
	a.dir, a.damaged = dirSameContent, slices.Concat(missing, altered)
	slices.Sort(a.damaged) // a directory before what it holds
	for _, manifest := range st.manifests {
		if !sameContent(readPod(filepath.Join(dir, manifest.File)), manifest.Pod) {
			a.damaged = append(a.damaged, manifest.File)
		}
	}
	return written == "" && len(missing) == 0
}

// fallbackUnderWay covers the time after a reboot in which no mirror pod shows
// a monitor's fallback, so that the operator would permit the same outage again.
func (st *Stage) fallbackUnderWay(current *corev1.Pod) *Problem {
	revision := st.tokens.Revision
	if content.FallbackFor(current) != revision || digest(st.store.Monitor(revision)) != st.digest {
		return nil
	}
	return &Problem{
		Reason:  api.ReasonFallbackUnderWay,
		Message: fmt.Sprintf("the startup monitor is reverting revision %d: %s", revision, current.Annotations[api.FallbackMessage]),
	}
}

// rival finds a foreign file that defines one of the revision's pods. The
// kubelet would run whichever of the two it read last.
func (st *Stage) rival(leftOver []string) (*Problem, error) {
	names, err := st.store.visible()
	for _, name := range names {
		if name == st.store.claim().File || hasFile(st.manifests[1:], name) || slices.Contains(leftOver, name) {
			continue
		}
		path := st.store.inManifests(name)
		pod := readPod(path)
		if slices.ContainsFunc(st.manifests, func(m content.Manifest) bool { return samePod(m.Pod, pod) }) {
			return &Problem{
				Reason:  api.ReasonConflictingManifest,
				Message: fmt.Sprintf("%s also defines pod %s/%s", path, Namespace(pod), pod.Name),
			}, nil
		}
	}
	return nil, err
}
