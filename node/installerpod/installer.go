package installerpod

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/node/internal/apiclient"
	"github.com/keelson-project/keelson/node/internal/confirm"
	"github.com/keelson-project/keelson/node/internal/evidence"
	"github.com/keelson-project/keelson/node/internal/store"
)

const (
	// reportDeadline can be short, since the termination message repeats the report.
	reportDeadline = 30 * time.Second
	eventDeadline  = 2 * time.Second
	// terminationLimit is the kubelet's, which would cut the report's JSON.
	terminationLimit = 4096

	eventFailed = "StaticPodInstallerFailed"
)

type installer struct {
	options
	client *apiclient.Client
	logs   evidence.Logs
	// clock times a permit, and attendance the wait for one.
	clock      func() time.Duration
	attendance time.Duration

	self *apiclient.Pod
	// uid is that of this pod, once it has taken a report. A later pod of the same name is another installer's.
	uid types.UID
}

func (in *installer) run(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	in.self = in.client.WatchPod(ctx, types.NamespacedName{Namespace: in.namespace, Name: in.podName})
	report := fit(in.install(ctx))
	in.leave(report)
	klog.InfoS("Finished", "revision", in.revision, "phase", report.Phase, "reason", report.Reason, "message", report.Message)
	if ctx.Err() == nil {
		in.publish(ctx, report)
	}
	if report.Phase != api.PhaseConfirmed {
		return errors.New(in.describe(report))
	}
	return nil
}

func (in *installer) install(ctx context.Context) api.Report {
	stage, err := in.stage(ctx)
	if err != nil {
		return failure(errors.Join(err, ctx.Err()))
	}
	defer func() {
		if err := stage.Close(); err != nil {
			klog.ErrorS(err, "Leaving scratch files to the next installer")
		}
	}()
	klog.InfoS("Staged", "revision", in.revision)
	operand := stage.Pod()
	mirror := in.client.WatchPod(ctx, types.NamespacedName{Namespace: store.Namespace(operand), Name: api.MirrorPod(operand.Name, in.node)})
	h := handshake{installer: in, stage: stage, health: &health{installer: in, operand: operand, mirror: mirror}}
	trial, report := h.run(ctx)
	if trial == nil {
		return report
	}
	klog.InfoS("In place", "revision", in.revision, "restarts", trial.Fresh)
	outcome, err := confirm.Judge{Store: in.store, Logs: in.logs, NodeIP: in.nodeIP, Mirror: mirror}.Run(ctx, *trial)
	report = api.Report{Phase: outcome.Phase, Reason: outcome.Reason, Message: outcome.Message}
	if err != nil {
		report = failure(errors.Join(err, ctx.Err()))
	}
	// The challenge stays, as the sign that the permit was used.
	report.Challenge = h.posted.Challenge
	report.OnDisk, report.InPlace = in.store.OnDisk(), in.store.Holds(trial.Manifest)
	if report.Phase == api.PhaseConfirmed {
		report.Health = api.HealthServing
	}
	return report
}

func failure(err error) api.Report {
	report := api.Report{Phase: api.PhaseFailed, Reason: api.ReasonInstallerError, Message: err.Error()}
	problem, forbidden := errors.AsType[*store.Problem](err)
	switch {
	case errors.Is(err, context.Canceled):
		report.Reason, report.Message = api.ReasonTerminated, "the installer was told to stop"
	case forbidden:
		report.Reason = problem.Reason
	case errors.Is(err, store.ErrDigest):
		report.Reason = api.ReasonDigestMismatch
	case errors.Is(err, store.ErrChanged):
		report.Reason = api.ReasonManifestChanged
	}
	return report
}

// fit shortens a report's texts until it fits a termination message.
func fit(report api.Report) api.Report {
	for len(report.Encode()) >= terminationLimit {
		longest := &report.Message
		for _, text := range []*string{&report.Drift, &report.Reason} {
			if len(*text) > len(*longest) {
				longest = text
			}
		}
		runes := []rune(*longest)
		*longest = string(runes[:len(runes)*3/4])
	}
	return report
}

// leave writes the termination message, which reaches the operator even if the API is down now.
func (o options) leave(report api.Report) {
	file, err := os.OpenFile(o.terminationLog, os.O_WRONLY|os.O_TRUNC, 0)
	if err == nil {
		_, err = file.WriteString(fit(report).Encode())
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		klog.ErrorS(err, "Cannot write the termination message")
	}
}

func reportMeta(uid types.UID, report api.Report) metav1.ObjectMeta {
	return metav1.ObjectMeta{UID: uid, Annotations: map[string]string{api.AnnotationReport: report.Encode()}}
}

func (in *installer) publish(ctx context.Context, report api.Report) {
	if pod, _ := in.self.Get(); in.uid == "" && pod != nil {
		in.uid = pod.UID
	}
	if in.uid == "" {
		return // the API never answered
	}
	ctx, cancel := context.WithTimeout(ctx, reportDeadline)
	defer cancel()
	err := in.client.Retry(ctx, func(ctx context.Context) error { return in.self.Annotate(ctx, reportMeta(in.uid, report)) })
	// The operator tells of a success itself.
	if err == nil && report.Phase != api.PhaseUnattended && report.Phase != api.PhaseConfirmed {
		err = in.client.Once(ctx, eventDeadline, func(ctx context.Context) error {
			_, err := in.client.Events(in.namespace).Create(ctx, in.event(report), metav1.CreateOptions{})
			return err
		})
	}
	if err != nil {
		klog.ErrorS(err, "Cannot publish the outcome")
	}
}

func (in *installer) describe(report api.Report) string {
	return fmt.Sprintf("revision %d on node %s: %s: %s", in.revision, in.node, report.Phase, report.Message)
}

func (in *installer) event(report api.Report) *corev1.Event {
	now := metav1.Now()
	return &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{GenerateName: string(api.AppInstaller) + "-", Namespace: in.namespace},
		InvolvedObject: corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: in.namespace, Name: in.podName, UID: in.uid},
		Source:         corev1.EventSource{Component: "static-pod-installer", Host: in.node},
		FirstTimestamp: now, LastTimestamp: now, Count: 1,
		Type: corev1.EventTypeWarning, Reason: eventFailed, Message: in.describe(report),
	}
}
