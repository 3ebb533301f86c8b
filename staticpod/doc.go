// Package staticpod builds the controllers that roll a static pod across a
// cluster's control-plane nodes. It takes the place of library-go's package of
// the same name.
//
// An operator says what its revisions are made of and how its image runs the
// installer, starts its informers, and then starts what the Builder returns.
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
