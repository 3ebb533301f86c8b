// Package loop runs a controller's sync whenever something that it watches
// changes or a deadline that it set passes, and posts each result.
package loop

import (
	"context"
	"errors"
	"time"

	"github.com/openshift/library-go/pkg/controller/factory"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/keelson-project/keelson/controllers/operand"
	"github.com/keelson-project/keelson/internal/discreet"
	"github.com/keelson-project/keelson/internal/notify"
	"github.com/keelson-project/keelson/status"
)

const (
	firstBackoff = 100 * time.Millisecond
	maxBackoff   = 10 * time.Second
	// tolerance is how long an error that a retry may cure goes unreported.
	tolerance = 10 * time.Second
	// syncTimeout ends a request that hangs. It leaves room to copy the largest revision.
	syncTimeout = 2 * time.Minute
)

// A Sync is one pass of a controller, over the operator's resource as cached.
// An error is retried with backoff, unless it is a status.Terminal. A conflict
// or operand.ErrStale only means that the pass is repeated.
type Sync func(ctx context.Context, state operand.State) status.Result

// Config describes a controller.
type Config struct {
	Source status.Source
	// Informers wake the controller, as the operator's resource always does.
	// The first sync waits until all are filled.
	Informers []cache.SharedInformer
	Sync      Sync
	// Subscribe, if set, arranges for further calls of wake, until the context ends.
	Subscribe func(ctx context.Context, wake func())
}

// A Controller is a running Config. It does nothing while the operator is not managed.
type Controller struct {
	config   Config
	operand  *operand.Operand
	reporter *status.Reporter
	wakeups  notify.Flag

	backoff      time.Duration
	failingSince time.Time
}

var _ factory.Controller = &Controller{}

// New declares the controller's source on the operand's Board.
func New(o *operand.Operand, config Config) *Controller {
	return &Controller{config: config, operand: o, reporter: o.Board.Declare(config.Source), wakeups: notify.NewFlag()}
}

// Name returns the name of the controller's source.
func (c *Controller) Name() string { return c.config.Source.Name }

// Run syncs until the context ends. There is always one worker.
func (c *Controller) Run(ctx context.Context, _ int) {
	defer utilruntime.HandleCrashWithContext(ctx)
	if !c.watch(ctx) {
		return
	}
	if c.config.Subscribe != nil {
		c.config.Subscribe(ctx, c.wakeups.Raise)
	}
	for {
		var deadline <-chan time.Time
		if delay := c.next(c.sync(ctx)); delay > 0 {
			deadline = time.After(delay)
		}
		select {
		case <-ctx.Done():
			return
		case <-c.wakeups:
		case <-deadline:
		}
	}
}

// Sync runs one pass, for tests.
func (c *Controller) Sync(ctx context.Context, _ factory.SyncContext) error { return c.sync(ctx).Err() }

// watch returns once the caches are filled.
func (c *Controller) watch(ctx context.Context) bool {
	err := c.operand.Resource.Watch(ctx, c.wakeups.Raise)
	var filled []cache.DoneChecker
	for _, informer := range c.config.Informers {
		err = errors.Join(err, notify.OnInformer(ctx, informer, c.wakeups.Raise))
		filled = append(filled, informer.HasSyncedChecker())
	}
	if err != nil {
		klog.ErrorS(err, "Cannot watch", "controller", c.Name())
		return false
	}
	return cache.WaitFor(ctx, "", filled...)
}

func (c *Controller) sync(ctx context.Context) status.Result {
	state, err := c.operand.Resource.Read()
	if apierrors.IsNotFound(err) || err == nil && !state.Managed() {
		return status.Result{}
	}
	result := status.Fail(err)
	if err == nil {
		bounded, cancel := context.WithTimeout(discreet.Context(ctx), syncTimeout)
		defer cancel()
		result = c.config.Sync(bounded, state)
	}
	if ctx.Err() == nil && c.worthReporting(result) {
		c.reporter.Report(result)
	}
	return result
}

func (c *Controller) worthReporting(result status.Result) bool {
	if !result.Retry() {
		c.failingSince = time.Time{}
		return true
	}
	err, now := result.Err(), c.operand.Clock.Now()
	if operand.Outdated(err) {
		klog.V(4).InfoS("Deciding again on newer state", "controller", c.Name(), "cause", err)
		return false
	}
	klog.ErrorS(err, "Sync failed", "controller", c.Name())
	if c.failingSince.IsZero() {
		c.failingSince = now
	}
	return now.Sub(c.failingSince) >= tolerance
}

func (c *Controller) next(result status.Result) time.Duration {
	if result.Retry() {
		c.backoff = min(max(2*c.backoff, firstBackoff), maxBackoff)
	} else {
		c.backoff = 0
	}
	return result.Next(c.backoff)
}
