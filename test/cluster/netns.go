package cluster

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"strings"
)

const threadNetwork = "/proc/thread-self/ns/net"

// A netns is a network namespace without a name, so that none can be left behind.
type netns struct{ file *os.File }

func newNetns() (*netns, error) {
	var ns netns
	err := onThread(unshareNetwork, func() (err error) {
		if ns.file, err = os.Open(threadNetwork); err != nil {
			return err
		}
		return os.WriteFile("/proc/sys/net/ipv4/ip_forward", []byte("1"), 0o600)
	})
	return &ns, err
}

// do calls work inside the namespace. Sockets and processes that work itself makes stay there.
func (ns *netns) do(work func() error) error {
	return onThread(func() error { return enterNetwork(ns.file) }, work)
}

func onThread(enter, work func() error) error {
	result := make(chan error, 1)
	go func() {
		runtime.LockOSThread()
		home, err := os.Open(threadNetwork)
		if err != nil {
			result <- err
			return
		}
		defer home.Close()
		if err = enter(); err == nil {
			err = work()
		}
		// A thread that cannot return stays locked, and so ends with this goroutine.
		if enterNetwork(home) == nil {
			runtime.UnlockOSThread()
		}
		result <- err
	}()
	return <-result
}

func (ns *netns) run(ctx context.Context, stdin, name string, args ...string) (out string, err error) {
	cmd := command(ctx, name, args...)
	cmd.Stdin = strings.NewReader(stdin)
	err = ns.do(func() (err error) {
		out, err = output(cmd)
		return err
	})
	return out, err
}

// ip runs commands of the ip program.
func (ns *netns) ip(ctx context.Context, commands ...string) error {
	_, err := ns.run(ctx, strings.Join(commands, "\n")+"\n", "ip", "-batch", "-")
	return err
}

// path names the namespace to other processes.
func (ns *netns) path() string { return fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), ns.file.Fd()) }

func (ns *netns) close() {
	if ns != nil {
		_ = ns.file.Close()
	}
}
