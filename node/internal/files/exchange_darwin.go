package files

import (
	"os"

	"golang.org/x/sys/unix"
)

func exchange(a, b string) error {
	return os.NewSyscallError("exchange "+a+" and "+b, unix.RenamexNp(a, b, unix.RENAME_SWAP))
}
