package store

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/atomicfile"
)

// A Version is something that the node can go back to: a revision, or else a
// foreign manifest that was kept when it was adopted. The zero Version is none.
type Version struct {
	Revision int32 `json:"revision,omitempty"`
	// Original counts the kept manifests from 1.
	Original int32 `json:"original,omitempty"`
}

func (v Version) String() string {
	if v.Original != 0 {
		return fmt.Sprintf("original %d", v.Original)
	}
	return fmt.Sprintf("revision %d", v.Revision)
}

func (s Store) linkPath() string     { return s.inResources(api.LastKnownGoodLink(s.target())) }
func (s Store) originalsDir() string { return s.inResources(s.target() + "-originals") }

func (s Store) storedPath(revision int32) string {
	return filepath.Join(s.revisionDir(revision), s.podFile())
}

func (s Store) path(v Version) string {
	if v.Original != 0 {
		return filepath.Join(s.originalsDir(), api.FormatRevision(v.Original)+".yaml")
	}
	return s.storedPath(v.Revision)
}

func parseOriginal(file string) (number int32, ok bool) {
	return api.ParseRevision(strings.TrimSuffix(file, ".yaml"))
}

// LastGood returns what the last-known-good link names.
func (s Store) LastGood() (good Version) {
	destination, _ := os.Readlink(s.linkPath())
	if dir := filepath.Base(filepath.Dir(destination)); dir == filepath.Base(s.originalsDir()) {
		good.Original, _ = parseOriginal(filepath.Base(destination))
	} else {
		good.Revision, _ = api.ParseNumbered(s.Pod, dir)
	}
	return good
}

// Proven returns the revision that is the last known good, or 0.
func (s Store) Proven() int32 { return s.LastGood().Revision }

func (l Locked) link(v Version) error {
	if l.LastGood() == v {
		return nil
	}
	if err := renameio.Symlink(l.path(v), l.linkPath()); err != nil {
		return err
	}
	return atomicfile.SyncDir(l.ResourceDir)
}

// intact returns a Version's manifest, or nil if that or any of its files is damaged.
func (s Store) intact(v Version) *corev1.Pod {
	if v.Original != 0 {
		return readPod(s.path(v))
	}
	stored := s.stored(v.Revision)
	if missing, altered := stored.inventory.compare(s.revisionDir(v.Revision)); len(missing)+len(altered) > 0 {
		return nil
	}
	return stored.manifest
}

// originals lists the numbers of the kept manifests, oldest first.
func (s Store) originals() ([]int32, error) {
	return numbered(s.originalsDir(), func(entry os.DirEntry) (int32, bool) { return parseOriginal(entry.Name()) })
}

// revisions lists those that have a directory, oldest first.
func (s Store) revisions() ([]int32, error) {
	return numbered(s.ResourceDir, func(entry os.DirEntry) (int32, bool) {
		revision, ok := api.ParseNumbered(s.Pod, entry.Name())
		return revision, ok && entry.IsDir()
	})
}

func numbered(dir string, parse func(os.DirEntry) (int32, bool)) (numbers []int32, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if number, ok := parse(entry); ok {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return numbers, err
}
