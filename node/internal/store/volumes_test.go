//go:build linux

package store_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/node/internal/files"
	"github.com/keelson-project/keelson/node/internal/nodetest"
)

func mounted() content.Set {
	return nodetest.Mounted(map[string]string{
		"config": "configMap: {name: config}",
		"key":    "secret: {secretName: key, items: [{key: tls.key, path: deep/er/key, mode: 0400}]}",
		"none":   "configMap: {name: absent, optional: true}",
	},
		content.Object{Kind: content.ConfigMaps, Name: "config", Delimited: true, Text: map[string]string{"a": "on " + api.TokenNodeName}},
		content.Object{Kind: content.Secrets, Name: "key", Binary: map[string][]byte{"tls.key": []byte("secret"), "unused": nil}},
	)
}

func checkVolumes(t *testing.T, root string) {
	t.Helper()
	uid, gid := nodetest.Owner()
	owner := fmt.Sprintf(" %d:%d ", uid, gid)
	want := map[string]string{
		"":                 fmt.Sprintf("drwx------ %d:%d ", os.Geteuid(), os.Getegid()),
		"/config":          "drwxr-xr-x" + owner,
		"/config/a":        "-rw-r--r--" + owner + "on a",
		"/key":             "drwxr-xr-x" + owner,
		"/key/deep":        "drwxr-xr-x" + owner,
		"/key/deep/er":     "drwxr-xr-x" + owner,
		"/key/deep/er/key": "-r--r-----" + owner + "secret",
		"/none":            "drwxr-xr-x" + owner,
	}
	got := map[string]string{}
	must.Succeed(t, filepath.WalkDir(root, func(path string, _ fs.DirEntry, _ error) error {
		access, err := files.AccessOf(path)
		got[strings.TrimPrefix(path, root)] = fmt.Sprintf("%s %d:%d %s", access.Mode, access.UID, access.GID, read(path))
		return err
	}))
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestVolumesAreLaidOutWhateverTheUmask(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o077))
	n := nodetest.New(t).AsSet(api.ForeignRefuse)
	n.Install(1, mounted())
	checkVolumes(t, n.Resource("web-pod-1/volumes"))
}

func TestDamagedVolumeIsDriftAndIsRepairedWithNoRestart(t *testing.T) {
	damages := map[string]func(path string) error{
		"volumes is missing":             os.RemoveAll,
		"volumes/none is missing":        os.Remove,
		"volumes/key/deep is missing":    os.RemoveAll,
		"volumes is altered":             func(path string) error { return os.Chmod(path, 0o755) },
		"volumes/config/a is altered":    func(path string) error { return os.WriteFile(path, []byte("edited"), 0) },
		"volumes/key/deep/er/key is alt": func(path string) error { return os.Chmod(path, 0o444) },
		"volumes/config/a is alt": func(path string) error {
			must.Succeed(t, os.Remove(path))
			return os.MkdirAll(path+"/b", 0o755)
		},
		"volumes/config is altered": func(path string) error {
			moved := filepath.Join(t.TempDir(), "moved")
			must.Succeed(t, os.Rename(path, moved))
			return os.Symlink(moved, path)
		},
	}
	if os.Geteuid() == 0 {
		damages["volumes/config/a is a"] = func(path string) error { return os.Chown(path, 0, 0) }
	}
	set := mounted()
	for drift, damage := range damages {
		t.Run(drift, func(t *testing.T) {
			n := nodetest.New(t).AsSet(api.ForeignRefuse)
			n.Install(1, set)
			path, _, _ := strings.Cut(drift, " ")
			must.Succeed(t, damage(n.Resource("web-pod-1/"+path)))
			if survey, _ := n.Unclaimed().Survey(); !strings.Contains(survey.Drift, drift) {
				t.Errorf("with no API the drift is %q", survey.Drift)
			}
			repair := n.Swap(1, set)
			if !strings.Contains(repair.Reported.Drift, drift) || n.Do(repair).Fresh {
				t.Errorf("found %q, or restarted the pod", repair.Reported.Drift)
			}
			checkVolumes(t, n.Resource("web-pod-1/volumes"))
			if left := n.Swap(1, set).Reported.Drift; left != "" {
				t.Errorf("after the repair: %s", left)
			}
		})
	}
}
