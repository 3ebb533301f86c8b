package sete2e

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/api/v1alpha1"
	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/test/operand"
	"github.com/keelson-project/keelson/test/sets"
)

// files returns what the operand can read below its CertDir, where these tests mount their volumes.
func (s scene) files() map[string]string {
	s.Helper()
	s.serving(s.nodes[0])
	all, err := operand.Get[operand.Files](s.Context(), s.rig.HTTP, s.nodes[0].IP, s.port)
	must.Succeed(s, err)
	files := map[string]string{}
	for name, content := range all {
		if name, ok := strings.CutPrefix(name, operand.CertDir+"/"); ok {
			files[name] = string(content)
		}
	}
	return files
}

func (s scene) expectFiles(want map[string]string) {
	s.Helper()
	if got := s.files(); !maps.Equal(got, want) {
		s.Errorf("the operand reads\n%q, want\n%q", got, want)
	}
}

func readVolumes(s scene) {
	node := s.nodes[0]
	s.port = 8100 // the example's
	s.kubectl("apply", "--filename="+path.Join(sets.Root(s), "examples/sets/volumes.yaml"))
	s.rig.AwaitRevision(s, "reader", 1)
	s.expectFiles(map[string]string{
		"node/address":     node.Name + " at " + node.IP + ", revision 1",
		"literal/script":   "echo $(keelson.nodeIP) NODE_NAME REVISION",
		"tls/private/key":  "not a real key",
		"single-file.conf": "mounted alone",
	})

	volumes := path.Join(api.ResourceDir, "reader-pod-1", api.VolumesDir)
	for file, want := range map[string]string{"tls/private/key": "440 1000 2000", "literal/script": "755 1000 2000", "node/address": "644 1000 2000"} {
		got, err := node.Run(s.Context(), "stat", "--printf=%a %u %g", path.Join(volumes, file))
		if err != nil || got != want {
			s.Errorf("%s has the mode, user and group %q, %v; want %q", file, got, err, want)
		}
	}
	s.expectPrivate("reader-pod-1", "not a real key")
}

// expectPrivate has another user of the node search a revision for a Secret's value.
func (s scene) expectPrivate(revision, value string) {
	s.Helper()
	node, dir, copies := s.nodes[0], path.Join(api.ResourceDir, revision), 0
	must.Succeed(s, fs.WalkDir(os.DirFS(node.Path(dir)), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || !strings.Contains(s.read(node.Path(dir, name)), value) {
			return err
		}
		copies++
		_, err = node.Run(s.Context(), "setpriv", "--reuid=4000", "--regid=4000", "--clear-groups", "cat", path.Join(dir, name))
		if err == nil || !strings.Contains(err.Error(), "Permission denied") {
			s.Errorf("another user reads %s: %v, want it denied", name, err)
		}
		return nil
	}))
	if copies == 0 {
		s.Errorf("%s does not hold the Secret", dir)
	}
}

func addVolume(set *v1alpha1.StaticPodSet, name string, source corev1.VolumeSource) {
	pod := &set.Spec.Template.Spec
	pod.Volumes = append(pod.Volumes, corev1.Volume{Name: name, VolumeSource: source})
	pod.Containers[0].VolumeMounts = append(pod.Containers[0].VolumeMounts, corev1.VolumeMount{Name: name, MountPath: path.Join(operand.CertDir, name)})
}

func undoAcrossVolumes(s scene) {
	secret := func(value string) string {
		return "apiVersion: v1\nkind: Secret\nmetadata: {name: growing-key, namespace: kube-system}\nstringData: {key: " + value + "}"
	}
	s.apply(secret("first-key"), "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: growing-extra, namespace: kube-system}\ndata: {file: extra}")
	set := s.newSet("growing")
	// With no fsGroup, only its owner can read a file of mode 0400. The other has the default, 0644.
	set.Spec.Template.Spec.Containers[0].SecurityContext = &corev1.SecurityContext{RunAsUser: new(int64(1000))}
	addVolume(set, "owned", corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: "growing-key", DefaultMode: new(int32(0o400))}})
	addVolume(set, "open", corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: "growing-key"}})
	s.roll(set, 1)
	first := map[string]string{"owned/key": "first-key", "open/key": "first-key"}
	s.expectFiles(first)
	s.expectPrivate("growing-pod-1", "first-key")

	addVolume(set, "extra", corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: "growing-extra"}}})
	s.roll(set, 2)
	s.expectFiles(map[string]string{"owned/key": "first-key", "open/key": "first-key", "extra/file": "extra"})

	s.kubectl("staticpod", "undo", set.Name)
	s.rig.AwaitRevision(s, set.Name, 3)
	s.expectFiles(first)

	// Any change of the inputs ends the undo.
	s.apply(secret("second-key"))
	s.rig.AwaitRevision(s, set.Name, 4)
	s.expectFiles(map[string]string{"owned/key": "second-key", "open/key": "second-key", "extra/file": "extra"})

	refused := s.rig.Try(s, "kubectl", "staticpod", "undo", set.Name, inSystem)
	if err := mentions(refused.Stderr, "growing-key", "--force"); err != nil || refused.Code == 0 {
		s.Errorf("an undo across a changed Secret ended with status %d: %v", refused.Code, err)
	}
	if latest := s.rig.Set(s, set.Name).Status.LatestRevision; latest != 4 {
		s.Errorf("the refused undo made revision %d", latest)
	}
}
