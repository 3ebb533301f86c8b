package bench

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/atomicfile"
	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/test/cluster"
	"github.com/keelson-project/keelson/test/harness"
	"github.com/keelson-project/keelson/test/operand"
)

const (
	twinName, twinPort = "twin", 19000
	nudgeInterval      = 200 * time.Millisecond
)

// A twin is a copy of the test operand, in another namespace, that no operator manages.
type twin struct {
	b        *testing.B
	original *harness.Operand
	revision int32
	prober   *harness.Prober
}

func startTwin(b *testing.B, original *harness.Operand) *twin {
	t := &twin{b: b, original: original, revision: 1}
	for _, node := range original.Env.Nodes {
		t.write(node)
	}
	for _, node := range original.Env.Nodes {
		t.await(node)
	}
	t.prober = original.ProbeWith(func(ctx context.Context, node *cluster.Node) harness.Sample {
		status, _ := operand.Get[operand.Status](ctx, original.Env.HTTP, node.IP, twinPort) // no answer is the zero Sample
		return harness.Sample{Serving: status.Ready, Boot: status.Boot, Revision: status.Revision}
	})
	return t
}

func (t *twin) manifest(node *cluster.Node) string {
	return node.Path(api.ManifestDir, twinName+".yaml")
}

func (t *twin) write(node *cluster.Node) {
	text, err := os.ReadFile(t.original.ManifestPath(node))
	must.Succeed(t.b, err)
	pod, err := content.DecodePod(string(text))
	must.Succeed(t.b, err)
	revision, container := api.FormatRevision(t.revision), &pod.Spec.Containers[0]
	pod.ObjectMeta = metav1.ObjectMeta{Name: twinName, Namespace: metav1.NamespaceDefault, Labels: map[string]string{api.LabelRevision: revision}}
	container.Command = []string{"operand", "--port=" + strconv.Itoa(twinPort), "--revision=" + revision}
	container.ReadinessProbe.HTTPGet.Port = intstr.FromInt(twinPort)
	text, err = json.Marshal(pod)
	must.Succeed(t.b, err)
	must.Succeed(t.b, atomicfile.Write(t.manifest(node), text, 0o600))
}

// await nudges the old mirror pod until the new one is ready.
func (t *twin) await(node *cluster.Node) {
	pods, name := t.original.Env.Client.CoreV1().Pods(metav1.NamespaceDefault), api.MirrorPod(twinName, node.Name)
	nudged := time.Now()
	t.original.Eventually(name+" is ready", func() bool {
		mirror, err := pods.Get(t.b.Context(), name, metav1.GetOptions{})
		if err == nil && content.Revision(mirror) != t.revision && time.Since(nudged) >= nudgeInterval {
			nudged = time.Now()
			t.nudge(mirror)
		}
		return err == nil && content.Revision(mirror) == t.revision && content.Ready(mirror)
	})
}

func (t *twin) nudge(old *corev1.Pod) {
	patch := fmt.Appendf(nil, `{"metadata": {"uid": %q, "annotations": {%q: %q}}}`, old.UID, api.AnnotationNudge, rand.Text())
	// It fails if the old pod has just gone.
	_, _ = t.original.Env.Client.CoreV1().Pods(old.Namespace).Patch(t.b.Context(), old.Name, types.MergePatchType, patch, metav1.PatchOptions{})
}

// floor measures what the kubelet alone needs for a rollout, and removes the twin.
func (t *twin) floor(times int) result {
	floor, nodes := result{name: "The kubelet's floor"}, t.original.Env.Nodes
	for range times {
		t.revision++
		began := time.Now()
		for _, node := range nodes {
			t.write(node)
			t.await(node)
		}
		r := rollout{took: time.Since(began)}
		progress("the floor: rolled out in %s", seconds(r.took))
		time.Sleep(quietPeriod) // as between an operator's rollouts
		r.observe(t.b, t.prober.Timeline().Since(began))
		floor.rollouts = append(floor.rollouts, r)
	}
	for _, node := range nodes {
		must.Succeed(t.b, os.Remove(t.manifest(node)))
	}
	return floor
}
