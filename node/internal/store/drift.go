package store

import (
	"fmt"
	"path/filepath"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/content"
)

// driftLimit keeps a report short when a whole directory is gone.
const driftLimit = 5

// revisionFiles is what a revision's directory should hold. Either part is nil if it is not known.
type revisionFiles struct {
	manifest  *corev1.Pod
	inventory inventory
}

// stored takes a revision's directory at its own word.
func (s Store) stored(revision int32) revisionFiles {
	return revisionFiles{readPod(s.storedPath(revision)), readInventory(s.revisionDir(revision))}
}

// drift names what differs between the disk and the revision that is in place.
func (s Store) drift(current occupant, expected revisionFiles) string {
	path, revision := s.ManifestPath(), revisionOf(current.pod)
	switch {
	case current.foreign && current.pod != nil:
		return path + " was written by someone else"
	case current.original:
		return ""
	case revision == 0 && current.exists:
		return path + " is not the manifest of a revision"
	case revision == 0 && s.LastGood() != Version{}:
		return path + " is missing"
	case revision == 0:
		return ""
	}
	var found []string
	if expected.manifest == nil {
		found = append(found, s.storedPath(revision)+" is missing or damaged")
	} else if !sameContent(withoutFallback(current.pod), expected.manifest) {
		found = append(found, path+" is altered")
	}
	if s.Claim.File != "" && s.unmarked() {
		found = append(found, s.markerPath()+" is missing or altered")
	}
	dir := s.revisionDir(revision)
	missing, altered := expected.inventory.compare(dir)
	for _, name := range missing {
		found = append(found, filepath.Join(dir, name)+" is missing")
	}
	for _, name := range altered {
		found = append(found, filepath.Join(dir, name)+" is altered")
	}
	return strings.Join(abridge(found, driftLimit), ", ")
}

func abridge(items []string, limit int) []string {
	if len(items) <= limit {
		return items
	}
	return append(items[:limit:limit], fmt.Sprintf("and %d more", len(items)-limit))
}

func withoutFallback(pod *corev1.Pod) *corev1.Pod {
	if content.FallbackFor(pod) == 0 {
		return pod
	}
	pod = pod.DeepCopy()
	pod.UID = "" // library-go's monitor sets one
	for _, key := range []string{api.FallbackForRevision, api.FallbackReason, api.FallbackMessage} {
		delete(pod.Annotations, key)
	}
	return pod
}
