package cluster

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/sha256"
	"debug/elf"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
)

// An archive is in the format of `docker save`. Each program is a layer of its
// own, so that images which share one carry it once.
type archive struct {
	out    *tar.Writer
	layers map[string]string // a program's digest, or the shell's under ""
}

type archiveEntry struct {
	Config   string
	RepoTags []string
	Layers   []string
}

// A layerFile is a copy of the host's file at source, or a symbolic link to target.
type layerFile struct{ path, source, target string }

const imageConfig = `{"architecture": %q, "os": "linux", "rootfs": {"type": "layers", "diff_ids": %s},
 "config": {"Env": ["PATH=/usr/bin:/bin"], "Cmd": ["sleep", "inf"]}}`

func writeArchive(ctx context.Context, out io.Writer, images []Image) error {
	a := archive{out: tar.NewWriter(out), layers: map[string]string{}}
	var entries []archiveEntry
	for i, image := range images {
		programs := image.Programs
		if image.Shell {
			programs = append([]string{""}, programs...)
		}
		if image.Ref == "" || len(programs) == 0 {
			return fmt.Errorf("image %q needs a name, and a program or a shell", image.Ref)
		}
		entry := archiveEntry{Config: fmt.Sprintf("config-%d.json", i), RepoTags: []string{image.Ref}}
		for _, program := range programs {
			if err := a.addLayer(ctx, program); err != nil {
				return fmt.Errorf("image %s: %w", image.Ref, err)
			}
			entry.Layers = append(entry.Layers, a.layers[program])
		}
		digests, err := json.Marshal(entry.Layers)
		if err = errors.Join(err, addFile(a.out, entry.Config, fmt.Appendf(nil, imageConfig, runtime.GOARCH, digests))); err != nil {
			return err
		}
		entries = append(entries, entry)
	}
	manifest, err := json.Marshal(entries)
	return errors.Join(err, addFile(a.out, "manifest.json", manifest), a.out.Close())
}

func (a archive) addLayer(ctx context.Context, program string) error {
	if a.layers[program] != "" {
		return nil
	}
	files, err := layerFiles(ctx, program)
	if err != nil {
		return err
	}
	var content bytes.Buffer
	layer := tar.NewWriter(&content)
	err = layer.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: "tmp/", Mode: 0o1777})
	for _, file := range files {
		err = errors.Join(err, file.addTo(layer))
	}
	if err := errors.Join(err, layer.Close()); err != nil {
		return err
	}
	a.layers[program] = fmt.Sprintf("sha256:%x", sha256.Sum256(content.Bytes()))
	return addFile(a.out, a.layers[program], content.Bytes())
}

func (f layerFile) addTo(layer *tar.Writer) error {
	name := strings.TrimPrefix(f.path, "/")
	if f.target != "" {
		return layer.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: f.target, Mode: 0o777})
	}
	content, err := os.ReadFile(f.source)
	if err != nil {
		return err
	}
	return addFile(layer, name, content)
}

func addFile(out *tar.Writer, name string, content []byte) error {
	if err := out.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(content))}); err != nil {
		return err
	}
	_, err := out.Write(content)
	return err
}

func layerFiles(ctx context.Context, program string) ([]layerFile, error) {
	if program != "" {
		return programFiles(ctx, program, "/usr/bin/"+filepath.Base(program))
	}
	bash, bashErr := programFiles(ctx, "bash-static", "/bin/bash")
	files, busyboxErr := programFiles(ctx, "busybox", "/bin/busybox")
	applets, err := output(command(ctx, "busybox", "--list"))
	for applet := range strings.FieldsSeq(applets) {
		if applet != "busybox" && applet != "bash" {
			files = append(files, layerFile{path: "/bin/" + applet, target: "busybox"})
		}
	}
	return append(files, bash...), errors.Join(bashErr, busyboxErr, err)
}

var sharedLibrary = regexp.MustCompile(`=> (/\S+)`)

// programFiles lists a program, its loader and its libraries.
func programFiles(ctx context.Context, program, path string) ([]layerFile, error) {
	source, err := lookPath(program)
	if err != nil {
		return nil, err
	}
	files := []layerFile{{path: path, source: source}}
	binary, err := elf.Open(source)
	if err != nil {
		return files, nil // a script needs nothing more, and a missing file fails when it is read
	}
	defer binary.Close()
	section := binary.Section(".interp")
	if section == nil {
		return files, nil
	}
	name, err := section.Data()
	if err != nil {
		return nil, err
	}
	loader := strings.TrimRight(string(name), "\x00")
	files = append(files, layerFile{path: loader, source: loader})
	libraries, err := output(command(ctx, "ldd", source))
	for _, match := range sharedLibrary.FindAllStringSubmatch(libraries, -1) {
		files = append(files, layerFile{path: match[1], source: match[1]})
	}
	return files, err
}
