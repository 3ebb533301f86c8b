package cluster

import (
	"errors"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

func lockExclusively(file *os.File) error {
	raw, err := file.SyscallConn()
	if err != nil {
		return err
	}
	var lockErr error
	err = raw.Control(func(fd uintptr) { lockErr = unix.Flock(int(fd), unix.LOCK_EX) })
	return errors.Join(err, lockErr)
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
