// Package nodecmd is the command that an administrator runs on a node, as root
// and with no API. It shows what is installed there, and goes back to an earlier
// revision. It works for any operator's static pods, library-go's included.
package nodecmd

import (
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	utilnet "k8s.io/apimachinery/pkg/util/net"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/terminal"
	"github.com/keelson-project/keelson/node/internal/store"
)

// New returns the command "node".
func New() *cobra.Command {
	h := &host{}
	cmd := &cobra.Command{
		Use:   "node",
		Short: "Inspect and recover this node's static pods, with no API",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	flags := cmd.PersistentFlags()
	flags.StringVar(&h.disk.ResourceDir, api.FlagResourceDir, api.ResourceDir, "the directory of revisions")
	flags.StringVar(&h.disk.ManifestDir, api.FlagManifestDir, api.ManifestDir, "the kubelet's static pod directory")
	flags.StringVar(&h.disk.LockFile, api.FlagLockFile, "", "the node's lock (default: the operand's file in "+api.LockDir+")")
	flags.StringVar(&h.logDir, "pod-log-dir", api.PodLogDir, "the kubelet's pod log directory")
	flags.IPVar(&h.nodeIP, "node-ip", nil, "where to probe a host-network pod (default: the address of the default route)")
	cmd.AddCommand(newStatus(h), newRevert(h), newRemove(h))
	return cmd
}

// A host is the node as the flags describe it.
type host struct {
	// disk has no Pod.
	disk   store.Store
	logDir string
	nodeIP net.IP
}

// run adapts a command's body, whose errors may quote the disk.
func (h *host) run(body func(*cobra.Command, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) (err error) {
		cmd.SilenceUsage = true
		// The last-known-good link is written with this path.
		if h.disk.ResourceDir, err = filepath.Abs(h.disk.ResourceDir); err == nil {
			err = body(cmd, args)
		}
		if err != nil {
			return cleanError{err}
		}
		return nil
	}
}

type cleanError struct{ error }

func (e cleanError) Error() string { return terminal.Line(e.error.Error()) }
func (e cleanError) Unwrap() error { return e.error }

// address chooses as a kubelet does that is given no address.
func (h *host) address() string {
	if h.nodeIP != nil {
		return h.nodeIP.String()
	}
	if ip, err := utilnet.ChooseHostInterface(); err == nil {
		return ip.String()
	}
	return "127.0.0.1"
}

// find prefers an operand's own name to another's second one.
func (h *host) find(name string) (store.Store, error) {
	operands, err := h.disk.Operands()
	if err != nil {
		return store.Store{}, err
	}
	var known []string
	var found store.Store
	for _, operand := range operands {
		names := operand.Names()
		if name == names[0] || found.Pod == "" && name != "" && slices.Contains(names, name) {
			found = operand
		}
		known = append(known, names[0])
	}
	switch {
	case found.Pod != "":
		return found, nil
	case len(known) == 0:
		return found, fmt.Errorf("no static pod has revisions in %s", h.disk.ResourceDir)
	}
	return found, fmt.Errorf("no static pod %q on this node; it has %s", name, strings.Join(known, ", "))
}
