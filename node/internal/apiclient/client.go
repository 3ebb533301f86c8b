// Package apiclient reaches the API from a node whose own API server, or whose
// route to the service address, may be gone.
package apiclient

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/keelson-project/keelson/internal/discreet"
)

const (
	// firstDeadline is a request's; it grows with each one missed, for a slow link.
	firstDeadline = 3 * time.Second
	firstPause    = 50 * time.Millisecond
	longestPause  = time.Second
)

// A Client talks to whichever API server answers first.
type Client struct {
	corev1client.CoreV1Interface
	race *race
}

// New returns an unthrottled client for the server in config and those at endpoints, as host:port.
func New(config *rest.Config, endpoints []string) (*Client, error) {
	race, err := newRace(config, endpoints)
	if err != nil {
		return nil, err
	}
	config = rest.CopyConfig(config)
	config.TLSClientConfig = rest.TLSClientConfig{}
	config.Transport = &http.Transport{
		DialTLSContext:    race.dial,
		ForceAttemptHTTP2: true,
		// A watch on a node that has lost power would otherwise look quiet for minutes.
		HTTP2: &http.HTTP2Config{SendPingTimeout: 2 * time.Second, PingTimeout: firstDeadline},
	}
	config.QPS = -1
	config.ContentType = runtime.ContentTypeProtobuf
	client, err := corev1client.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return &Client{CoreV1Interface: client, race: race}, nil
}

// Once makes requests under one deadline.
func (c *Client) Once(ctx context.Context, deadline time.Duration, request func(context.Context) error) error {
	attempt, cancel := context.WithTimeout(discreet.Context(ctx), deadline)
	defer cancel()
	round := c.race.round.Load()
	err := request(attempt)
	if ctx.Err() == nil && unavailable(err) {
		c.race.redial(round)
	}
	return err
}

// Retry repeats a request while the API fails to answer it, until ctx ends.
func (c *Client) Retry(ctx context.Context, request func(context.Context) error) error {
	deadline := firstDeadline
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		start := time.Now()
		err := c.Once(ctx, deadline, request)
		// An API server that has just started refuses everyone until its caches fill.
		if !unavailable(err) && !apierrors.IsForbidden(err) && !apierrors.IsUnauthorized(err) {
			return err
		}
		if time.Since(start) >= deadline {
			deadline += firstDeadline
		}
		klog.V(2).InfoS("Retrying", "err", err)
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w: %w", context.Cause(ctx), err)
		case <-time.After(pause):
		}
	}
}

// Permanent marks an error that is not the API's doing, so that Retry returns it.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return permanent{err}
}

type permanent struct{ error }

func (p permanent) Unwrap() error { return p.error }

func unavailable(err error) bool {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		code := status.Status().Code
		return code == http.StatusTooManyRequests || code >= http.StatusInternalServerError
	}
	_, ours := errors.AsType[permanent](err)
	return err != nil && !ours
}
