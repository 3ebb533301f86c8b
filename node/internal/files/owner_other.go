//go:build !unix

package files

import "io/fs"

func owner(fs.FileInfo) (uid, gid int) { return -1, -1 }
