package store

import (
	"context"

	"github.com/keelson-project/keelson/node/internal/certs"
)

// DoUntil runs the steps before the one at stop. With a nil fault it then ends as
// a kill would; otherwise that step fails with it. It reports whether there was such a step.
func (w Swap) DoUntil(ctx context.Context, stop int, fault error) (stopped bool, err error) {
	err = w.Stage.store.Update(ctx, func(l Locked) error {
		return withCerts(ctx, w.CertDir, func(dir *certs.Dir) (err error) {
			p := plan{Swap: w, disk: l, found: w.Reported, certs: dir}
			if p.certObjects, err = w.FetchCerts(ctx); err != nil {
				return err
			}
			steps := p.steps()
			if stopped = stop < len(steps); stopped && fault == nil {
				steps = steps[:stop]
			} else if stopped {
				steps[stop].do = func() error { return fault }
			}
			_, err = p.run(steps)
			return err
		})
	})
	if err != nil && fault != nil && err.Error() == fault.Error() {
		err = nil // and no undo failed
	}
	return stopped, err
}

// Abandon leaves the Stage as a kill would.
func (st *Stage) Abandon() error { return st.scratch.Unlock() }
