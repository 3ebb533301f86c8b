package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
)

// LoadImages puts images on this node alone, which must be on.
func (n *Node) LoadImages(ctx context.Context, images ...Image) error {
	file, err := os.CreateTemp(Dir, "images-*.tar")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(writeArchive(ctx, file, images), file.Close()); err != nil {
		return fmt.Errorf("packing images: %w", err)
	}
	_, err = n.Run(ctx, "ctr", "--namespace=k8s.io", "images", "import", file.Name())
	return err
}
