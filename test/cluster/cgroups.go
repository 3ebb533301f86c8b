package cluster

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const (
	cgroupMount = "/sys/fs/cgroup"
	cgroupName  = "keelson-cluster"
	hubCgroup   = "hub"
	// cpuFactor is the cluster's CPU weight over the default. A kubelet that a
	// compiler starves misses its deadlines.
	cpuFactor = 16
)

// cgroups holds the cluster's directory in each hierarchy.
type cgroups []string

// CgroupVersion returns 1 or 2, as the host has it.
func CgroupVersion() int {
	if exists(cgroupMount + "/cgroup.controllers") {
		return 2
	}
	return 1
}

func createCgroups() (cgroups, error) {
	// On v2 a cgroup with processes, such as the caller's, can have no children with controllers.
	dirs := cgroups{filepath.Join(cgroupMount, cgroupName)}
	if CgroupVersion() == 1 {
		own, err := os.ReadFile("/proc/self/cgroup")
		if err != nil {
			return nil, err
		}
		dirs = slices.DeleteFunc(belowOwnCgroups(string(own)), func(dir string) bool { return !exists(filepath.Dir(dir)) })
	}
	// The janitor must know of each one before it exists.
	if err := os.WriteFile(Dir+"/cgroups", []byte(strings.Join(dirs, "\n")+"\n"), 0o600); err != nil {
		return nil, err
	}
	for _, dir := range dirs {
		if err := errors.Join(makeCgroup(dir),
			setIfPresent(dir+"/cpu.shares", 1024*cpuFactor), setIfPresent(dir+"/cpu.weight", 100*cpuFactor)); err != nil {
			return nil, err
		}
	}
	_, err := dirs.child(hubCgroup)
	return dirs, err
}

// belowOwnCgroups places the cluster under the caller's v1 cgroups, so that the caller's limits hold for it.
func belowOwnCgroups(procSelfCgroup string) cgroups {
	var dirs cgroups
	for line := range strings.Lines(procSelfCgroup) {
		_, rest, _ := strings.Cut(strings.TrimSpace(line), ":")
		controllers, path, _ := strings.Cut(rest, ":")
		if controllers == "" {
			controllers = "unified"
		}
		dirs = append(dirs, filepath.Join(cgroupMount, strings.TrimPrefix(controllers, "name="), path, cgroupName))
	}
	return dirs
}

func (c cgroups) child(name string) (cgroups, error) {
	var children cgroups
	for _, dir := range c {
		child := filepath.Join(dir, name)
		if err := makeCgroup(child); err != nil {
			return nil, err
		}
		children = append(children, child)
	}
	return children, nil
}

// addToHub gives a process the cluster's CPU weight.
func (c cgroups) addToHub(pid int) error {
	for _, dir := range c {
		if exists(dir+"/cpu.shares") || exists(dir+"/cpu.weight") {
			return setIfPresent(filepath.Join(dir, hubCgroup, "cgroup.procs"), pid)
		}
	}
	return nil
}

// makeCgroup creates a cgroup that may use all that its parent may.
func makeCgroup(dir string) error {
	parent := filepath.Dir(dir)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	if CgroupVersion() == 2 {
		if err := os.WriteFile(parent+"/cgroup.subtree_control", []byte("+cpu +cpuset +memory +pids"), 0o600); err != nil {
			return fmt.Errorf("enabling the controllers that a kubelet needs: %w", err)
		}
		return nil
	}
	for _, file := range []string{"/cpuset.cpus", "/cpuset.mems"} {
		if value, err := os.ReadFile(parent + file); err == nil {
			if err := os.WriteFile(dir+file, value, 0o600); err != nil {
				return err
			}
		}
	}
	return nil
}

func setIfPresent(file string, value int) error {
	if !exists(file) {
		return nil
	}
	return os.WriteFile(file, []byte(strconv.Itoa(value)), 0o600)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
