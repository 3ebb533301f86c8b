package store

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/atomicfile"
	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/node/internal/files"
)

// writeVolumes copies the staged objects' files to where the pods mount them.
func (st *Stage) writeVolumes(manifests []content.Manifest) error {
	for _, manifest := range manifests {
		for _, volume := range manifest.Volumes {
			if err := st.writeVolume(volume); err != nil {
				return err
			}
		}
	}
	for path, listed := range st.inventory {
		if listed.Access != nil && listed.Access.Mode.IsDir() {
			if err := atomicfile.SyncDir(filepath.Join(st.dir(), path)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (st *Stage) writeVolume(volume content.Volume) error {
	source := content.Object{Kind: volume.Kind, Name: volume.Source.Name}.String()
	if _, staged := st.digests[source]; !staged && !volume.Source.Optional {
		return fmt.Errorf("volume %s: the revision lacks %s", volume.Name, source)
	}
	var keys []string
	for path := range st.inventory {
		if filepath.Dir(path) == source {
			keys = append(keys, filepath.Base(path))
		}
	}
	slices.Sort(keys)
	layout, err := volume.Files(keys)
	if err != nil {
		return err
	}
	root := filepath.Join(api.VolumesDir, volume.Name)
	if err := st.makeDir(root, volume); err != nil {
		return err
	}
	for _, file := range layout {
		from, to := filepath.Join(source, file.Key), filepath.Join(root, file.Path)
		if err := st.makeDir(filepath.Dir(to), volume); err != nil {
			return err
		}
		access := files.Access{Mode: file.Mode, UID: volume.UID, GID: volume.GID}
		if err := files.Copy(filepath.Join(st.dir(), from), filepath.Join(st.dir(), to), access); err != nil {
			return err
		}
		st.inventory[to] = entry{SHA256: st.inventory[from].SHA256, Access: &access}
	}
	return nil
}

// makeDir creates and lists a directory of a volume, and its parents.
func (st *Stage) makeDir(path string, volume content.Volume) error {
	if _, made := st.inventory[path]; made {
		return nil
	}
	access := files.Access{Mode: fs.ModeDir | files.DirMode, UID: volume.UID, GID: volume.GID}
	if path == api.VolumesDir {
		// A pod's mount starts below this, so it shuts out only the host's users.
		access = files.Access{Mode: fs.ModeDir | 0o700, UID: os.Geteuid(), GID: os.Getegid()}
	} else if err := st.makeDir(filepath.Dir(path), volume); err != nil {
		return err
	}
	st.inventory[path] = entry{Access: &access}
	return files.Mkdir(filepath.Join(st.dir(), path), access)
}
