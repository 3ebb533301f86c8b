package cluster

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Build compiles a main package, given by import path, into a static program
// of that name, and returns its path. Flags go to `go build`. The program is
// kept in the user's cache directory, so an unchanged one is not linked again.
func Build(ctx context.Context, name, pkg string, flags ...string) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	module, err := output(exec.CommandContext(ctx, "go", "env", "GOMOD"))
	if err != nil {
		return "", err
	}
	key := sha256.Sum256([]byte(module + pkg + strings.Join(flags, " ")))
	path := filepath.Join(cache, "keelson", fmt.Sprintf("%x", key[:8]), name)
	args := append([]string{"build", "-buildvcs=false", "-ldflags=-s -w", "-o", path}, flags...)
	cmd := exec.CommandContext(ctx, "go", append(args, pkg)...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	_, err = output(cmd)
	return path, err
}
