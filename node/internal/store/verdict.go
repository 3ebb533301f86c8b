package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/node/internal/certs"
)

// certPatience bounds the wait for a syncer that holds its lock over a request
// to the very API server that a revert is about to bring back.
const certPatience = 15 * time.Second

// Prove makes the trial's revision the last known good, and gives up the way back.
func (l Locked) Prove(ctx context.Context, trial Trial) error {
	if err := l.unchanged(trial.Manifest); err != nil {
		return err
	}
	if err := l.link(Version{Revision: trial.Record.Revision}); err != nil {
		return err
	}
	if err := remove(l.recordPath()); err != nil {
		return err
	}
	tidyCerts(ctx, trial.Record.CertDir, (*certs.Dir).Confirm)
	return nil
}

// tidyCerts never stands in the way of a verdict.
func tidyCerts(ctx context.Context, path string, f func(*certs.Dir) error) {
	if path == "" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, certPatience)
	defer cancel()
	if err := withCerts(ctx, path, f); err != nil {
		klog.ErrorS(err, "Leaving the certificates as they are", "dir", path)
	}
}

// Condemn records a failure that leaves the manifest in place.
func (l Locked) Condemn(trial Trial, failure Problem) error {
	if err := l.unchanged(trial.Manifest); err != nil {
		return err
	}
	if trial.Record.Attempt == "" {
		return nil
	}
	trial.Record.Failure = &failure
	return l.save(trial.Record)
}

// WayBack returns the manifest that a failed trial may return to, or else why there is none.
func (s Store) WayBack(trial Trial) (*corev1.Pod, error) {
	good := s.LastGood()
	proven := s.intact(good)
	switch {
	case !trial.Record.Served:
		return nil, errors.New("the node was not known to serve before it")
	case good == Version{} || good.Revision == trial.Record.Revision:
		return nil, errors.New("the node has no other proven revision")
	case proven == nil:
		return nil, fmt.Errorf("the files of %s are missing or altered", good)
	case !trial.Record.RevertAcrossImages && !slices.Equal(content.Images(proven), content.Images(trial.Manifest)):
		return nil, fmt.Errorf("%s has other images", good)
	}
	return proven, nil
}

// Revert puts the manifest from WayBack in the place of the trial's, and returns it as written.
func (l Locked) Revert(ctx context.Context, trial Trial, proven *corev1.Pod, failure Problem, from Handover) (*corev1.Pod, error) {
	if err := l.unchanged(trial.Manifest); err != nil {
		return nil, err
	}
	record := trial.Record
	record.Failure, record.Fallback = &failure, from
	return l.fallBack(ctx, record, proven, func() error { return l.unchanged(trial.Manifest) })
}

// fallBack puts the last known good manifest in place. Only that last write must
// succeed: a node that serves again matters more than any of the others.
func (l Locked) fallBack(ctx context.Context, record Record, proven *corev1.Pod, allowed func() error) (*corev1.Pod, error) {
	fallback := proven.DeepCopy()
	fallback.UID = ""
	if record.Revision != 0 {
		fallback = annotated(fallback, api.FallbackForRevision, api.FormatRevision(record.Revision))
		fallback.Annotations[api.FallbackReason] = record.Failure.Reason
		fallback.Annotations[api.FallbackMessage] = record.Failure.Message
	}
	var lesser error
	if record.Attempt != "" {
		fallback = annotated(fallback, api.AnnotationAttempt, record.Attempt)
		lesser = l.save(record)
	}
	tidyCerts(ctx, record.CertDir, func(dir *certs.Dir) error { return dir.Undo(record.Revision) })
	if err := errors.Join(lesser, l.revertFurther(record.Revision, l.Proven())); err != nil {
		klog.ErrorS(err, "Reverting the operand regardless")
	}
	return fallback, l.replace(fallback, allowed)
}

// revertFurther leaves the monitor alone, which may be the caller.
func (l Locked) revertFurther(failed, proven int32) (err error) {
	wanted := l.further(proven)
	for _, manifest := range wanted {
		path := l.inManifests(manifest.File)
		if !manifest.Monitor() && !sameContent(readPod(path), manifest.Pod) {
			err = errors.Join(err, writePod(path, manifest.Pod))
		}
	}
	for _, file := range l.leftOver(wanted, failed, l.OnDisk()) {
		if file != l.monitorFile() {
			err = errors.Join(err, remove(l.inManifests(file)))
		}
	}
	return err
}

// Reoffer makes the manifest in place a new pod to the kubelet, and changes nothing else.
func (l Locked) Reoffer(manifest *corev1.Pod, mark string) error {
	return l.replace(annotated(manifest, api.AnnotationNudge, mark), func() error { return l.unchanged(manifest) })
}

// SetStandIn writes a pod beside the manifest in place, for a kubelet that will not start that one.
func (l Locked) SetStandIn(manifest, standIn *corev1.Pod) error {
	if err := l.unchanged(manifest); err != nil {
		return err
	}
	return writePod(l.inManifests(l.standInFile()), standIn)
}

// RemoveStandIn undoes SetStandIn.
func (l Locked) RemoveStandIn() error { return remove(l.inManifests(l.standInFile())) }

// RemoveMonitor removes the startup monitor's manifest if it is still this one.
func (l Locked) RemoveMonitor(monitor *corev1.Pod) error {
	path := l.inManifests(l.monitorFile())
	if !same(readPod(path), monitor) {
		return nil
	}
	return remove(path)
}

// InstalledAt is when the manifest in place was written, by the node's clock.
func (s Store) InstalledAt() time.Time {
	info, err := os.Stat(s.ManifestPath())
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}
