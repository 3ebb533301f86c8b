package store

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/node/internal/certs"
	"github.com/keelson-project/keelson/node/internal/files"
)

// A Swap is a permitted change of the node to a staged revision.
type Swap struct {
	Stage *Stage
	// Reported is what the permit rests on.
	Reported Assessment
	Permit   api.Permit
	// Fence returns an error once the permit no longer holds.
	Fence func() error
	// Serving says that the manifest in place serves.
	Serving bool
	// Rejected offers the pod to the kubelet again although its manifest is in place.
	Rejected bool
	// NoNudge is as in Handover.
	NoNudge bool
	// OldPods lists the UIDs of the operand's pods that the node has seen.
	OldPods func() []string
	// CertDir may be empty. FetchCerts runs under its lock.
	CertDir    string
	FetchCerts func(context.Context) ([]content.Object, error)
}

// A Trial is a manifest in place that awaits a verdict.
type Trial struct {
	Manifest *corev1.Pod
	// Record has no Attempt if no swap is pending. Nothing is reverted then.
	Record Record
	// Fresh says that the manifest was written just now.
	Fresh bool
	// Replaces says that it took the place of another.
	Replaces bool
}

// A step is one atomic change. Its undo may be nil, and must also cope with a do that failed.
type step struct{ do, undo func() error }

// Do puts the revision in place. After an error the operand's manifest is as it
// was, unless a Trial is returned too. The error is a *Problem if the node
// forbids the swap, and ErrChanged if the disk is no longer as reported.
func (w Swap) Do(ctx context.Context) (trial *Trial, err error) {
	err = w.Stage.store.Update(ctx, func(l Locked) error {
		a, err := w.Stage.Assess()
		switch {
		case err != nil:
			return err
		case a.Block != nil:
			return a.Block
		case a.InPlace != w.Reported.InPlace || a.OnDisk != w.Reported.OnDisk,
			(a.current.foreign || w.Reported.current.foreign) && !a.current.same(w.Reported.current):
			return ErrChanged
		}
		return withCerts(ctx, w.CertDir, func(dir *certs.Dir) error {
			p := plan{Swap: w, disk: l, found: a, certs: dir}
			if dir != nil {
				if p.certObjects, err = w.FetchCerts(ctx); err != nil {
					return err
				}
			}
			steps := p.steps()
			if err := w.Fence(); err != nil {
				return err
			}
			trial, err = p.run(steps)
			return err
		})
	})
	return trial, err
}

// withCerts passes nil where there is no certificate directory.
func withCerts(ctx context.Context, path string, f func(*certs.Dir) error) error {
	if path == "" {
		return f(nil)
	}
	dir, err := certs.Lock(ctx, path)
	if err != nil {
		return err
	}
	defer func() { _ = dir.Unlock() }()
	return f(dir)
}

type plan struct {
	Swap
	disk        Locked
	found       Assessment
	certs       *certs.Dir
	certObjects []content.Object
	trial       Trial
}

func (p *plan) run(steps []step) (*Trial, error) {
	for i, next := range steps {
		err := next.do()
		if err == nil {
			continue
		}
		if p.trial.Fresh && p.disk.Holds(p.trial.Manifest) {
			return &p.trial, err // the rename happened, and the kubelet has seen it
		}
		for _, done := range slices.Backward(steps[:i+1]) {
			if done.undo != nil {
				err = errors.Join(err, done.undo())
			}
		}
		return nil, err
	}
	return &p.trial, nil
}

// steps ends with the rename of the operand's manifest, if that is needed.
func (p *plan) steps() []step {
	p.trial = p.newTrial()
	steps := slices.Concat(p.mark(), p.inherit(), p.keepOriginal(), p.placeDir(), p.writeCerts(), []step{{do: p.Fence}})
	for _, manifest := range p.found.outdated {
		steps = append(steps, p.writeManifest(manifest.File, manifest.Pod))
	}
	for _, file := range p.found.leftOver {
		steps = append(steps, removal(p.disk.inManifests(file)))
	}
	if !p.trial.Fresh {
		return steps
	}
	record := p.trial.Record
	steps = append(steps, step{do: func() error { return p.disk.save(record) }, undo: restorer(p.disk.recordPath())})
	for _, manifest := range p.Stage.manifests {
		if manifest.Monitor() {
			steps = append(steps, p.writeManifest(manifest.File, annotated(manifest.Pod, api.AnnotationAttempt, record.Attempt)))
		}
	}
	return append(steps, removal(p.disk.inManifests(p.disk.standInFile())), step{do: p.rename})
}

func (p *plan) newTrial() Trial {
	record, _ := p.disk.Pending(p.found.current.pod)
	if !p.found.operandInPlace {
		record = Record{Served: p.Serving, Previous: p.found.OnDisk}
	}
	record.Revision, record.CertDir, record.BinaryCerts = p.Stage.tokens.Revision, p.CertDir, nil
	record.Soak, record.RevertAcrossImages = p.Permit.Soak, p.Permit.RevertAcrossImages
	for _, object := range p.certObjects {
		for key := range object.Binary {
			if object.Kind == content.ConfigMaps {
				record.BinaryCerts = append(record.BinaryCerts, filepath.Join(object.String(), key))
			}
		}
	}
	if p.found.operandInPlace && !p.Rejected {
		record.Swap.NoNudge = p.NoNudge
		return Trial{Manifest: p.found.current.pod, Record: record}
	}
	// Each attempt is a new pod to the kubelet, so neither a stale mirror pod nor
	// an earlier attempt's restarts can be taken for its own.
	record.Attempt, record.Failure = rand.Text(), nil
	record.Swap = Handover{OldPods: p.OldPods(), Grace: content.GracePeriod(p.Stage.Pod()), NoNudge: p.NoNudge}
	if p.found.current.pod != nil {
		record.Swap.Grace = content.GracePeriod(p.found.current.pod)
	}
	return Trial{
		Manifest: annotated(p.Stage.Pod(), api.AnnotationAttempt, record.Attempt), Record: record,
		Fresh: true, Replaces: record.Previous != 0 || p.found.current.foreign || p.found.current.original,
	}
}

// inherit takes a serving revision that library-go installed as proven.
func (p *plan) inherit() []step {
	current, revision := p.found.current.pod, p.found.OnDisk
	if !p.trial.Fresh || !p.Serving || p.found.current.foreign || revision == 0 || current.Annotations[api.AnnotationAttempt] != "" {
		return nil
	}
	if stored := readPod(p.disk.storedPath(revision)); stored == nil || digest(stored) != digest(current) {
		return nil
	}
	return []step{{do: func() error { return p.disk.link(Version{Revision: revision}) }}}
}

func (p *plan) placeDir() []step {
	revision := p.Stage.tokens.Revision
	staged, dir := p.Stage.dir(), p.disk.revisionDir(revision)
	if p.found.dir == dirSameContent {
		var steps []step
		for _, path := range p.found.damaged {
			steps = append(steps, step{do: func() error {
				return files.Restore(filepath.Join(staged, path), filepath.Join(dir, path), filepath.Join(p.Stage.scratch.Path(), "restored"))
			}})
		}
		return steps
	}
	// What was proven under this number is not what is about to stand there.
	var unlinked bool
	unlink := step{
		do: func() error {
			if unlinked = p.disk.Proven() == revision; !unlinked {
				return nil
			}
			return remove(p.disk.linkPath())
		},
		undo: func() error {
			if !unlinked {
				return nil
			}
			return p.disk.link(Version{Revision: revision})
		},
	}
	ours, _ := os.Stat(staged)
	move := step{
		do: func() error { return files.Move(staged, dir) },
		undo: func() error {
			if there, _ := os.Stat(dir); !os.SameFile(ours, there) {
				return nil
			}
			return files.Move(dir, staged)
		},
	}
	return []step{unlink, move}
}

func (p *plan) writeCerts() []step {
	if p.certs == nil {
		return nil
	}
	write := step{do: func() error { return p.certs.Install(p.certObjects, p.Stage.tokens) }}
	if p.trial.Fresh {
		write.undo = func() error { return p.certs.Undo(p.Stage.tokens.Revision) }
	}
	return []step{write}
}

func (p *plan) writeManifest(file string, pod *corev1.Pod) step {
	path := p.disk.inManifests(file)
	return step{do: func() error { return writePod(path, pod) }, undo: restorer(path)}
}

func removal(path string) step {
	return step{do: func() error { return remove(path) }, undo: restorer(path)}
}

// restorer returns the way back to a file's present state.
func restorer(path string) func() error {
	data, err := read(path)
	return func() error {
		switch {
		case os.IsNotExist(err):
			return remove(path)
		case err != nil:
			return err
		}
		return write(path, data)
	}
}

func (p *plan) rename() error {
	return p.disk.replace(p.trial.Manifest, func() error {
		// Neither an administrator nor kubeadm takes the lock.
		if hold := p.disk.hold(); hold != nil {
			return hold
		}
		if p.disk.Claim.Scope != "" && !p.disk.occupant().same(p.found.current) {
			return ErrChanged
		}
		return p.Fence()
	})
}
