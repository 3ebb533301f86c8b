package cluster

import (
	"context"
	"errors"
	"io"
	"net"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

// A backend is an API server on a node.
type backend struct {
	address string
	client  kubernetes.Interface
}

// BalanceAPI stops the hub's API server. Until the context ends, each connection
// to APIIP goes to the next node that has a ready one on port 6443. Those must
// use EtcdURL and the cluster's CA. It returns when one of them serves.
func (c *Cluster) BalanceAPI(ctx context.Context) error {
	var backends []backend
	for _, node := range c.Nodes {
		config := rest.CopyConfig(c.Config)
		config.Host = net.JoinHostPort(node.IP, "6443")
		client, err := kubernetes.NewForConfig(config)
		if err != nil {
			return err
		}
		backends = append(backends, backend{config.Host, client})
	}
	if len(backends) == 0 {
		return errors.New("the cluster has no node to hand the API to")
	}
	c.StopAPI()
	var listener net.Listener
	if err := c.hub.do(func() (err error) {
		listener, err = net.Listen("tcp", apiAddress)
		return err
	}); err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	go func() {
		for turn := 0; ; turn++ {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go c.forward(ctx, conn, backends, turn)
		}
	}()
	return await(ctx, "a node's API server", nil, c.APIReady)
}

func (c *Cluster) forward(ctx context.Context, client net.Conn, backends []backend, turn int) {
	defer client.Close()
	for i := range backends {
		backend := backends[(turn+i)%len(backends)]
		if apiReady(ctx, backend.client) != nil {
			continue
		}
		server, err := c.Dial(ctx, "tcp", backend.address)
		if err != nil {
			continue
		}
		go func() {
			_, _ = io.Copy(server, client)
			_ = server.Close()
		}()
		_, _ = io.Copy(client, server)
		return
	}
}

func apiReady(ctx context.Context, client kubernetes.Interface) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	return client.Discovery().RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error()
}
