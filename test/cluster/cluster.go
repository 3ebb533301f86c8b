package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

// Dir holds the state of the running cluster. Nodes see it at the same path.
const Dir = "/var/tmp/keelson-cluster"

const (
	configDir = Dir + "/config"
	logDir    = Dir + "/log"
	maxNodes  = 200
)

// Options describe a cluster. The zero value is a control plane with no nodes.
type Options struct {
	// Nodes is the number of nodes, named n1, n2 and so on. All have the
	// master and control-plane role labels.
	Nodes int
	// NoControllerManager leaves out kube-controller-manager, so nothing
	// collects garbage or finishes deleting a namespace. It needs zero nodes.
	NoControllerManager bool
	// SelfHosted prepares for [Cluster.HandAPIToNode]. It needs one node.
	SelfHosted bool
	// APIServerFlags are added to kube-apiserver's own.
	APIServerFlags []string
	// CRDs are installed before Start returns.
	CRDs []CRD
	// Images are on every node before Start returns.
	Images []Image
	// Logf, if set, is told when Start has to wait for another cluster.
	Logf func(format string, args ...any)
}

func (o Options) validate() error {
	switch {
	case o.Nodes < 0 || o.Nodes > maxNodes:
		return fmt.Errorf("a cluster has 0 to %d nodes, not %d", maxNodes, o.Nodes)
	case o.NoControllerManager && o.Nodes > 0:
		return errors.New("nodes need the controller manager")
	case o.SelfHosted && o.Nodes != 1:
		return errors.New("a self-hosted cluster has exactly one node")
	}
	return nil
}

// A Cluster is a running cluster.
type Cluster struct {
	// Config is the administrator's, without a rate limit. Copy it before changing it.
	Config *rest.Config
	// Client is made from Config.
	Client kubernetes.Interface
	// Nodes are in the order of their names.
	Nodes []*Node

	options Options
	janitor *janitor
	hub     *netns
	cgroups cgroups
	ca      *authority

	mu        sync.Mutex
	processes []*Process
	apiServer *Process
	archives  []string
	stopped   bool
}

// Start brings up a cluster and returns when its nodes are Ready. The context
// bounds only the start; call Stop to end the cluster.
func Start(ctx context.Context, options Options) (*Cluster, error) {
	if err := errors.Join(options.validate(), Supported()); err != nil {
		return nil, err
	}
	if err := findPrograms(options.Nodes > 0); err != nil {
		return nil, err
	}
	janitor, err := startJanitor(ctx, options.Logf)
	if err != nil {
		return nil, err
	}
	c := &Cluster{options: options, janitor: janitor}
	for i := range options.Nodes {
		c.Nodes = append(c.Nodes, newNode(c, i+1))
	}
	if err := c.start(ctx); err != nil {
		if logs, saveErr := c.SaveLogs(); saveErr == nil {
			err = fmt.Errorf("%w; the cluster's logs are in %s", err, logs)
		}
		return nil, errors.Join(err, c.Stop())
	}
	return c, nil
}

func (c *Cluster) start(ctx context.Context) (err error) {
	if err := errors.Join(os.Mkdir(Dir, 0o700), os.Mkdir(configDir, 0o755), os.Mkdir(logDir, 0o755)); err != nil {
		return err
	}
	if c.cgroups, err = createCgroups(); err != nil {
		return fmt.Errorf("creating cgroups: %w", err)
	}
	if err := c.createHub(ctx); err != nil {
		return fmt.Errorf("creating the hub: %w", err)
	}
	if err := c.createCredentials(); err != nil {
		return fmt.Errorf("creating credentials: %w", err)
	}
	if len(c.Nodes) > 0 {
		if err := c.LoadImages(ctx, append([]Image{{Ref: pauseImage, Shell: true}}, c.options.Images...)...); err != nil {
			return err
		}
	}
	if err := c.startControlPlane(ctx); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return c.InstallCRDs(ctx, c.options.CRDs...) })
	group.Go(func() error { return c.awaitControllerManager(ctx) })
	for _, node := range c.Nodes {
		group.Go(func() error { return node.join(ctx) })
	}
	return group.Wait()
}

// Stop ends every process of the cluster and removes its state. A second call does nothing.
func (c *Cluster) Stop() error {
	c.mu.Lock()
	processes, again := c.processes, c.stopped
	c.stopped = true
	c.mu.Unlock()
	if again {
		return nil
	}
	for _, process := range slices.Backward(processes) {
		_ = process.Signal(os.Kill)
	}
	for _, node := range c.Nodes {
		node.release()
	}
	c.hub.close()
	return c.janitor.finish()
}

// Node returns the node of that name, or nil.
func (c *Cluster) Node(name string) *Node {
	if i := slices.IndexFunc(c.Nodes, func(n *Node) bool { return n.Name == name }); i >= 0 {
		return c.Nodes[i]
	}
	return nil
}

// SaveLogs copies the logs of every process and pod, and the audit log, to a
// new directory that outlives the cluster.
func (c *Cluster) SaveLogs() (dir string, err error) {
	if dir, err = os.MkdirTemp("", "keelson-logs-"); err != nil {
		return "", err
	}
	for _, node := range c.Nodes {
		// Pods come and go during the copy, and a node may never have started.
		_ = os.CopyFS(filepath.Join(dir, node.Name+"-pods"), os.DirFS(node.Path("/var/log/pods")))
	}
	return dir, os.CopyFS(dir, os.DirFS(logDir))
}

// await retries a check until it passes, the process that should make it pass
// has ended, or a generous time is up.
func await(ctx context.Context, what string, process *Process, check func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, 90*time.Second)
	defer cancel()
	var ended <-chan struct{}
	if process != nil {
		ended = process.Done()
	}
	for {
		err := check(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-ended:
			return fmt.Errorf("waiting for %s: the process ended:\n%s", what, Tail(process.LogFile, 10))
		case <-ctx.Done():
			return fmt.Errorf("waiting for %s: %w (last: %w)", what, ctx.Err(), err)
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// output runs a command and returns its standard output. An error quotes its standard error.
func output(cmd *exec.Cmd) (string, error) {
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s: %w: %s", cmd, err, exit.Stderr)
	}
	return string(out), err
}
