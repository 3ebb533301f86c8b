package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/gofrs/flock"
	corev1 "k8s.io/api/core/v1"

	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/node/internal/files"
)

// ErrDigest says that the objects staged are not the revision that was asked for.
var ErrDigest = errors.New("the revision's copies do not have its digest")

// A Stage is a revision out of sight: no running pod, kubelet or backup reads it.
type Stage struct {
	store  Store
	tokens content.Tokens
	digest string
	// scratch is locked while its owner lives, which tells it from an abandoned one.
	scratch *flock.Flock

	digests   map[string]string
	inventory inventory
	podObject content.Object
	manifests []content.Manifest
}

func (s Store) scratchPrefix() string { return "." + s.Pod + ".scratch-" }

func lockDir(path string) *flock.Flock { return flock.New(path, flock.SetFlag(os.O_RDONLY)) }

// NewStage starts to stage the revision in tokens, and clears away what killed writers left.
func (s Store) NewStage(ctx context.Context, tokens content.Tokens, digest string) (*Stage, error) {
	stage := &Stage{store: s, tokens: tokens, digest: digest, digests: map[string]string{}, inventory: inventory{}}
	if err := errors.Join(files.MkdirAll(s.ResourceDir), files.MkdirAll(s.ManifestDir)); err != nil {
		return nil, err
	}
	err := s.WithLock(ctx, func(l Locked) error {
		if err := errors.Join(l.sweep(), l.sweepManifests()); err != nil {
			return err
		}
		dir, err := os.MkdirTemp(s.ResourceDir, s.scratchPrefix())
		if err != nil {
			return err
		}
		stage.scratch = lockDir(dir)
		return stage.scratch.Lock()
	})
	if err != nil {
		return nil, err
	}
	return stage, nil
}

func (l Locked) sweep() error {
	entries, err := os.ReadDir(l.ResourceDir)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), l.scratchPrefix()) {
			continue
		}
		owner := lockDir(l.inResources(entry.Name()))
		if abandoned, _ := owner.TryLock(); abandoned {
			err = errors.Join(err, os.RemoveAll(owner.Path()), owner.Unlock())
		}
	}
	return err
}

func (l Locked) sweepManifests() error {
	temporary := regexp.MustCompile(`^\.` + regexp.QuoteMeta(l.claim().File) + `\d+$`)
	entries, err := os.ReadDir(l.ManifestDir)
	for _, entry := range entries {
		if temporary.MatchString(entry.Name()) {
			err = errors.Join(err, os.Remove(l.inManifests(entry.Name())))
		}
	}
	return err
}

func (st *Stage) dir() string { return filepath.Join(st.scratch.Path(), "revision") }

// Add writes one object, and keeps none of its data but the pod's. It replaces
// an earlier object of that name, so a fetch can be repeated.
func (st *Stage) Add(object content.Object) error {
	rendered, err := files.Render(object, st.tokens)
	if err != nil {
		return err
	}
	dir := filepath.Join(st.dir(), object.String())
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	if err := rendered.Create(dir); err != nil {
		return err
	}
	for path := range st.inventory {
		if filepath.Dir(path) == object.String() {
			delete(st.inventory, path)
		}
	}
	for key, file := range rendered {
		_, private := object.Binary[key]
		st.inventory[filepath.Join(object.String(), key)] = entry{SHA256: checksum(file.Data), Private: private}
	}
	st.digests[object.String()] = object.Digest()
	if object.Kind == content.ConfigMaps && object.Name == st.store.Pod {
		st.podObject = object
	}
	return nil
}

// Seal checks the digest, and renders the manifests and their volumes. Only a sealed Stage can be swapped in.
func (st *Stage) Seal() error {
	var digests []string
	for _, digest := range st.digests {
		digests = append(digests, digest)
	}
	if got := content.CombineDigests(digests); got != st.digest {
		return fmt.Errorf("%w: got %s, want %s", ErrDigest, got, st.digest)
	}
	manifests, err := content.Manifests(st.podObject, st.tokens, st.digest)
	if err != nil {
		return err
	}
	if file := st.store.claim().File; hasFile(manifests[1:], file) {
		return fmt.Errorf("%s would hold two of the revision's pods", file)
	}
	if err := st.writeVolumes(manifests); err != nil {
		return err
	}
	listed, err := json.Marshal(st.inventory)
	if err != nil {
		return err
	}
	top := files.Dir{inventoryFile: {Data: listed, Mode: files.Private}}
	for _, manifest := range manifests {
		data, err := manifest.Bytes()
		if err != nil {
			return err
		}
		top[manifest.File] = files.File{Data: data, Mode: files.Private}
	}
	if err := top.Create(st.dir()); err != nil {
		return err
	}
	st.manifests = manifests
	return nil
}

// Pod returns the operand's manifest in a sealed Stage.
func (st *Stage) Pod() *corev1.Pod { return st.manifests[0].Pod }

// Close removes what is left: the revision if it was not swapped in, or the directory that it displaced.
func (st *Stage) Close() error {
	return errors.Join(os.RemoveAll(st.scratch.Path()), st.scratch.Unlock())
}
