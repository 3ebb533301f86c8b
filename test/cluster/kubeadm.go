package cluster

import (
	"context"
	"fmt"
	"net"
	"strconv"

	"k8s.io/client-go/util/keyutil"
)

// ShareCA writes the cluster's CA and its key where kubeadm looks for them, so
// that the cluster trusts what kubeadm then issues on the node.
func (n *Node) ShareCA() error {
	key, err := keyutil.MarshalPrivateKeyToPEM(n.cluster.ca.key)
	if err != nil {
		return err
	}
	return writeFiles(map[string]string{
		n.Path("/etc/kubernetes/pki/ca.crt"): string(n.cluster.CA()),
		n.Path("/etc/kubernetes/pki/ca.key"): string(key),
	})
}

// DialLoopback connects to a port on the node's own 127.0.0.1, where kubeadm has the scheduler listen.
func (n *Node) DialLoopback(ctx context.Context, port int) (conn net.Conn, err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.power == nil {
		return nil, fmt.Errorf("node %s is powered off", n.Name)
	}
	err = n.power.netns.do(func() (err error) {
		conn, err = new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
		return err
	})
	return conn, err
}
