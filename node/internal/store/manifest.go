package store

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/atomicfile"
	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/node/internal/files"
)

// Manifest returns the operand's manifest in place, or nil if it is missing or not a Pod.
func (s Store) Manifest() *corev1.Pod { return readPod(s.ManifestPath()) }

// Monitor returns the startup monitor's manifest in place if it is this revision's, or nil.
func (s Store) Monitor(revision int32) *corev1.Pod {
	if pod := readPod(s.inManifests(s.monitorFile())); pod != nil && content.Revision(pod) == revision {
		return pod
	}
	return nil
}

// Holds reports whether the manifest in place is still this one, and no foreign one.
func (s Store) Holds(manifest *corev1.Pod) bool {
	current := s.occupant()
	return !current.foreign && same(current.pod, manifest, api.AnnotationNudge)
}

func (s Store) unchanged(manifest *corev1.Pod) error {
	if !s.Holds(manifest) {
		return ErrChanged
	}
	return nil
}

// readPod is as lenient as the kubelet, unlike the operator's validation.
func readPod(path string) *corev1.Pod {
	data, err := read(path)
	if err != nil {
		return nil
	}
	return parsePod(data)
}

func parsePod(data []byte) *corev1.Pod {
	pod := &corev1.Pod{}
	// YAML refuses some characters that JSON allows.
	if json.Unmarshal(data, pod) != nil && yaml.Unmarshal(data, pod) != nil || pod.Kind != "Pod" || pod.Name == "" {
		return nil
	}
	return pod
}

func writePod(path string, pod *corev1.Pod) error {
	data, err := content.EncodePod(pod)
	if err != nil {
		return err
	}
	return write(path, data)
}

// replace renames the operand's manifest into place, unless allowed has a last word against it.
func (l Locked) replace(pod *corev1.Pod, allowed func() error) error {
	data, err := content.EncodePod(pod)
	if err != nil {
		return err
	}
	return atomicfile.WriteIf(l.ManifestPath(), data, files.Private, allowed)
}

func annotated(pod *corev1.Pod, key, value string) *corev1.Pod {
	pod = pod.DeepCopy()
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, key, value)
	return pod
}

// same compares two manifests but for some annotations. Nil is the same as nothing.
func same(a, b *corev1.Pod, ignored ...string) bool {
	if a == nil || b == nil {
		return false
	}
	a, b = a.DeepCopy(), b.DeepCopy()
	for _, key := range ignored {
		delete(a.Annotations, key)
		delete(b.Annotations, key)
	}
	return equality.Semantic.DeepEqual(a, b)
}

// sameContent ignores what tells one attempt from another, and the digest where
// library-go wrote either manifest.
func sameContent(a, b *corev1.Pod) bool {
	ignored := []string{api.AnnotationAttempt, api.AnnotationNudge}
	if digest(a) == "" || digest(b) == "" {
		ignored = append(ignored, api.AnnotationDigest)
	}
	return same(a, b, ignored...)
}

func digest(pod *corev1.Pod) string {
	if pod == nil {
		return ""
	}
	return pod.Annotations[api.AnnotationDigest]
}

func revisionOf(pod *corev1.Pod) int32 {
	if pod == nil {
		return 0
	}
	return content.Revision(pod)
}

// Namespace is the one that the kubelet gives a manifest's pod.
func Namespace(manifest *corev1.Pod) string {
	if manifest.Namespace == "" {
		return metav1.NamespaceDefault
	}
	return manifest.Namespace
}

func samePod(a, b *corev1.Pod) bool {
	return a != nil && b != nil && a.Name == b.Name && Namespace(a) == Namespace(b)
}

// visible lists the names in the manifest directory that the kubelet reads.
func (s Store) visible() ([]string, error) {
	entries, err := os.ReadDir(s.ManifestDir)
	var names []string
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") && !entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

// further returns a revision's manifests other than the operand's, from its directory.
func (s Store) further(revision int32) []content.Manifest {
	entries, _ := os.ReadDir(s.revisionDir(revision)) // a lost directory names none
	var manifests []content.Manifest
	for _, entry := range entries {
		name := entry.Name()
		if name == s.podFile() || !strings.HasSuffix(name, api.ExtraPodSuffix) {
			continue
		}
		if pod := readPod(filepath.Join(s.revisionDir(revision), name)); pod != nil {
			manifests = append(manifests, content.Manifest{Key: name, File: name, Pod: pod})
		}
	}
	return manifests
}

// leftOver lists the manifests in place that these revisions brought and wanted lacks.
func (s Store) leftOver(wanted []content.Manifest, revisions ...int32) []string {
	var names []string
	for _, revision := range revisions {
		for _, old := range s.further(revision) {
			if !hasFile(wanted, old.File) && samePod(old.Pod, readPod(s.inManifests(old.File))) {
				names = append(names, old.File)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func hasFile(manifests []content.Manifest, file string) bool {
	return slices.ContainsFunc(manifests, func(m content.Manifest) bool { return m.File == file })
}

// OnDisk returns the revision of the manifest in place, or 0.
func (s Store) OnDisk() int32 { return revisionOf(s.Manifest()) }
