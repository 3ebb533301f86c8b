package store

import (
	"errors"
	"os"
	"regexp"
	"slices"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/atomicfile"
)

// Prune removes the directories of revisions up to maxEligible that are neither
// protected nor in use on this node, and returns those revisions.
func (l Locked) Prune(maxEligible int32, protected []int32) (pruned []int32, err error) {
	used, err := l.inUse()
	if err != nil {
		return nil, err
	}
	return l.removeRevisions(maxEligible, slices.Concat(protected, used))
}

func (l Locked) removeRevisions(maxEligible int32, kept []int32) (removed []int32, err error) {
	revisions, err := l.revisions()
	if err != nil {
		return nil, err
	}
	for _, revision := range revisions {
		if revision > maxEligible || slices.Contains(kept, revision) {
			continue
		}
		// Half a directory must never stand under a revision's name.
		hidden := l.inResources(l.scratchPrefix() + api.Numbered(l.Pod, revision))
		if failed := errors.Join(os.RemoveAll(hidden), os.Rename(l.revisionDir(revision), hidden)); failed != nil {
			err = errors.Join(err, failed)
			continue
		}
		removed = append(removed, revision)
	}
	if failed := atomicfile.SyncDir(l.ResourceDir); failed != nil {
		return removed, errors.Join(err, failed)
	}
	return removed, errors.Join(err, l.sweep())
}

func (l Locked) inUse() ([]int32, error) {
	current := l.Manifest()
	pending, _ := l.Pending(current)
	used, err := l.mentioned()
	return append(used, revisionOf(current), l.Proven(), pending.Revision, pending.Previous), err
}

// mentioned searches the text of every manifest, since a restore manifest or a
// damaged one may mount a revision without carrying its label.
func (l Locked) mentioned() (used []int32, err error) {
	names, err := l.visible()
	if err != nil {
		return nil, err
	}
	mention := regexp.MustCompile(regexp.QuoteMeta(l.Pod) + `-(\d+)`)
	for _, name := range names {
		data, err := read(l.inManifests(name))
		if err != nil && !os.IsNotExist(err) && name == l.claim().File {
			return nil, err
		}
		for _, match := range mention.FindAllSubmatch(data, -1) {
			revision, _ := api.ParseRevision(string(match[1]))
			used = append(used, revision)
		}
	}
	return used, nil
}
