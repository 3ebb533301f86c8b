package startupmonitor

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/node/internal/confirm"
	"github.com/keelson-project/keelson/node/internal/evidence"
	"github.com/keelson-project/keelson/node/internal/store"
)

const (
	checkDeadline = 30 * time.Second
	retryInterval = 5 * time.Second
)

type monitor struct {
	store        store.Store
	revision     int32
	node, nodeIP string
	podLogDir    string
	timeout      time.Duration
	check        ReadinessChecker
}

// run outlasts a hold or a full disk rather than exit into the kubelet's back-off.
// When done it idles, because the kubelet restarts a static pod that exits.
func (m monitor) run(ctx context.Context) error {
	for ctx.Err() == nil {
		var again <-chan time.Time
		if err := m.watch(ctx); err != nil && ctx.Err() == nil {
			klog.ErrorS(err, "Trying again")
			again = time.After(retryInterval)
		}
		select {
		case <-ctx.Done():
		case <-again:
		}
	}
	return nil
}

// watch takes up whatever the disk shows, since the node may have lost power at any point.
func (m monitor) watch(ctx context.Context) error {
	var own, current *corev1.Pod
	var record store.Record
	var pending bool
	// Under the lock, an installer has written both manifests or neither.
	err := m.store.Update(ctx, func(l store.Locked) error {
		own, current = l.Monitor(m.revision), l.Manifest()
		record, pending = l.Pending(current)
		return nil
	})
	if err != nil || own == nil {
		return err
	}
	judge := m.judge(own)
	switch {
	case content.FallbackFor(current) == m.revision && pending:
		judge.SeeThrough(ctx, current, record.Fallback)
	case current == nil || content.Revision(current) != m.revision || content.FallbackFor(current) != 0:
		klog.InfoS("Another revision is in place", "revision", m.store.OnDisk())
	case pending:
		err = decide(ctx, judge, store.Trial{Manifest: current, Record: record})
	case m.store.Proven() != m.revision:
		err = decide(ctx, judge, store.Trial{Manifest: current, Record: m.presume(judge.Logs, current)})
	}
	if err := errors.Join(err, ctx.Err()); err != nil {
		return err
	}
	return m.store.Update(ctx, func(l store.Locked) error { return l.RemoveMonitor(own) })
}

func decide(ctx context.Context, judge confirm.Judge, trial store.Trial) error {
	outcome, err := judge.Run(ctx, trial)
	if errors.Is(err, store.ErrChanged) {
		klog.InfoS("Another manifest has taken the revision's place")
		return nil
	}
	if err == nil {
		klog.InfoS("Decided", "revision", trial.Record.Revision, "outcome", outcome.Phase)
	}
	return err
}

// presume stands in for the record that library-go's installer does not leave.
func (m monitor) presume(logs evidence.Logs, manifest *corev1.Pod) store.Record {
	record := store.Record{
		Revision: m.revision, Served: true, RevertAcrossImages: true,
		Swap: store.Handover{Grace: content.GracePeriod(manifest)},
	}
	pods, _ := logs.Read(manifest)
	for _, pod := range pods {
		if pod.Changed.Before(m.store.InstalledAt()) {
			record.Swap.OldPods = append(record.Swap.OldPods, pod.UID)
		}
	}
	return record
}

func (m monitor) judge(own *corev1.Pod) confirm.Judge {
	self := types.NamespacedName{Namespace: store.Namespace(own), Name: api.MirrorPod(own.Name, m.node)}
	judge := confirm.Judge{
		Store: m.store, NodeIP: m.nodeIP, Timeout: m.timeout, Monitor: true,
		Logs: evidence.Logs{Dir: m.podLogDir, Node: m.node, Self: self},
	}
	if m.check != nil {
		judge.Checker = m.ask
	}
	return judge
}

func (m monitor) ask(ctx context.Context) confirm.Check {
	ctx, cancel := context.WithTimeout(ctx, checkDeadline)
	defer cancel()
	switch ready, reason, message, err := m.check.IsReady(ctx, int(m.revision)); {
	case err != nil:
		return confirm.Check{Message: err.Error()}
	case ready:
		return confirm.Check{Ready: confirm.Yes}
	default:
		return confirm.Check{Ready: confirm.No, Reason: reason, Message: message}
	}
}
