package etcd

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/keelson-project/keelson/test/cluster"
	"github.com/keelson-project/keelson/test/harness"
)

const (
	writeTimeout = 2 * time.Second
	readTimeout  = 10 * time.Second
)

// A client speaks to one member at a time, through etcd's JSON gateway.
type client struct{ transport *http.Transport }

func newClient(env *harness.Env) client {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(env.CA())
	// A connection for each request, so that each one tries the member's present certificate.
	return client{&http.Transport{
		DialContext: env.Dial, DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12},
	}}
}

// A keyValue is a put, a range if it has an End, or an item of the answer to one.
type keyValue struct {
	Key   []byte `json:"key"`
	Value []byte `json:"value,omitempty"`
	End   []byte `json:"range_end,omitempty"`
}

type answer struct {
	// Header comes only with success.
	Header *struct{}  `json:"header"`
	Items  []keyValue `json:"kvs"`
	// peer is the member's certificate.
	peer *x509.Certificate
}

func (c client) call(ctx context.Context, node *cluster.Node, method string, timeout time.Duration, argument keyValue) (a answer, err error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	body, err := json.Marshal(argument)
	if err != nil {
		return a, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url(node.IP, clientPort)+"/v3/kv/"+method, bytes.NewReader(body))
	if err != nil {
		return a, err
	}
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return a, err
	}
	defer func() { _ = response.Body.Close() }()
	if body, err = io.ReadAll(response.Body); err != nil {
		return a, err
	}
	if json.Unmarshal(body, &a) != nil || a.Header == nil {
		return a, fmt.Errorf("%s answered %s: %s", node.Name, response.Status, body)
	}
	a.peer = response.TLS.PeerCertificates[0]
	return a, nil
}

func (c client) put(ctx context.Context, node *cluster.Node, key, value string) error {
	_, err := c.call(ctx, node, "put", writeTimeout, keyValue{Key: []byte(key), Value: []byte(value)})
	return err
}

// list returns every key. The read is linearizable, and served from that member's own store.
func (c client) list(ctx context.Context, node *cluster.Node) (map[string]string, error) {
	a, err := c.call(ctx, node, "range", readTimeout, keyValue{Key: []byte{0}, End: []byte{0}})
	stored := make(map[string]string, len(a.Items))
	for _, item := range a.Items {
		stored[string(item.Key)] = string(item.Value)
	}
	return stored, err
}

func (c client) serves(ctx context.Context, node *cluster.Node, certificate []byte) bool {
	block, _ := pem.Decode(certificate)
	a, err := c.call(ctx, node, "range", readTimeout, keyValue{Key: []byte{0}})
	return err == nil && bytes.Equal(a.peer.Raw, block.Bytes)
}

func (c client) listens(ctx context.Context, node *cluster.Node) bool {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	connection, err := c.transport.DialContext(ctx, "tcp", address(node.IP, clientPort))
	return err == nil && connection.Close() == nil
}
