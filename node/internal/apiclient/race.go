package apiclient

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"
)

// ServerName is in every API server's certificate, which its own address need not be.
const ServerName = "kubernetes.default.svc"

const (
	// headStart spares the other servers a handshake when the first answers promptly.
	headStart   = 100 * time.Millisecond
	dialTimeout = 5 * time.Second
)

// A race connects to the first server to finish a handshake. A port that is
// held but not served therefore loses.
type race struct {
	config *tls.Config
	// serverName is for the address that the client is configured with.
	serverName string
	round      atomic.Int64

	mu sync.Mutex
	// order is the order of starting. Empty stands for the configured address.
	order  []string
	winner string
	// conns are several when requests dial at once; the transport keeps any one.
	conns []net.Conn
}

func newRace(config *rest.Config, endpoints []string) (*race, error) {
	for _, endpoint := range endpoints {
		if _, _, err := net.SplitHostPort(endpoint); err != nil {
			return nil, fmt.Errorf("API endpoint: %w", err)
		}
	}
	tlsConfig, err := rest.TLSConfigFor(config)
	if err != nil {
		return nil, err
	}
	if tlsConfig == nil {
		tlsConfig = &tls.Config{MinVersion: tls.VersionTLS12}
	}
	tlsConfig.NextProtos = []string{"h2", "http/1.1"}
	return &race{config: tlsConfig, serverName: config.ServerName, order: append([]string{""}, endpoints...)}, nil
}

type finish struct {
	endpoint string
	conn     net.Conn
	err      error
}

func (r *race) dial(ctx context.Context, network, configured string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	r.mu.Lock()
	order := slices.Clone(r.order)
	r.mu.Unlock()

	finishes := make(chan finish, len(order))
	for place, endpoint := range order {
		go func() {
			select {
			case <-ctx.Done():
			case <-time.After(time.Duration(place) * headStart):
			}
			dialer, address := tls.Dialer{Config: r.config.Clone()}, configured
			if dialer.Config.ServerName = r.serverName; endpoint != "" {
				dialer.Config.ServerName, address = ServerName, endpoint
			}
			conn, err := dialer.DialContext(ctx, network, address)
			finishes <- finish{endpoint, conn, err}
		}()
	}
	var first *finish
	var failures error
	for range order {
		switch next := <-finishes; {
		case next.err != nil:
			failures = errors.Join(failures, next.err)
		case first == nil:
			first = &next
			cancel()
		default:
			_ = next.conn.Close()
		}
	}
	if first == nil {
		return nil, failures
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.winner, r.conns = first.endpoint, append(r.conns, first.conn)
	return first.conn, nil
}

// redial gives up the connections of a round in which a request failed. Its
// winner goes to the back: a server that has lost its etcd still shakes hands first.
func (r *race) redial(round int64) {
	if !r.round.CompareAndSwap(round, round+1) {
		return // the failure was on a connection that has been given up already
	}
	r.mu.Lock()
	conns := r.conns
	if r.conns = nil; len(conns) > 0 {
		r.order = append(slices.DeleteFunc(r.order, func(e string) bool { return e == r.winner }), r.winner)
	}
	r.mu.Unlock()
	for _, conn := range conns {
		_ = conn.Close()
	}
}
