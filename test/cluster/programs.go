package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// toolsPrefix is where `make deps` installs Kubernetes.
const toolsPrefix = "/opt/keelson"

// A source is a way to install programs.
type source struct {
	install               string
	controlPlane, forNode []string
}

var sources = []source{{
	install: "apt-get install containerd runc containernetworking-plugins etcd-server " +
		"busybox-static bash-static iproute2 iptables util-linux",
	controlPlane: []string{"bash", "etcd", "ip"},
	forNode:      []string{"containerd", "ctr", "runc", "ptp", "busybox", "bash-static", "iptables-restore", "nsenter", "unshare", "findmnt"},
}, {
	install: "micromamba create -p " + toolsPrefix + " -c conda-forge " +
		"kubernetes-server=1.34.3 kubernetes-node=1.34.3 kubernetes-client=1.34.3",
	controlPlane: []string{"kube-apiserver", "kube-controller-manager", "kubectl"},
	forNode:      []string{"kubelet"},
}}

// Supported returns why this process cannot run a cluster, or nil.
func Supported() error {
	if runtime.GOOS != "linux" {
		return errors.New("a real cluster needs Linux")
	}
	if os.Geteuid() != 0 {
		return errors.New("a real cluster needs root")
	}
	return nil
}

func searchPath() []string {
	return append(filepath.SplitList(os.Getenv("PATH")),
		toolsPrefix+"/bin", "/usr/sbin", "/sbin", "/usr/lib/cni", "/opt/cni/bin", "/usr/libexec/cni")
}

// lookPath finds a program. A name with a slash is a path already.
func lookPath(name string) (string, error) {
	if strings.Contains(name, "/") {
		return filepath.Abs(name)
	}
	for _, dir := range searchPath() {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return filepath.Abs(path)
		}
	}
	return "", fmt.Errorf("%s: %w", name, exec.ErrNotFound)
}

func findPrograms(withNodes bool) error {
	return missingPrograms(withNodes, func(name string) bool {
		_, err := lookPath(name)
		return err == nil
	})
}

func missingPrograms(withNodes bool, present func(name string) bool) error {
	var problems []error
	for _, source := range sources {
		needed := slices.Clone(source.controlPlane)
		if withNodes {
			needed = append(needed, source.forNode...)
		}
		if missing := slices.DeleteFunc(needed, present); len(missing) > 0 {
			problems = append(problems, fmt.Errorf("missing %s: run `make deps` in Keelson's source, or as root: %s",
				strings.Join(missing, ", "), source.install))
		}
	}
	return errors.Join(problems...)
}

// command prepares a program with an environment of the cluster's own, so that
// the caller's proxies, kube context and home play no part.
func command(ctx context.Context, name string, args ...string) *exec.Cmd {
	if path, err := lookPath(name); err == nil {
		name = path
	}
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Env = []string{"PATH=" + strings.Join(searchPath(), ":"), "HOME=" + Dir, "KUBECONFIG=" + AdminKubeconfig}
	return cmd
}
