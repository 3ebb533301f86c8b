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
)

const inventoryFile = ".inventory.json"

// An inventory lists the files of a revision's objects, by their path in its
// directory. With it a node can check a revision that the API no longer has.
type inventory map[string]entry

type entry struct {
	SHA256 string `json:"sha256"`
	// Private marks a Secret's value or a ConfigMap's binaryData.
	Private bool `json:"private,omitempty"`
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

// compare returns the listed files that a directory lacks, and those that differ in it.
func (i inventory) compare(dir string) (missing, altered []string) {
	for _, path := range slices.Sorted(maps.Keys(i)) {
		switch data, err := read(filepath.Join(dir, path)); {
		case os.IsNotExist(err):
			missing = append(missing, path)
		case err != nil || checksum(data) != i[path].SHA256:
			altered = append(altered, path)
		}
	}
	return missing, altered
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
