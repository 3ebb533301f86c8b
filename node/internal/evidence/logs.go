// Package evidence finds out, with no API, what an operand's pods are doing on
// this node. Where it cannot be sure, it says so.
package evidence

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/node/internal/store"
)

// Logs reads the kubelet's pod log directory. Each start of a container has a
// numbered file there, which the runtime holds open while the container runs.
type Logs struct {
	Dir, Node string
	// Self is the caller's own pod. Unless that is seen to run, this directory
	// or this runtime does not show what runs, and Logs knows nothing.
	// A caller on the host has none, and any pod that runs will do.
	Self types.NamespacedName
}

// Pods are the pods of one name that a node has records of, oldest first.
type Pods []Pod

// A Pod is one identity that a manifest had.
type Pod struct {
	UID        string
	Containers map[string]Container
	// Changed is when the pod's last container first started, by the node's clock.
	Changed time.Time
}

// A Container is the latest start of one.
type Container struct {
	Restarts int
	Running  bool
	log      string
}

// Read returns the pods that this node made from manifests of that name.
func (l Logs) Read(manifests ...*corev1.Pod) (pods Pods, known bool) {
	entries, err := os.ReadDir(l.Dir)
	if err != nil {
		return nil, false
	}
	if !l.showsWhatRuns(entries) {
		return nil, false
	}
	for _, manifest := range manifests {
		found, err := l.pods(entries, store.Namespace(manifest), api.MirrorPod(manifest.Name, l.Node))
		if err != nil {
			return nil, false
		}
		pods = append(pods, found...)
	}
	slices.SortFunc(pods, func(a, b Pod) int { return a.Changed.Compare(b.Changed) })
	return pods, true
}

// Seen lists the UIDs of a manifest's pods, which does not depend on knowing what runs.
func (l Logs) Seen(manifest *corev1.Pod) []string {
	entries, _ := os.ReadDir(l.Dir) // what cannot be read has not been seen
	pods, _ := l.pods(entries, store.Namespace(manifest), api.MirrorPod(manifest.Name, l.Node))
	return pods.UIDs()
}

func (l Logs) showsWhatRuns(entries []fs.DirEntry) bool {
	if l.Self != (types.NamespacedName{}) {
		self, err := l.pods(entries, l.Self.Namespace, l.Self.Name)
		return err == nil && self.Running()
	}
	return l.Node != "" && slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		pod, err := readPod(filepath.Join(l.Dir, entry.Name()))
		return err == nil && pod.Running()
	})
}

// NodeName reads the node's name from the logs of these manifests' pods, or returns "".
func NodeName(dir string, manifests []*corev1.Pod) (node string) {
	entries, _ := os.ReadDir(dir) // with no logs, no name is needed
	for _, entry := range entries {
		for _, manifest := range manifests {
			rest, ours := strings.CutPrefix(entry.Name(), store.Namespace(manifest)+"_"+manifest.Name+"-")
			name, uid, _ := strings.Cut(rest, "_")
			// Only a static pod's UID has no dashes. A longer name is the rest of another pod's.
			if ours && !strings.Contains(uid, "-") && (node == "" || len(name) < len(node)) {
				node = name
			}
		}
	}
	return node
}

func (l Logs) pods(entries []fs.DirEntry, namespace, name string) (Pods, error) {
	var pods Pods
	for _, entry := range entries {
		uid, ok := strings.CutPrefix(entry.Name(), namespace+"_"+name+"_")
		if !ok {
			continue
		}
		pod, err := readPod(filepath.Join(l.Dir, entry.Name()))
		if errors.Is(err, fs.ErrNotExist) {
			continue // collected under our hands
		}
		if err != nil {
			return nil, err
		}
		pod.UID = uid
		pods = append(pods, pod)
	}
	return pods, nil
}

func readPod(dir string) (Pod, error) {
	info, err := os.Stat(dir)
	if err != nil {
		return Pod{}, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return Pod{}, err
	}
	pod := Pod{Containers: map[string]Container{}, Changed: info.ModTime()}
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		container, err := readContainer(filepath.Join(dir, entry.Name()))
		if err != nil {
			return Pod{}, err
		}
		if container.log != "" {
			pod.Containers[entry.Name()] = container
		}
	}
	return pod, nil
}

func readContainer(dir string) (Container, error) {
	var container Container
	entries, err := os.ReadDir(dir)
	if err != nil {
		return container, err
	}
	for _, entry := range entries {
		// While the kubelet rotates 3.log, the open file is 3.log.<time>.
		number, rotated, isLog := strings.Cut(entry.Name(), ".log")
		start, err := strconv.Atoi(number)
		if !isLog || err != nil || start < 0 || !entry.Type().IsRegular() {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		open, err := openForWriting(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return container, err
		}
		container.Running = container.Running || open
		if container.log == "" || start > container.Restarts || start == container.Restarts && rotated == "" {
			container.Restarts, container.log = start, path
		}
	}
	return container, nil
}

// Running reports whether any container of any of the pods runs.
func (p Pods) Running() bool { return slices.ContainsFunc(p, Pod.Running) }

// UIDs lists the pods' identities.
func (p Pods) UIDs() []string {
	var uids []string
	for _, pod := range p {
		uids = append(uids, pod.UID)
	}
	return uids
}

// Split returns the pods with these UIDs, and the others.
func (p Pods) Split(uids []string) (listed, others Pods) {
	for _, pod := range p {
		if slices.Contains(uids, pod.UID) {
			listed = append(listed, pod)
		} else {
			others = append(others, pod)
		}
	}
	return listed, others
}

// Current returns the latest pod that runs, else the latest, else the zero Pod.
func (p Pods) Current() Pod {
	for _, pod := range slices.Backward(p) {
		if pod.Running() {
			return pod
		}
	}
	if len(p) == 0 {
		return Pod{}
	}
	return p[len(p)-1]
}

// Running reports whether any of the pod's containers runs.
func (p Pod) Running() bool {
	for _, container := range p.Containers {
		if container.Running {
			return true
		}
	}
	return false
}

// Complete reports whether each of the manifest's containers runs.
func (p Pod) Complete(manifest *corev1.Pod) bool {
	return !slices.ContainsFunc(manifest.Spec.Containers, func(c corev1.Container) bool { return !p.Containers[c.Name].Running })
}

const tailBytes = 8 << 10

// Tail returns the last whole lines that the container wrote. They may hold secrets.
func (c Container) Tail() string {
	file, err := os.Open(c.log)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	_, shorter := file.Seek(-tailBytes, io.SeekEnd)
	data, _ := io.ReadAll(io.LimitReader(file, tailBytes)) // part of a log is better than none
	if shorter == nil {
		_, data, _ = bytes.Cut(data, []byte("\n"))
	}
	var text strings.Builder
	for line := range strings.Lines(string(data)) {
		// The time, the stream, P for part of a line or F for its end, and the text.
		fields := strings.SplitN(line, " ", 4)
		if len(fields) < 4 {
			continue
		}
		if fields[2] == "P" {
			fields[3] = strings.TrimSuffix(fields[3], "\n")
		}
		text.WriteString(fields[3])
	}
	return text.String()
}
