package atomicfile_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/keelson-project/keelson/internal/atomicfile"
)

func TestWriteSetsTheModeUnderAnyUmask(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o077))
	path := filepath.Join(t.TempDir(), "run.sh")
	for _, mode := range []os.FileMode{0o600, 0o755} {
		if err := atomicfile.Write(path, []byte(mode.String()), mode); err != nil {
			t.Fatal(err)
		}
		data, _ := os.ReadFile(path)
		if info, err := os.Stat(path); err != nil || info.Mode() != mode || string(data) != mode.String() {
			t.Errorf("got %q, %v, %v; want mode %v", data, info, err, mode)
		}
	}
}

func TestRefusedWriteIsNeverVisibleAndLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "pod.yaml")
	if err := atomicfile.Write(path, []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	refusal := errors.New("too late")
	err := atomicfile.WriteIf(path, []byte("new"), 0o600, func() error {
		if entries, _ := os.ReadDir(dir); len(entries) != 2 || !strings.HasPrefix(entries[0].Name(), ".") {
			t.Errorf("during the write the directory holds %v; want one dot-named file more", entries)
		}
		return refusal
	})
	data, _ := os.ReadFile(path)
	if entries, _ := os.ReadDir(dir); !errors.Is(err, refusal) || string(data) != "old" || len(entries) != 1 {
		t.Errorf("got %v, %q, %v; want the refusal and the old file alone", err, data, entries)
	}
}
