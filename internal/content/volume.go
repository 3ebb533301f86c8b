package content

import (
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/keelson-project/keelson/api"
)

// A Volume is a configMap or secret volume, which a static pod cannot have. Its
// files are written with the revision, and mounted from there.
type Volume struct {
	// Name is its directory in api.VolumesDir.
	Name   string
	Kind   Kind
	Source api.Resource
	// UID and GID own its files.
	UID, GID int

	items []corev1.KeyToPath
	mode  int32
	// shared says that the pod has an fsGroup.
	shared bool
}

// A VolumeFile is one key in a Volume.
type VolumeFile struct {
	// Path is relative, and may have directories.
	Key, Path string
	Mode      fs.FileMode
}

// Volumes returns a pod's configMap and secret volumes.
func Volumes(pod *corev1.Pod) []Volume {
	var volumes []Volume
	for _, v := range pod.Spec.Volumes {
		volume := Volume{Name: v.Name, UID: reader(pod, v.Name)}
		switch cm, secret := v.ConfigMap, v.Secret; {
		case cm != nil:
			volume.Kind, volume.Source = ConfigMaps, api.Resource{Name: cm.Name, Optional: ptr.Deref(cm.Optional, false)}
			volume.items, volume.mode = cm.Items, ptr.Deref(cm.DefaultMode, corev1.ConfigMapVolumeSourceDefaultMode)
		case secret != nil:
			volume.Kind, volume.Source = Secrets, api.Resource{Name: secret.SecretName, Optional: ptr.Deref(secret.Optional, false)}
			volume.items, volume.mode = secret.Items, ptr.Deref(secret.DefaultMode, corev1.SecretVolumeSourceDefaultMode)
		default:
			continue
		}
		if context := pod.Spec.SecurityContext; context != nil && context.FSGroup != nil {
			volume.GID, volume.shared = int(*context.FSGroup), true
		}
		volumes = append(volumes, volume)
	}
	return volumes
}

// reader returns the user that all the containers which mount a volume run as, or else root.
func reader(pod *corev1.Pod, volume string) int {
	var users []int64
	for _, container := range Containers(pod) {
		if slices.ContainsFunc(container.VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == volume }) {
			inherited := ptr.Deref(ptr.Deref(pod.Spec.SecurityContext, corev1.PodSecurityContext{}).RunAsUser, 0)
			users = append(users, ptr.Deref(ptr.Deref(container.SecurityContext, corev1.SecurityContext{}).RunAsUser, inherited))
		}
	}
	if users = slices.Compact(users); len(users) != 1 {
		return 0
	}
	return int(users[0])
}

// moveVolumes points a pod's Volumes at a revision's directory. Like a kubelet's own, they are read-only.
func moveVolumes(pod *corev1.Pod, revisionDir string) []Volume {
	volumes := Volumes(pod)
	moved := func(name string) bool {
		return slices.ContainsFunc(volumes, func(v Volume) bool { return v.Name == name })
	}
	for i, volume := range pod.Spec.Volumes {
		if moved(volume.Name) {
			pod.Spec.Volumes[i].ConfigMap, pod.Spec.Volumes[i].Secret = nil, nil
			pod.Spec.Volumes[i].HostPath = &corev1.HostPathVolumeSource{
				Path: path.Join(revisionDir, api.VolumesDir, volume.Name), Type: ptr.To(corev1.HostPathDirectory),
			}
		}
	}
	for _, container := range Containers(pod) {
		for i, mount := range container.VolumeMounts {
			container.VolumeMounts[i].ReadOnly = mount.ReadOnly || moved(mount.Name)
		}
	}
	return volumes
}

// keys returns those that the volume names, whatever its source holds.
func (v Volume) keys() []string {
	keys := make([]string, len(v.items))
	for i, item := range v.items {
		keys[i] = item.Key
	}
	return keys
}

// Files lays the volume out, given the keys that its source has. No path leads out of its directory.
func (v Volume) Files(keys []string) ([]VolumeFile, error) {
	if !filepath.IsLocal(v.Name) || path.Base(v.Name) != v.Name || v.Name == "." {
		return nil, fmt.Errorf("volume %q: the name is invalid", v.Name)
	}
	items := v.items
	if len(items) == 0 {
		for _, key := range keys {
			items = append(items, corev1.KeyToPath{Key: key, Path: key})
		}
	}
	var files []VolumeFile
	for _, item := range items {
		file, err := v.file(item)
		switch {
		case err != nil:
			return nil, fmt.Errorf("volume %s: %w", v.Name, err)
		case len(v.items) > 0 && slices.ContainsFunc(files, file.clashes):
			return nil, fmt.Errorf("volume %s: path %q clashes with another item's", v.Name, item.Path)
		case slices.Contains(keys, item.Key):
			files = append(files, file)
		case !v.Source.Optional:
			return nil, fmt.Errorf("volume %s: %s/%s has no key %q", v.Name, v.Kind, v.Source.Name, item.Key)
		}
	}
	return files, nil
}

func (v Volume) file(item corev1.KeyToPath) (VolumeFile, error) {
	mode, clean := ptr.Deref(item.Mode, v.mode), path.Clean(item.Path)
	if path.IsAbs(clean) || clean == "." || slices.Contains(strings.Split(item.Path, "/"), "..") {
		return VolumeFile{}, fmt.Errorf("path %q must be relative, with no \"..\"", item.Path)
	}
	if mode < 0 || mode > int32(fs.ModePerm) {
		return VolumeFile{}, fmt.Errorf("mode %d is not between 0 and 0777 (511): in YAML an octal mode starts with 0", mode)
	}
	if v.shared {
		mode |= 0o440
	}
	return VolumeFile{Key: item.Key, Path: clean, Mode: fs.FileMode(mode)}, nil
}

func (f VolumeFile) clashes(other VolumeFile) bool {
	return strings.HasPrefix(f.Path+"/", other.Path+"/") || strings.HasPrefix(other.Path+"/", f.Path+"/")
}
