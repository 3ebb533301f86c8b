package cluster

import (
	"errors"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

func tryLock(file *os.File) (taken bool, err error) {
	err = unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) {
		return false, nil
	}
	return err == nil, err
}

func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// tethered makes a process die with the thread that started it. The first
// process of a PID namespace takes all the others along.
func tethered(ownPIDs bool) *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
	if ownPIDs {
		attr.Cloneflags = unix.CLONE_NEWPID
	}
	return attr
}

func unshareNetwork() error { return unix.Unshare(unix.CLONE_NEWNET) }

func enterNetwork(namespace *os.File) error {
	return unix.Setns(int(namespace.Fd()), unix.CLONE_NEWNET)
}
