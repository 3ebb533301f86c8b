package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"

	"golang.org/x/sync/errgroup"
)

const pauseImage = "localhost/pause:1"

// An Image is a container image made from programs on the host.
type Image struct {
	// Ref is its name, such as localhost/operand:1. The kubelet always pulls the tag "latest", and fails.
	Ref string
	// Programs, given by path or by name, go in /usr/bin along with the shared libraries that they need.
	Programs []string
	// Shell adds bash and busybox's commands in /bin.
	Shell bool
}

// LoadImages puts images on every node. A node that is off gets them when it boots.
func (c *Cluster) LoadImages(ctx context.Context, images ...Image) error {
	file, err := os.CreateTemp(Dir, "images-*.tar")
	if err != nil {
		return err
	}
	if err := errors.Join(writeArchive(ctx, file, images), file.Close()); err != nil {
		return fmt.Errorf("packing images: %w", err)
	}
	c.mu.Lock()
	c.archives = append(c.archives, file.Name())
	c.mu.Unlock()

	var group errgroup.Group
	for _, node := range c.Nodes {
		group.Go(func() error {
			node.mu.Lock()
			defer node.mu.Unlock()
			return node.importImages(ctx)
		})
	}
	return group.Wait()
}

func (n *Node) importImages(ctx context.Context) error {
	n.cluster.mu.Lock()
	archives := n.cluster.archives
	n.cluster.mu.Unlock()
	for ; n.power != nil && n.loaded < len(archives); n.loaded++ {
		if _, err := n.power.run(ctx, "ctr", "--namespace=k8s.io", "images", "import", archives[n.loaded]); err != nil {
			return fmt.Errorf("loading images on %s: %w", n.Name, err)
		}
	}
	return nil
}
