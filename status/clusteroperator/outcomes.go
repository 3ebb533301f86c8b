package clusteroperator

import (
	"cmp"
	"context"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/klog/v2"

	"github.com/keelson-project/keelson/status"
)

// A Sender takes mutators. A Monitor is one.
type Sender interface {
	Send(name, key string, mutator Mutator)
}

// Outcomes reports a ClusterOperator from nothing more than whether each sync failed.
type Outcomes struct {
	// Name is the ClusterOperator's.
	Name string
	// Versions are published, with Available, when the warm-up ends.
	Versions []status.Version
	// WarmUp is how many syncs it takes, of which Good must succeed. Zero means 10, and half of WarmUp.
	WarmUp, Good int
	// Window is how many failures in a row are Degraded, which lasts until most
	// of that many latest syncs have succeeded. Zero means 5.
	Window int
	// Related, if set, is asked after each sync for the whole list of related
	// objects. If it fails, the list stays as it is.
	Related func() ([]configv1.ObjectReference, error)
}

// Follow reports until the channel is closed or the context ends. Nil is a good sync.
func (o Outcomes) Follow(ctx context.Context, sender Sender, syncs <-chan error) {
	o.WarmUp, o.Window = cmp.Or(o.WarmUp, 10), cmp.Or(o.Window, 5)
	o.Good = cmp.Or(o.Good, (o.WarmUp+1)/2)
	var seen tally
	for {
		sender.Send(o.Name, "outcomes", seen.mutator(o.Versions))
		select {
		case <-ctx.Done():
			return
		case err, open := <-syncs:
			if !open {
				return
			}
			seen = seen.after(err, o)
			o.sendRelated(ctx, sender)
		}
	}
}

func (o Outcomes) sendRelated(ctx context.Context, sender Sender) {
	if o.Related == nil {
		return
	}
	related, err := o.Related()
	if err != nil {
		klog.FromContext(ctx).Error(err, "Listing related objects failed", "clusterOperator", o.Name)
		return
	}
	sender.Send(o.Name, "outcomes-related", func(b *Builder) { b.WithoutRelated(b.Status().RelatedObjects...).WithRelated(related...) })
}

// A tally is what the syncs so far add up to.
type tally struct {
	total, good int
	// recent says which of the latest syncs succeeded.
	recent []bool
	warm   bool
	// judged is false until the window shows either health or failure, so that
	// a restart does not clear Degraded.
	judged bool
	// failure is the error that set Degraded. Later ones would each cost a write.
	failure error
}

func (t tally) after(err error, o Outcomes) tally {
	t.total++
	if err == nil {
		t.good++
	}
	t.recent = slices.Concat(t.recent[max(len(t.recent)+1-o.Window, 0):], []bool{err == nil})
	succeeded := 0
	for _, ok := range t.recent {
		if ok {
			succeeded++
		}
	}
	switch {
	case succeeded == 0 && len(t.recent) == o.Window:
		t.judged, t.failure = true, cmp.Or(t.failure, err)
	case 2*succeeded > o.Window:
		t.judged, t.failure = true, nil
	}
	t.warm = t.warm || (t.total >= o.WarmUp && t.good >= o.Good && t.failure == nil)
	return t
}

func (t tally) mutator(versions []status.Version) Mutator {
	return func(b *Builder) {
		if t.judged {
			b.WithConditions(status.Fail(t.failure).Degraded(status.Degraded))
		}
		if t.warm {
			b.WithVersions(versions...).WithConditions(
				status.Condition(status.Available, true, status.ReasonAsExpected, ""),
				status.Condition(status.Progressing, false, status.ReasonAsExpected, ""))
			return
		}
		for _, version := range versions {
			if serving := b.Version(version.Name); serving != "" && serving != version.Version {
				b.WithConditions(status.Condition(status.Progressing, true, status.ReasonRollingOut, "moving to version "+version.Version))
			}
		}
	}
}
