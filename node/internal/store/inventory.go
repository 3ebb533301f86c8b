package store

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io/fs"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/node/internal/files"
)

const inventoryFile = ".inventory.json"

// An inventory lists a revision's objects and volumes, by their paths in its
// directory. With it a node can check a revision that the API no longer has.
type inventory map[string]entry

type entry struct {
	// SHA256 is empty for a directory.
	SHA256 string `json:"sha256"`
	// Private marks a Secret's value or a ConfigMap's binaryData.
	Private bool `json:"private,omitempty"`
	// Access is set only in the volumes, where the pod's user depends on it.
	Access *files.Access `json:"access,omitempty"`
}

func checksum(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// readInventory returns nil for a revision that library-go wrote, or a damaged list.
func readInventory(dir string) inventory {
	var listed inventory
	data, err := read(filepath.Join(dir, inventoryFile))
	if err != nil || json.Unmarshal(data, &listed) != nil {
		return nil
	}
	maps.DeleteFunc(listed, func(path string, _ entry) bool { return !filepath.IsLocal(path) })
	return listed
}

// compare returns the listed paths that a directory lacks, and those that differ in it.
func (i inventory) compare(dir string) (missing, altered []string) {
	// What seems to stand below a link in a directory's place goes when that is repaired.
	lost := map[string]bool{}
	for _, path := range slices.Sorted(maps.Keys(i)) {
		switch intact, err := i[path].check(filepath.Join(dir, path)); {
		case os.IsNotExist(err) || lost[filepath.Dir(path)]:
			missing, lost[path] = append(missing, path), true
		case !intact:
			altered, lost[path] = append(altered, path), err != nil
		}
	}
	return missing, altered
}

// check returns an error unless something of the listed type is at the path.
func (e entry) check(path string) (intact bool, err error) {
	if e.Access != nil {
		found, err := files.AccessOf(path)
		switch {
		case err != nil:
			return false, err
		case found.Mode.Type() != e.Access.Mode.Type():
			return false, fs.ErrInvalid
		case found != *e.Access || found.Mode.IsDir():
			return found == *e.Access, nil
		}
	}
	data, err := read(path)
	return err == nil && checksum(data) == e.SHA256, err
}

// covers reports whether every object's file in a directory is listed.
func (i inventory) covers(dir string) bool {
	return !slices.ContainsFunc(
		slices.Concat(objectFiles(dir, content.ConfigMaps), objectFiles(dir, content.Secrets)),
		func(path string) bool { return i[path] == entry{} })
}

func objectFiles(dir string, kind content.Kind) []string {
	paths, _ := fs.Glob(os.DirFS(dir), string(kind)+"/*/*") // fails only on a bad pattern
	return paths
}

// PrivateValues yields, one at a time, each value that a trial's pod can read
// and nobody may be shown.
func (s Store) PrivateValues(record Record) iter.Seq[[]byte] {
	dir := s.revisionDir(record.Revision)
	private := map[string][]string{dir: objectFiles(dir, content.Secrets)}
	for path, listed := range readInventory(dir) {
		if listed.Private && !slices.Contains(private[dir], path) {
			private[dir] = append(private[dir], path)
		}
	}
	if record.CertDir != "" {
		private[record.CertDir] = append(objectFiles(record.CertDir, content.Secrets), record.BinaryCerts...)
	}
	return func(yield func([]byte) bool) {
		for root, paths := range private {
			for _, path := range paths {
				if data, err := read(filepath.Join(root, path)); err == nil && !yield(data) {
					return
				}
			}
		}
	}
}
