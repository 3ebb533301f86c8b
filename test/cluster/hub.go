package cluster

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"os"
	"strings"
	"time"
)

// Addresses inside the cluster.
const (
	// HubIP is the hub's own, and the nodes' gateway.
	HubIP = "10.77.0.1"
	// APIIP is where kubelets and clients find the API server.
	APIIP = "10.77.0.2"
	// ServiceIP belongs to the kubernetes Service. It works on nodes and in pods.
	ServiceIP = "10.96.0.1"
	// APIURL is the server in every kubeconfig.
	APIURL = "https://" + apiAddress

	apiAddress = APIIP + ":6443"
)

// HubScript runs its arguments in the hub as the administrator, for use from a shell.
const HubScript = Dir + "/hub"

func (c *Cluster) createHub(ctx context.Context) (err error) {
	if c.hub, err = newNetns(); err != nil {
		return err
	}
	script := fmt.Sprintf("#!/bin/sh\nPATH=$PATH:%s:%s/bin KUBECONFIG=%s KUBECACHEDIR=%s/.kube/cache exec nsenter --net=%s \"$@\"\n",
		commandDir, toolsPrefix, AdminKubeconfig, Dir, c.hub.path())
	if err := os.WriteFile(HubScript, []byte(script), 0o700); err != nil {
		return err
	}
	return c.hub.ip(ctx,
		"link set lo up",
		// Without an address of its own, a bridge changes it as nodes come and go.
		"link add br0 address 02:00:00:00:00:00 type bridge",
		"address add "+HubIP+"/24 dev br0",
		"address add "+APIIP+"/32 dev br0",
		"link set br0 up")
}

// Dial connects from the hub to an IP address and port: of the API server, a node or a pod.
func (c *Cluster) Dial(ctx context.Context, network, address string) (conn net.Conn, err error) {
	// A name would be looked up by other threads, outside the hub.
	if _, err := netip.ParseAddrPort(address); err != nil {
		return nil, fmt.Errorf("the hub dials only IP addresses: %w", err)
	}
	dialer := net.Dialer{Timeout: 5 * time.Second}
	err = c.hub.do(func() (err error) {
		conn, err = dialer.DialContext(ctx, network, address)
		return err
	})
	return conn, err
}

// Run runs a command in the hub, with the administrator's KUBECONFIG, and returns its standard output.
func (c *Cluster) Run(ctx context.Context, name string, args ...string) (string, error) {
	return c.hub.run(ctx, "", name, args...)
}

// Apply applies YAML or JSON manifests as the administrator.
func (c *Cluster) Apply(ctx context.Context, manifests ...string) error {
	_, err := c.hub.run(ctx, strings.Join(manifests, "\n---\n"), "kubectl", "apply", "--server-side", "--force-conflicts", "-f", "-")
	return err
}
