// Package nodetest sets up a node's directories for a test, and plays its container runtime.
package nodetest

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/node/internal/evidence"
	"github.com/keelson-project/keelson/node/internal/store"
)

// The names in a test.
const (
	Namespace = "ns"
	Name      = "a"
	Operand   = "web"
	PodMap    = Operand + "-pod"
	Self      = "installer-1-a"
)

// A Node is one node's disk.
type Node struct {
	store.Store
	Logs    evidence.Logs
	CertDir string
	// Image is the installer's.
	Image string
	t     testing.TB
}

// New returns an empty node on which only the caller's own pod runs.
func New(t testing.TB) *Node {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("a node needs Linux")
	}
	root := t.TempDir()
	n := &Node{
		t: t, CertDir: filepath.Join(root, "resources", "web-certs"),
		Store: store.Store{
			ResourceDir: filepath.Join(root, "resources"), ManifestDir: filepath.Join(root, "manifests"),
			LockFile: filepath.Join(root, "lock"), Pod: PodMap,
		},
		Logs: evidence.Logs{Dir: filepath.Join(root, "pods"), Node: Name, Self: types.NamespacedName{Namespace: Namespace, Name: Self}},
	}
	must.Succeed(t, os.Mkdir(n.ResourceDir, 0o750))
	must.Succeed(t, os.Mkdir(n.ManifestDir, 0o750))
	n.StartPod(Self, "self", 0)
	return n
}

// Manifest returns the text of a pod whose one container is called main.
func Manifest(name, image string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s, namespace: %s, labels: {revision: "REVISION"}},
  spec: {hostNetwork: true, terminationGracePeriodSeconds: 30, containers: [{name: main, image: %q}]}}`, name, Namespace, image)
}

// Revision returns content that differs by word: the pod, a ConfigMap and a Secret.
func Revision(word string) content.Set {
	return content.Set{
		{Kind: content.ConfigMaps, Name: PodMap, Text: map[string]string{api.PodKey: Manifest(Operand, "web:1")}},
		{Kind: content.ConfigMaps, Name: "config", Text: map[string]string{"config.yaml": word + " on NODE_NAME", "run.sh": "true"}},
		{Kind: content.Secrets, Name: "key", Binary: map[string][]byte{"tls.key": []byte("key of " + word)}},
	}
}

// WithPod adds a further manifest to a revision.
func WithPod(set content.Set, name string) content.Set {
	set[0].Text[name+api.ExtraPodSuffix] = Manifest(name, "web:1")
	return set
}

// Stage returns a sealed Stage, which lives until the test ends.
func (n *Node) Stage(revision int32, set content.Set) *store.Stage {
	n.t.Helper()
	stage, err := n.NewStage(n.t.Context(), content.Tokens{Revision: revision, Node: Name, Image: n.Image}, set.Digest())
	must.Succeed(n.t, err)
	n.t.Cleanup(func() { _ = stage.Close() })
	for _, object := range set {
		must.Succeed(n.t, stage.Add(object))
	}
	must.Succeed(n.t, stage.Seal())
	return stage
}

// Swap returns a permitted swap on a serving node.
func (n *Node) Swap(revision int32, set content.Set) store.Swap {
	n.t.Helper()
	stage := n.Stage(revision, set)
	found, err := stage.Assess()
	must.Succeed(n.t, err)
	return store.Swap{
		Stage: stage, Reported: found, Serving: true,
		Fence: func() error { return nil },
		OldPods: func() []string {
			pods, _ := n.Logs.Read(stage.Pod())
			return pods.UIDs()
		},
	}
}

// Do carries out a swap that must succeed.
func (n *Node) Do(swap store.Swap) store.Trial {
	n.t.Helper()
	trial, err := swap.Do(n.t.Context())
	must.Succeed(n.t, err)
	must.Succeed(n.t, swap.Stage.Close())
	return *trial
}

// Install swaps a revision in and proves it.
func (n *Node) Install(revision int32, set content.Set) store.Trial {
	n.t.Helper()
	return n.Prove(n.Do(n.Swap(revision, set)))
}

// Prove makes a trial the last known good.
func (n *Node) Prove(trial store.Trial) store.Trial {
	n.t.Helper()
	must.Succeed(n.t, n.Update(n.t.Context(), func(l store.Locked) error { return l.Prove(n.t.Context(), trial) }))
	return trial
}

// Start runs the operand's container in the pod with this UID. The result makes it print and exit.
func (n *Node) Start(uid string, restarts int) (exit func(output string)) {
	n.t.Helper()
	return n.StartPod(api.MirrorPod(Operand, Name), uid, restarts)
}

// StartPod is Start for any pod.
func (n *Node) StartPod(name, uid string, restarts int) (exit func(output string)) {
	n.t.Helper()
	path := filepath.Join(n.Logs.Dir, Namespace+"_"+name+"_"+uid, "main", fmt.Sprintf("%d.log", restarts))
	must.Succeed(n.t, os.MkdirAll(filepath.Dir(path), 0o750))
	log, err := os.Create(path)
	must.Succeed(n.t, err)
	n.t.Cleanup(func() { _ = log.Close() })
	return func(output string) {
		for line := range strings.Lines(output) {
			_, _ = fmt.Fprintf(log, "2026-01-01T00:00:00Z stderr F %s\n", strings.TrimSuffix(line, "\n"))
		}
		_ = log.Close()
	}
}

// Resource returns a path in the resource directory.
func (n *Node) Resource(path string) string { return filepath.Join(n.ResourceDir, path) }

// InManifests returns a path in the manifest directory.
func (n *Node) InManifests(path string) string { return filepath.Join(n.ManifestDir, path) }

// Write puts a file on the node as an administrator would.
func (n *Node) Write(path, text string) {
	n.t.Helper()
	must.Succeed(n.t, os.MkdirAll(filepath.Dir(path), 0o750))
	must.Succeed(n.t, os.WriteFile(path, []byte(text), 0o600))
}

// Hold creates the hold file, and returns its path.
func (n *Node) Hold() string {
	n.t.Helper()
	path := n.Resource(api.HoldFile(Operand))
	n.Write(path, "")
	return path
}

// Read returns a file's text, or "" if there is none.
func Read(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}

// Names lists a directory, separated by spaces.
func Names(dir string) string {
	entries, _ := os.ReadDir(dir)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return strings.Join(names, " ")
}

// Visible maps each file that a kubelet, pod or backup would read to its content.
func (n *Node) Visible() map[string]string {
	found := map[string]string{}
	for _, root := range []string{n.ResourceDir, n.ManifestDir} {
		must.Succeed(n.t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			hidden := err == nil && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "staging")
			if hidden && entry.IsDir() {
				return fs.SkipDir
			}
			if err == nil && !hidden && !entry.IsDir() {
				found[strings.TrimPrefix(path, filepath.Dir(root))] = Read(path)
			}
			return err
		}))
	}
	return found
}

// MirrorOf returns the mirror pod that the kubelet would make of a manifest.
func MirrorOf(manifest *corev1.Pod, uid string, ready bool) *corev1.Pod {
	mirror := manifest.DeepCopy()
	mirror.Name, mirror.UID = api.MirrorPod(manifest.Name, Name), types.UID("mirror-"+uid)
	metav1.SetMetaDataAnnotation(&mirror.ObjectMeta, "kubernetes.io/config.hash", uid)
	if ready {
		mirror.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	}
	return mirror
}
