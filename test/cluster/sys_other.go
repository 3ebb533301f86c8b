//go:build !linux

package cluster

import (
	"errors"
	"os"
	"syscall"
)

// These let tests compile, and skip, on other systems.

func lockExclusively(*os.File) error     { return errors.ErrUnsupported }
func detached() *syscall.SysProcAttr     { return nil }
func tethered(bool) *syscall.SysProcAttr { return nil }
func unshareNetwork() error              { return errors.ErrUnsupported }
func enterNetwork(*os.File) error        { return errors.ErrUnsupported }
