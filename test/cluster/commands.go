package cluster

import (
	"errors"
	"os"
	"path/filepath"
)

const commandDir = Dir + "/bin"

// AddCommand puts a program, such as a kubectl plugin, on the PATH of HubScript.
func (c *Cluster) AddCommand(program string) error {
	return errors.Join(os.MkdirAll(commandDir, 0o755), os.Symlink(program, filepath.Join(commandDir, filepath.Base(program))))
}
