package staticpod

import (
	"os"

	"github.com/keelson-project/keelson/internal/atomicfile"
)

// WriteFileAtomic leaves the file wholly old or wholly new, also across a power
// cut. It is safe in the kubelet's manifest directory.
func WriteFileAtomic(content []byte, filePerms os.FileMode, fullFilename string) error {
	return atomicfile.Write(fullFilename, content, filePerms)
}
