package remote

import (
	"context"
	"iter"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/notify"
	"github.com/keelson-project/keelson/internal/plugin/view"
)

const (
	// RetryInterval is the pause before a request that failed is made again.
	RetryInterval = time.Second
	// refreshInterval is the most time between two looks, for a watch that is forbidden or has died in silence.
	refreshInterval = 5 * time.Second
	lookTimeout     = 10 * time.Second
)

// A Look is one attempt to Load.
type Look struct {
	view.Snapshot
	Began time.Time
	Err   error
}

// Follow looks at once, after each change, and when again fires, until the context ends.
// Changes that come within pace of a look share the next one.
//
// Watches only say when to look. A cache of their events could be older than
// the user's last write, and would need mending after each outage.
func (c *Client) Follow(ctx context.Context, target view.Target, pace time.Duration, again <-chan time.Time) iter.Seq[Look] {
	return func(yield func(Look) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		changed := c.watchAll(ctx, target)
		for {
			look := c.look(ctx, target)
			if ctx.Err() != nil || !yield(look) {
				return
			}
			patience := refreshInterval
			if look.Err != nil {
				patience = RetryInterval
			}
			select {
			case <-ctx.Done():
				return
			case <-again:
			case <-time.After(patience):
			case <-changed:
				time.Sleep(pace - time.Since(look.Began))
			}
		}
	}
}

func (c *Client) look(ctx context.Context, target view.Target) Look {
	ctx, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	look := Look{Began: time.Now()}
	look.Snapshot, look.Err = c.Load(ctx, target)
	return look
}

func (c *Client) watchAll(ctx context.Context, target view.Target) <-chan struct{} {
	changed := make(notify.Flag, 1)
	keep := func(open func(context.Context, metav1.ListOptions) (watch.Interface, error), options metav1.ListOptions) {
		// With no resource version a watch begins with what exists, so nothing is missed in between.
		go wait.UntilWithContext(ctx, func(ctx context.Context) {
			watcher, err := open(ctx, options)
			if err != nil {
				return
			}
			defer watcher.Stop()
			defer context.AfterFunc(ctx, watcher.Stop)()
			for range watcher.ResultChan() {
				changed.Raise()
			}
		}, RetryInterval)
	}
	named := func(name string) metav1.ListOptions {
		return metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector(metav1.ObjectNameField, name).String()}
	}
	configMaps := c.Core.ConfigMaps(target.Namespace)
	keep(configMaps.Watch, named(api.ReportConfigMap(target.Name)))
	keep(configMaps.Watch, named(api.IntentConfigMap(target.Name)))
	keep(configMaps.Watch, metav1.ListOptions{LabelSelector: revisionSelector})
	keep(c.Core.Pods(target.Namespace).Watch, metav1.ListOptions{LabelSelector: api.LabelRevision})
	if target.Set != "" {
		keep(c.Sets.Watch, named(target.Set))
	}
	return changed
}
