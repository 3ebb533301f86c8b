package cluster

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

//go:embed scripts/boot.sh
var bootScript string

// enterScript joins the cgroups that are its arguments up to "--", and runs the rest below them.
const enterScript = `while [ "$1" != -- ]; do echo 0 >"$1/cgroup.procs" || exit; shift; done
exec unshare --cgroup --mount --uts --ipc --mount-proc "$@"`

// A Node is a kubelet and containerd with a network, processes and disk of their own.
type Node struct {
	Name string
	IP   string

	cluster *Cluster
	index   int

	mu      sync.Mutex
	network nodeNetwork
	power   *power // nil while the node is off
	loaded  int    // how many of the cluster's image archives it holds
}

// power is all that a node loses in a power cut.
type power struct {
	netns   *netns
	cgroups cgroups
	init    *Process
}

func newNode(c *Cluster, index int) *Node {
	return &Node{Name: fmt.Sprintf("n%d", index), IP: fmt.Sprintf("10.77.0.%d", 10+index), cluster: c, index: index}
}

// Path returns where the host sees a file under the node's /etc/kubernetes,
// /var/lib or /var/log. These are its disk, and survive a power cut.
func (n *Node) Path(elem ...string) string {
	return filepath.Join(Dir, n.Name, filepath.Join(elem...))
}

// Run runs one of the host's programs on the node and returns its standard output.
func (n *Node) Run(ctx context.Context, name string, args ...string) (string, error) {
	n.mu.Lock()
	power := n.power
	n.mu.Unlock()
	if power == nil {
		return "", fmt.Errorf("node %s is powered off", n.Name)
	}
	return power.run(ctx, name, args...)
}

func (p *power) run(ctx context.Context, name string, args ...string) (string, error) {
	enter := []string{"--target", strconv.Itoa(p.init.PID()), "--net", "--mount", "--uts", "--ipc", "--pid", "--cgroup", name}
	return output(command(ctx, "nsenter", append(enter, args...)...))
}

// Powered reports whether the node is on.
func (n *Node) Powered() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.power != nil
}

// PowerOff kills all that runs on the node. Its peers are told nothing.
func (n *Node) PowerOff(ctx context.Context) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.powerOff(ctx)
}

func (n *Node) powerOff(ctx context.Context) error {
	power := n.power
	if power == nil {
		return nil
	}
	n.power = nil
	defer power.netns.close()
	// The cable goes first, or the dying processes would reset their connections.
	err := n.cluster.hub.ip(ctx, "link delete "+n.Name)
	if power.init == nil {
		return err
	}
	killErr := power.init.Signal(os.Kill)
	_, cleanErr := output(cleaner(ctx, append([]string{"cgroups"}, power.cgroups...)...))
	return errors.Join(err, killErr, cleanErr)
}

// PowerOn boots a node that is off. It does not wait for the kubelet, and needs no API server.
func (n *Node) PowerOn(ctx context.Context) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.power != nil {
		return nil
	}
	if err := n.boot(ctx); err != nil {
		return errors.Join(fmt.Errorf("booting %s: %w", n.Name, err), n.powerOff(context.WithoutCancel(ctx)))
	}
	return nil
}

func (n *Node) boot(ctx context.Context) error {
	c := n.cluster
	kubeconfig, err := c.KubeconfigFile("system:node:"+n.Name, "system:nodes")
	if err != nil {
		return err
	}
	if err := errors.Join(n.prepareDisk(), os.RemoveAll(n.Path("booted")), os.RemoveAll(n.Path("provisioned"))); err != nil {
		return err
	}
	flags, err := kubeletFlags(ctx)
	if err != nil {
		return err
	}
	ns, err := newNetns()
	if err != nil {
		return err
	}
	n.power = &power{netns: ns}
	if err := n.plugIn(ctx); err != nil {
		return err
	}
	if n.power.cgroups, err = c.cgroups.child(n.Name); err != nil {
		return err
	}
	n.power.init, err = c.spawn(ns, Program{Name: n.Name, Command: slices.Concat(
		[]string{"bash", "-c", enterScript, "enter.sh"}, n.power.cgroups,
		[]string{"--", "bash", "-c", bootScript, "boot.sh", n.Name, n.Path()},
		[]string{"--config=" + n.Path("kubelet.yaml"), "--kubeconfig=" + kubeconfig, "--node-ip=" + n.IP, "-v=2"}, flags,
	)}, true)
	if err != nil {
		return err
	}
	if err := await(ctx, "containerd", n.power.init, func(context.Context) error {
		_, err := os.Stat(n.Path("booted"))
		return err
	}); err != nil {
		return err
	}
	return errors.Join(n.importImages(ctx), os.WriteFile(n.Path("provisioned"), nil, 0o600))
}

func (n *Node) release() {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.power != nil {
		n.power.netns.close()
		n.power = nil
	}
}

func (n *Node) join(ctx context.Context) error {
	if err := n.PowerOn(ctx); err != nil {
		return err
	}
	if err := n.AwaitReady(ctx); err != nil {
		return err
	}
	const roles = `{"metadata": {"labels": {"node-role.kubernetes.io/master": "", "node-role.kubernetes.io/control-plane": ""}}}`
	_, err := n.cluster.Client.CoreV1().Nodes().Patch(ctx, n.Name, types.MergePatchType, []byte(roles), metav1.PatchOptions{})
	return err
}

// AwaitReady waits until the API shows the node as Ready. After a short power cut it never showed anything else.
func (n *Node) AwaitReady(ctx context.Context) error {
	return await(ctx, "node "+n.Name, nil, func(ctx context.Context) error {
		node, err := n.cluster.Client.CoreV1().Nodes().Get(ctx, n.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		for _, condition := range node.Status.Conditions {
			if condition.Type == corev1.NodeReady && condition.Status == corev1.ConditionTrue {
				return nil
			}
		}
		return fmt.Errorf("not Ready: %v", node.Status.Conditions)
	})
}
