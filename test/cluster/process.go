package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// A Program is something to keep running in the hub.
type Program struct {
	// Name names the log, which a later Program of that name continues.
	Name string
	// Command is the program and its arguments.
	Command []string
	// Env holds NAME=value pairs. The caller's environment is not passed on.
	Env []string
}

// A Process is a running Program. It ends with the cluster at the latest.
type Process struct {
	// LogFile holds its standard output and error.
	LogFile string

	cmd  *exec.Cmd
	done chan struct{}
}

// StartProcess starts a program in the hub.
func (c *Cluster) StartProcess(program Program) (*Process, error) {
	process, err := c.spawn(c.hub, program, false)
	if err != nil {
		return nil, err
	}
	// One that has ended already is for its owner to notice.
	_ = c.cgroups.addToHub(process.PID())
	return process, nil
}

func (c *Cluster) spawn(ns *netns, program Program, ownPIDs bool) (*Process, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stopped || len(program.Command) == 0 {
		return nil, fmt.Errorf("starting %s: it needs a command and a running cluster", program.Name)
	}
	p := &Process{
		LogFile: filepath.Join(logDir, program.Name+".log"),
		cmd:     command(context.Background(), program.Command[0], program.Command[1:]...),
		done:    make(chan struct{}),
	}
	log, err := os.OpenFile(p.LogFile, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	p.cmd.Stdout, p.cmd.Stderr = log, log
	p.cmd.Env = append(p.cmd.Env, program.Env...)
	p.cmd.SysProcAttr = tethered(ownPIDs)

	started := make(chan error, 2)
	go func() {
		defer close(p.done)
		// The process dies with this thread, so the thread waits for it.
		started <- ns.do(func() error {
			if err := p.cmd.Start(); err != nil {
				return err
			}
			started <- nil
			return p.cmd.Wait()
		})
	}()
	if err := <-started; err != nil {
		return nil, fmt.Errorf("starting %s: %w", program.Name, err)
	}
	c.processes = append(c.processes, p)
	return p, nil
}

// PID returns the process's id on the host.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Done is closed when the process has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Kill ends the process without warning, and waits until it has gone.
func (p *Process) Kill() {
	_ = p.Signal(os.Kill)
	<-p.done
}

// Signal sends a signal, such as SIGSTOP to stall the process. It does nothing to one that has ended.
func (p *Process) Signal(signal os.Signal) error {
	if err := p.cmd.Process.Signal(signal); !errors.Is(err, os.ErrProcessDone) {
		return err
	}
	return nil
}

// Tail returns the last lines of a log, or why it cannot be read.
func Tail(logFile string, lines int) string {
	log, err := os.ReadFile(logFile)
	if err != nil {
		return err.Error()
	}
	all := strings.Split(strings.TrimSpace(string(log)), "\n")
	return strings.Join(all[max(0, len(all)-lines):], "\n")
}

// ExitCode waits until the process has ended, and returns its status, or -1 if a signal ended it.
func (p *Process) ExitCode() int {
	<-p.done
	return p.cmd.ProcessState.ExitCode()
}
