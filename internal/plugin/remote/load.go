package remote

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/plugin/view"
	"github.com/keelson-project/keelson/status/nodereport"
)

// revisionSelector picks revisions' own ConfigMaps, and none of the copies that Keelson made.
const revisionSelector = api.LabelControllerInstance + ",!" + api.LabelRevisionOf

// Load reads all that is known of a static pod. No read is older than the call.
func (c *Client) Load(ctx context.Context, target view.Target) (view.Snapshot, error) {
	var revisions []view.Stored
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		revisions, err = c.revisions(ctx, target)
		return err
	})
	var s view.Snapshot
	group.Go(func() (err error) {
		s, err = c.loadPresent(ctx, target)
		return err
	})
	err := group.Wait()
	s.Revisions = revisions
	return s, err
}

// LoadAll is Load for a list. It reads revisions only where the report does not say which is the latest.
func (c *Client) LoadAll(ctx context.Context, targets []view.Target) ([]view.Snapshot, error) {
	snapshots := make([]view.Snapshot, len(targets))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrentReads)
	for i, target := range targets {
		group.Go(func() (err error) {
			s := &snapshots[i]
			if *s, err = c.loadPresent(ctx, target); err == nil && s.Legacy() {
				s.Revisions, err = c.revisions(ctx, target)
			}
			return err
		})
	}
	return snapshots, group.Wait()
}

func (c *Client) loadPresent(ctx context.Context, target view.Target) (view.Snapshot, error) {
	s, configMaps := view.Snapshot{Target: target}, c.Core.ConfigMaps(target.Namespace)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		report, err := configMaps.Get(ctx, api.ReportConfigMap(target.Name), metav1.GetOptions{})
		if err != nil {
			return err
		}
		s.Target, _ = targetOf(report) // its set may have been made anew
		if s.Report, err = nodereport.Decode(report.Data[nodereport.Key]); err != nil {
			return fmt.Errorf("ConfigMap %s/%s: %w", report.Namespace, report.Name, err)
		}
		s.Mirrors, err = c.mirrors(ctx, target, s.NodeNames())
		return err
	})
	group.Go(func() error {
		holder, err := configMaps.Get(ctx, api.IntentConfigMap(target.Name), metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return nil
		} else if err == nil {
			s.Intent, s.IntentError = decodeIntent(holder)
		}
		return err
	})
	if target.Set != "" {
		group.Go(func() (err error) {
			s.Set, err = c.set(ctx, target.Set)
			return err
		})
	}
	err := group.Wait()
	return s, err
}

func (c *Client) revisions(ctx context.Context, target view.Target) ([]view.Stored, error) {
	list, err := c.Core.ConfigMaps(target.Namespace).List(ctx, metav1.ListOptions{LabelSelector: revisionSelector})
	if err != nil {
		return nil, err
	}
	var revisions []view.Stored
	for i := range list.Items {
		if stored, ok := view.StoredFrom(target.Scope, &list.Items[i]); ok {
			revisions = append(revisions, stored)
		}
	}
	slices.SortFunc(revisions, func(a, b view.Stored) int { return cmp.Compare(a.Number, b.Number) })
	return revisions, nil
}

// mirrors returns nil if the user may not list pods.
func (c *Client) mirrors(ctx context.Context, target view.Target, nodes []string) (map[string]*corev1.Pod, error) {
	pods := c.Core.Pods(target.Namespace)
	list, err := pods.List(ctx, metav1.ListOptions{LabelSelector: api.LabelRevision})
	if apierrors.IsForbidden(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	byName := map[string]*corev1.Pod{}
	for i := range list.Items {
		byName[list.Items[i].Name] = &list.Items[i]
	}
	found := make([]*corev1.Pod, len(nodes))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrentReads)
	for i, node := range nodes {
		name := api.MirrorPod(target.Name, node)
		if found[i] = byName[name]; found[i] != nil {
			continue
		}
		group.Go(func() error { // a pod that has yet to be adopted has no label
			pod, err := pods.Get(ctx, name, metav1.GetOptions{})
			if unavailable(err) {
				return nil
			}
			found[i] = pod
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	mirrors := map[string]*corev1.Pod{}
	for i, node := range nodes {
		mirrors[node] = found[i]
	}
	return mirrors, nil
}
