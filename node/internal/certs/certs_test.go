package certs_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/node/internal/certs"
)

type locked struct {
	*testing.T
	*certs.Dir
	root string
}

func lock(t *testing.T, root string) locked {
	t.Helper()
	dir, err := certs.Lock(t.Context(), root)
	must.Succeed(t, err)
	t.Cleanup(func() { must.Succeed(t, dir.Unlock()) })
	return locked{T: t, Dir: dir, root: root}
}

func pair(name, version string) content.Object {
	return content.Object{Kind: content.Secrets, Name: name, Binary: map[string][]byte{"tls.crt": []byte(version), "tls.key": []byte(version)}}
}

func (l locked) install(revision int32, objects ...content.Object) {
	l.Helper()
	must.Succeed(l.T, l.Install(objects, content.Tokens{Revision: revision, Node: "node-a"}))
}

func (l locked) sync(object content.Object) bool {
	l.Helper()
	changed, err := l.Sync(object)
	must.Succeed(l.T, err)
	return changed
}

// file returns "" for a file that is absent.
func (l locked) file(path string) string {
	data, _ := os.ReadFile(filepath.Join(l.root, path))
	return string(data)
}

func (l locked) holds(name, version string) {
	l.Helper()
	if crt, key := l.file("secrets/"+name+"/tls.crt"), l.file("secrets/"+name+"/tls.key"); crt != version || key != version {
		l.Errorf("%s holds %q and %q; want %q", name, crt, key, version)
	}
}

func (l locked) stat(path string) fs.FileInfo {
	l.Helper()
	info, err := os.Stat(filepath.Join(l.root, path))
	must.Succeed(l.T, err)
	return info
}

func TestEveryWriterGivesAFileTheSameModeUnderAnyUmask(t *testing.T) {
	objects := func(version string) []content.Object {
		data := map[string][]byte{"data": []byte(version), "run.sh": []byte(version)}
		return []content.Object{{Kind: content.ConfigMaps, Name: "a", Binary: data}, {Kind: content.Secrets, Name: "a", Binary: data}}
	}
	want := map[string]fs.FileMode{
		"configmaps": 0o755, "configmaps/a": 0o755, "configmaps/a/data": 0o600, "configmaps/a/run.sh": 0o755,
		"secrets": 0o755, "secrets/a": 0o755, "secrets/a/data": 0o600, "secrets/a/run.sh": 0o700,
	}
	for _, umask := range []int{0, 0o077} {
		t.Run(fmt.Sprintf("%#o", umask), func(t *testing.T) {
			defer syscall.Umask(syscall.Umask(umask))
			d := lock(t, t.TempDir())
			check := func(writer string) {
				for path, mode := range want {
					if got := d.stat(path).Mode().Perm(); got != mode {
						t.Errorf("after %s, %s is %v; want %v", writer, path, got, mode)
					}
				}
			}
			d.install(1, objects("1")...)
			check("install")
			d.install(2, objects("2")...)
			if mode := d.stat("staging/keelson/undo.json").Mode(); mode != 0o600 {
				t.Errorf("the old keys are kept in a file of mode %v", mode)
			}
			must.Succeed(t, d.Undo(2))
			check("undo")
			must.Succeed(t, os.Chmod(filepath.Join(d.root, "configmaps/a/data"), 0o644))
			d.sync(objects("1")[0])
			d.sync(objects("3")[1])
			check("sync")
		})
	}
}

func TestSyncerWritesTheInstallersBytes(t *testing.T) {
	script := func(text string) content.Object {
		return content.Object{Kind: content.ConfigMaps, Name: "scripts", Text: map[string]string{"env": text}}
	}
	d := lock(t, t.TempDir())
	d.install(7, script("NODE_NAME REVISION"), pair("tls", "NODE_NAME"))
	d.holds("tls", "NODE_NAME")
	if d.sync(script("NODE_NAME REVISION")) {
		t.Error("the syncer rewrote what the installer wrote")
	}
	d.install(8, script("NODE_NAME REVISION"))
	must.Succeed(t, d.Undo(8))
	d.sync(script("NODE_ENVVAR_NAME REVISION"))
	if got := d.file("configmaps/scripts/env"); got != "node_a 7" {
		t.Errorf("the syncer wrote %q", got)
	}
}

func TestOnlyAnObjectThatDiffersIsReplaced(t *testing.T) {
	d := lock(t, t.TempDir())
	d.install(1, pair("same", "1"), pair("other", "1"))
	before := map[string]fs.FileInfo{}
	for _, path := range []string{".", "secrets", "secrets/same", "secrets/same/tls.key"} {
		before[path] = d.stat(path)
	}
	d.install(2, pair("same", "1"), pair("other", "2"))
	d.holds("other", "2")
	for path, old := range before {
		if !os.SameFile(old, d.stat(path)) {
			t.Errorf("%s was replaced", path)
		}
	}
}

func TestBadNameOrKeyChangesNothing(t *testing.T) {
	d := lock(t, t.TempDir())
	d.install(1, pair("tls", "1"))
	badKey := content.Object{Kind: content.Secrets, Name: "x", Binary: map[string][]byte{"../tls/tls.key": nil}}
	for _, bad := range []content.Object{pair("..", "2"), badKey} {
		if d.Install([]content.Object{pair("tls", "2"), bad}, content.Tokens{Revision: 2}) == nil {
			t.Errorf("%s was accepted", bad)
		}
	}
	if _, err := d.Remove(content.Secrets, ""); err == nil {
		t.Error("an empty name was accepted")
	}
	d.holds("tls", "1")
}

func TestLockAdmitsOneWriter(t *testing.T) {
	d := lock(t, t.TempDir())
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := certs.Lock(ctx, d.root); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a second Lock gave %v", err)
	}
}

const envWriterDir = "CERTS_TEST_WRITER_DIR"

func TestKilledWriterLeavesAMatchingPair(t *testing.T) {
	if root := os.Getenv(envWriterDir); root != "" {
		for d, i := lock(t, root), 0; ; i++ {
			d.sync(pair("tls", strconv.Itoa(i)))
			fmt.Println()
		}
	}
	root := t.TempDir()
	for round := range 30 {
		writer := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		writer.Env = append(os.Environ(), envWriterDir+"="+root)
		progress, err := writer.StdoutPipe()
		must.Succeed(t, err)
		must.Succeed(t, writer.Start())
		_, err = bufio.NewReader(progress).ReadByte()
		must.Succeed(t, err)
		time.Sleep(time.Duration(round) * 200 * time.Microsecond)
		must.Succeed(t, writer.Process.Kill())
		_ = writer.Wait()

		d := lock(t, root)
		version := d.file("secrets/tls/tls.crt")
		d.holds("tls", version)
		left, _ := fs.Glob(os.DirFS(root), "staging/keelson/.*")
		if version == "" || len(left) > 0 {
			t.Errorf("the certificate is %q, and %v is left over", version, left)
		}
		must.Succeed(t, d.Unlock())
	}
}

func TestUndo(t *testing.T) {
	attend := func(d locked) func() error {
		attendance, err := certs.Attend(d.Context(), d.root)
		must.Succeed(d.T, err)
		d.Cleanup(func() { _ = attendance.Close() })
		return attendance.Close
	}
	install := func(d locked) { d.install(2, pair("old", "2"), pair("new", "2")) }
	undone, kept := map[string]string{"old": "1", "new": ""}, map[string]string{"old": "2", "new": "2"}
	for name, c := range map[string]struct {
		history func(locked)
		want    map[string]string
	}{
		"puts back what the install found":   {install, undone},
		"reaches past a second attempt":      {func(d locked) { install(d); d.install(2, pair("old", "2b")) }, undone},
		"finishes after a kill":              {func(d locked) { install(d); must.Succeed(d.T, os.RemoveAll(d.root+"/secrets/new")) }, undone},
		"ignores a syncer that is long gone": {func(d locked) { must.Succeed(d.T, attend(d)()); install(d) }, undone},
		"leaves a later revision alone":      {func(d locked) { install(d); d.install(3, pair("old", "2")) }, kept},
		"leaves a confirmed revision alone":  {func(d locked) { install(d); must.Succeed(d.T, d.Confirm()) }, kept},
		"yields to a syncer that runs":       {func(d locked) { install(d); attend(d) }, kept},
		"yields to the old pod's syncer":     {func(d locked) { stop := attend(d); install(d); must.Succeed(d.T, stop()) }, kept},
		"yields to a syncer that wrote":      {func(d locked) { install(d); d.sync(pair("ca", "3")) }, kept},
		"yields to a writer without the lock": {func(d locked) {
			install(d)
			must.Succeed(d.T, os.WriteFile(d.root+"/secrets/old/chain", nil, 0o600))
		}, kept},
		"survives a damaged record": {func(d locked) {
			install(d)
			must.Succeed(d.T, os.Truncate(d.root+"/staging/keelson/undo.json", 40))
		}, kept},
	} {
		t.Run(name, func(t *testing.T) {
			d := lock(t, t.TempDir())
			d.install(1, pair("old", "1"))
			c.history(d)
			must.Succeed(t, d.Unlock())

			d = lock(t, d.root)
			must.Succeed(t, d.Undo(2))
			for name, version := range c.want {
				d.holds(name, version)
			}
		})
	}
}
