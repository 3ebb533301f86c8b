package certsyncpod

import (
	"context"
	"errors"
	"time"

	"github.com/openshift/library-go/pkg/operator/events"
	corev1 "k8s.io/api/core/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/util/workqueue"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/internal/discreet"
	"github.com/keelson-project/keelson/node/internal/certs"
)

// Reasons of events.
const (
	reasonUpdated = "CertificateUpdated"
	reasonRemoved = "CertificateRemoved"
	reasonFailed  = "CertificateUpdateFailed"
)

const (
	// readTimeout bounds how long an API that hangs keeps the lock from an installer.
	readTimeout           = 5 * time.Second
	firstRetry, lastRetry = 100 * time.Millisecond, 15 * time.Second
)

type syncer struct {
	client         corev1client.CoreV1Interface
	namespace, dir string
	recorder       events.Recorder
}

// run syncs until ctx ends. Each certificate has its own back-off, so one that
// fails delays no other.
func (s syncer) run(ctx context.Context, inputs api.Inputs) (err error) {
	attendance, err := certs.Attend(ctx, s.dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, attendance.Close()) }()

	queue := workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[certificate](firstRetry, lastRetry))
	context.AfterFunc(ctx, queue.ShutDown)
	for _, source := range []*source{
		{content.ConfigMaps, inputs.ConfigMaps, newInformer(s.client.ConfigMaps(s.namespace), &corev1.ConfigMap{})},
		{content.Secrets, inputs.Secrets, newInformer(s.client.Secrets(s.namespace), &corev1.Secret{})},
	} {
		if err := source.watch(ctx, queue.Add); err != nil {
			return err
		}
	}
	for {
		next, ended := queue.Get()
		if ended {
			return nil
		}
		if err := s.sync(ctx, next); err != nil && ctx.Err() == nil {
			s.recorder.Warningf(reasonFailed, "Cannot sync %s: %v", next, err)
			queue.AddRateLimited(next)
		} else {
			queue.Forget(next)
		}
		queue.Done(next)
	}
}

func (s syncer) sync(ctx context.Context, c certificate) (err error) {
	dir, err := certs.Lock(ctx, s.dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, dir.Unlock()) }()
	if settled, err := s.settled(dir, c); settled || err != nil {
		return err
	}

	ctx, cancel := context.WithTimeout(discreet.Context(ctx), readTimeout)
	defer cancel()
	live, err := certs.Fetch(ctx, s.client, s.namespace, c.inputs())
	if err != nil {
		return err
	}
	var changed bool
	switch {
	case len(live) > 0:
		if changed, err = dir.Sync(live[0]); changed {
			s.recorder.Eventf(reasonUpdated, "Wrote %s", c)
		}
	case c.Optional:
		if changed, err = dir.Remove(c.source.kind, c.Name); changed {
			s.recorder.Eventf(reasonRemoved, "Removed %s, which is optional and gone from the API", c)
		}
	default:
		// Not an error, for a retry cannot help: the watch tells of its return.
		s.recorder.Warningf(reasonFailed, "%s is required and not in the API; its files are kept", c)
	}
	return err
}

// settled reports whether the cache and the disk agree. If the cache is behind,
// its next event brings another look.
func (s syncer) settled(dir *certs.Dir, c certificate) (bool, error) {
	if cached, found := c.cached(s.namespace); found {
		return dir.Holds(cached)
	}
	onDisk, err := dir.Has(c.source.kind, c.Name)
	return c.Optional && !onDisk, err
}
