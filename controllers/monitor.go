package controllers

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/controllers/loop"
	"github.com/keelson-project/keelson/controllers/operand"
	"github.com/keelson-project/keelson/status"
)

const (
	monitorPendingAllowance = 2 * time.Minute
	excessiveRestarts       = 2
)

type monitorController struct {
	operand *operand.Operand
	enabled func() (bool, error)
	// monitor is the pod that was first seen at firstSeen.
	monitor   types.UID
	firstSeen time.Time
}

// NewStartupMonitor returns the controller that reports on startup monitors and their fallbacks.
func NewStartupMonitor(o *operand.Operand, enabled func() (bool, error)) *loop.Controller {
	c := &monitorController{operand: o, enabled: enabled}
	return loop.New(o, loop.Config{
		Source: status.Source{
			Name: "StartupMonitorController", Rank: 55, Degraded: api.StartupMonitorControllerDegraded,
			Conditions: []string{api.StartupMonitorPodDegraded, api.StartupMonitorRestartsDegraded, api.FallbackRevisionDegraded},
		},
		Informers: []cache.SharedInformer{o.Informers.Core().V1().Pods().Informer()},
		Sync:      c.sync,
	})
}

func (c *monitorController) sync(_ context.Context, state operand.State) status.Result {
	enabled, err := c.enabled()
	if err != nil {
		return status.Fail(err)
	}
	var operands []*corev1.Pod
	monitor := &corev1.Pod{}
	for _, node := range state.Status.NodeStatuses {
		if !enabled {
			break
		}
		if mirror := c.operand.Mirror(node.NodeName); mirror != nil {
			operands = append(operands, mirror)
		}
		if node.TargetRevision == 0 {
			continue
		}
		if pod, err := c.operand.Pods().Get(api.MirrorPod(api.StartupMonitorPod(c.operand.Pod), node.NodeName)); err == nil {
			monitor = pod
		}
	}
	if monitor.UID != c.monitor {
		c.monitor, c.firstSeen = monitor.UID, c.operand.Clock.Now()
	}
	remaining := monitorPendingAllowance - c.operand.Clock.Since(c.firstSeen)
	overdue := remaining <= 0 || state.Raised(api.StartupMonitorPodDegraded)
	return status.RequeueAfter(remaining).WithConditions(monitorStart(monitor, overdue), monitorRestarts(monitor), fallbacks(operands))
}

func healthy(conditionType string) metav1.Condition {
	return status.Condition(conditionType, false, status.ReasonAsExpected, "")
}

func monitorStart(monitor *corev1.Pod, overdue bool) metav1.Condition {
	if phase := monitor.Status.Phase; phase != corev1.PodFailed && (phase != corev1.PodPending || !overdue) {
		return healthy(api.StartupMonitorPodDegraded)
	}
	reason := monitor.Status.Reason
	for _, container := range monitor.Status.ContainerStatuses {
		if waiting := container.State.Waiting; waiting != nil {
			reason = cmp.Or(waiting.Reason, reason)
		} else if exit := container.State.Terminated; exit != nil {
			reason = cmp.Or(exit.Reason, reason)
		}
	}
	return status.Condition(api.StartupMonitorPodDegraded, true, cmp.Or(reason, "Unknown"),
		fmt.Sprintf("pod %s is %s", monitor.Name, monitor.Status.Phase))
}

func monitorRestarts(monitor *corev1.Pod) metav1.Condition {
	for _, container := range monitor.Status.ContainerStatuses {
		if container.RestartCount >= excessiveRestarts {
			return status.Condition(api.StartupMonitorRestartsDegraded, true, "ExcessiveRestarts",
				fmt.Sprintf("container %s of pod %s keeps restarting", container.Name, monitor.Name))
		}
	}
	return healthy(api.StartupMonitorRestartsDegraded)
}

func fallbacks(operands []*corev1.Pod) metav1.Condition {
	var reason string
	var lines []string
	for _, pod := range operands {
		if failed := pod.Annotations[api.FallbackForRevision]; failed != "" {
			reason = cmp.Or(reason, pod.Annotations[api.FallbackReason], "Unknown")
			lines = append(lines, fmt.Sprintf("pod %s runs revision %s, since revision %s failed: %s",
				pod.Name, pod.Labels[api.LabelRevision], failed, pod.Annotations[api.FallbackMessage]))
		}
	}
	if len(lines) == 0 {
		return healthy(api.FallbackRevisionDegraded)
	}
	return status.Condition(api.FallbackRevisionDegraded, true, reason, strings.Join(lines, "\n"))
}
