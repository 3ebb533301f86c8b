package store_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/node/internal/nodetest"
	"github.com/keelson-project/keelson/node/internal/store"
)

// A disk is a file system in a file. What is in the file has been written
// through, so a copy of it is what a power cut would leave.
type disk struct {
	t          *testing.T
	image, dir string
}

func (d disk) run(name string, args ...string) {
	d.t.Helper()
	if output, err := exec.Command(name, args...).CombinedOutput(); err != nil {
		d.t.Fatalf("%s: %v: %s", name, err, output)
	}
}

// mount turns off what ext4 does for programs that forget to sync.
func (d disk) mount() { d.run("mount", "-o", "loop,noauto_da_alloc,commit=600", d.image, d.dir) }

func (d disk) cutPower() {
	survivor := d.image + ".cut"
	d.run("cp", "--sparse=always", d.image, survivor)
	d.run("umount", d.dir)
	must.Succeed(d.t, os.Rename(survivor, d.image))
	d.mount()
}

func TestWhatWasReportedDoneSurvivesAPowerCut(t *testing.T) {
	n := nodetest.New(t)
	if _, err := os.Stat("/dev/loop-control"); err != nil || os.Geteuid() != 0 {
		t.Skip("a disk of its own needs root and loop devices")
	}
	d := disk{t: t, image: filepath.Join(t.TempDir(), "disk"), dir: t.TempDir()}
	d.run("mkfs.ext4", "-q", d.image, "32M")
	d.mount()
	t.Cleanup(func() { d.run("umount", d.dir) })
	n.ResourceDir, n.ManifestDir = filepath.Join(d.dir, "resources"), filepath.Join(d.dir, "manifests")
	n.CertDir = n.Resource("web-certs")
	d.run("mkdir", n.ResourceDir, n.ManifestDir)

	var trial store.Trial
	for _, step := range []struct {
		name string
		do   func()
	}{
		{"a first install", func() { trial = n.Do(withCert(n, n.Swap(1, revision("one")), "first")) }},
		{"its proof", func() { n.Prove(trial) }},
		{"a swap", func() { trial = n.Do(withCert(n, n.Swap(2, revision("two")), "second")) }},
		{"its revert", func() {
			must.Succeed(t, n.Update(t.Context(), func(l store.Locked) error {
				proven, err := l.WayBack(trial)
				must.Succeed(t, err)
				_, err = l.Revert(t.Context(), trial, proven, store.Problem{Reason: "Bad"}, store.Handover{})
				return err
			}))
		}},
	} {
		step.do()
		before := n.Visible()
		d.cutPower()
		if diff := cmp.Diff(before, n.Visible()); diff != "" || len(before) == 0 {
			t.Fatalf("a power cut after %s changed the node:\n%s", step.name, diff)
		}
	}
}
