package monitore2e

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/node/startupmonitor"
	"github.com/keelson-project/keelson/test/cluster"
	"github.com/keelson-project/keelson/test/harness"
)

const image = "localhost/kube-apiserver:1"

// controlPlane is one node whose API server is the operand.
type controlPlane struct {
	*harness.Operand
	t        *testing.T
	node     *cluster.Node
	operator *harness.Operator
	revision int32
}

func start(t *testing.T) *controlPlane {
	t.Helper()
	env := harness.Start(t, harness.Options{
		Nodes: 1, SelfHosted: true, Images: []cluster.Image{{Ref: image, Programs: []string{"kube-apiserver"}, Shell: true}},
	})
	operand := env.Deploy(t, harness.Spec{Name: "apiserver", Pod: func(pod *corev1.Pod) {
		*pod = *env.APIServerPod(image)
		// A declared port is one more thing that a parked pod keeps from its stand-in.
		pod.Spec.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: 6443}}
		pod.Spec.TerminationGracePeriodSeconds = new(int64(2))
	}})
	operand.Settings.StartupMonitor, operand.Settings.MinReady = true, new(time.Duration(0))
	operator := operand.Run(harness.Keelson)
	operand.AwaitRevision(1)
	must.Succeed(t, env.HandAPIToNode(t.Context()))
	return &controlPlane{Operand: operand, t: t, node: env.Nodes[0], operator: operator, revision: 1}
}

// revise makes one revision, from the good command and with a monitor unless its timeout is 0.
func (c *controlPlane) revise(edit func([]string) []string, monitor time.Duration) (revision int32) {
	c.t.Helper()
	c.revision++
	// The operator must not see one of the two edits without the other.
	c.operator.Kill()
	if monitor > 0 {
		template := startupmonitor.Template{
			Namespace: c.Namespace, Target: c.Name, Timeout: monitor,
			Image: harness.OperatorImage, Command: []string{string(harness.Keelson), "probe-monitor"},
		}
		manifest, err := template.Manifest()
		must.Succeed(c.t, err)
		c.SetConfigMap(c.PodConfigMap(), harness.Data{template.Key(): manifest})
	}
	c.EditPod(func(pod *corev1.Pod) {
		pod.Spec.Containers[0].Command = edit(c.Env.APIServerPod(image).Spec.Containers[0].Command)
		pod.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "EDIT", Value: api.FormatRevision(c.revision)}}
	})
	c.operator = c.operator.Restart()
	return c.revision
}

// reconnect restarts the API's clients once it is back. Left alone they do the
// same, but only after client-go's back-off, which grows to a minute.
func (c *controlPlane) reconnect(kubeletToo bool) {
	c.t.Helper()
	c.operator = c.operator.Restart()
	if kubeletToo {
		// The node has process ids of its own, and starts its kubelet again.
		pid, err := c.node.Run(c.t.Context(), "busybox", "pidof", "kubelet")
		must.Succeed(c.t, err)
		_, err = c.node.Run(c.t.Context(), "busybox", "kill", strings.TrimSpace(pid))
		must.Succeed(c.t, err)
	}
}

// status reads the API, as the harness's watch backs off like any other. It is zero while the API is away.
func (c *controlPlane) status() (status harness.Status) {
	ctx, cancel := context.WithTimeout(c.t.Context(), 5*time.Second)
	defer cancel()
	if live, err := c.Env.Operators.KubeSchedulers().Get(ctx, "cluster", metav1.GetOptions{}); err == nil {
		status.StaticPodOperatorStatus = live.Status.StaticPodOperatorStatus
	}
	return status
}

func (c *controlPlane) proven() int32 {
	link, _ := os.Readlink(c.node.Path(api.ResourceDir, api.LastKnownGoodLink(c.Name)))
	revision, _ := api.ParseNumbered(c.PodConfigMap(), filepath.Base(filepath.Dir(link)))
	return revision
}

func (c *controlPlane) serves() bool {
	ctx, cancel := context.WithTimeout(c.t.Context(), time.Second)
	defer cancel()
	return c.Env.APIReady(ctx) == nil
}

func (c *controlPlane) manifest() *corev1.Pod {
	c.t.Helper()
	text, err := os.ReadFile(c.ManifestPath(c.node))
	must.Succeed(c.t, err)
	pod, err := content.DecodePod(string(text))
	must.Succeed(c.t, err)
	return pod
}

// started lists the log of each start of the operand's container.
func (c *controlPlane) started() []string {
	logs, _ := filepath.Glob(c.node.Path(api.PodLogDir, c.Namespace+"_"+api.MirrorPod(c.Name, c.node.Name)+"_*", "*", "*.log"))
	return logs
}

// awaitSteady waits until a proven revision serves under its proper name, with no monitor or stand-in left.
func (c *controlPlane) awaitSteady(revision int32) {
	c.t.Helper()
	c.Eventually("the operand alone is in place, and ready", func() bool {
		manifests, _ := filepath.Glob(c.node.Path(api.ManifestDir, "*"))
		ctx, cancel := context.WithTimeout(c.t.Context(), time.Second)
		defer cancel()
		mirror, err := c.Env.Client.CoreV1().Pods(c.Namespace).Get(ctx, api.MirrorPod(c.Name, c.node.Name), metav1.GetOptions{})
		return len(manifests) == 1 && err == nil && content.Ready(mirror) &&
			mirror.Annotations[api.AnnotationAttempt] == c.manifest().Annotations[api.AnnotationAttempt] && content.Revision(mirror) == revision
	})
	if c.proven() != revision {
		c.t.Errorf("the last known good is revision %d, want %d", c.proven(), revision)
	}
}
