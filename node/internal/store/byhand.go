package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/content"
)

// reasonByHand is the api.FallbackReason of a Return.
const reasonByHand = "RevertedByHand"

// A Return is an administrator's revert.
type Return struct {
	// Revision defaults to the last known good Version.
	Revision int32
	// Force goes back across other Secrets and images.
	Force bool
	// OldPods lists the UIDs of a manifest's pods that the node has seen.
	OldPods func(*corev1.Pod) []string
}

// A Returned is a Return that has been made.
type Returned struct {
	To Version
	// Manifest is as it was written, and From what it replaced.
	Manifest *corev1.Pod
	From     Handover
}

// Return goes back, and leaves the hold so that no operator undoes that. Where it
// goes becomes the last known good, so that no later fallback undoes it either.
func (l Locked) Return(ctx context.Context, r Return) (Returned, error) {
	current, to := l.occupant(), cmp.Or(Version{Revision: r.Revision}, l.LastGood())
	wanted, err := l.destination(current, to)
	if err != nil {
		return Returned{}, err
	}
	pending, _ := l.Pending(current.pod)
	left := revisionOf(current.pod)
	if current.pod == nil {
		pending = l.record()
		left = cmp.Or(pending.Revision, l.Proven())
	}
	leaving := cmp.Or(current.pod, readPod(l.storedPath(left)), wanted)
	if risks := l.risks(left, leaving, to, wanted); len(risks) > 0 && !r.Force {
		return Returned{}, fmt.Errorf("%s has %s: its pod may not read data, or reach peers, that have moved on. Use --force to go back regardless",
			to, strings.Join(risks, ", and "))
	}

	record := Record{
		Attempt:  rand.Text(),
		Failure:  &Problem{Reason: reasonByHand, Message: "an administrator went back to " + to.String() + " on the node"},
		Fallback: Handover{OldPods: r.OldPods(wanted), Grace: content.GracePeriod(leaving), NoNudge: pending.Swap.NoNudge},
	}
	// The operator reads from the mirror pod which revision not to spread.
	for _, failed := range []int32{content.FallbackFor(current.pod), left} {
		if record.Revision == 0 && failed != to.Revision {
			record.Revision = failed
		}
	}
	if record.Revision == pending.Revision {
		record.CertDir = pending.CertDir
	}
	if err := l.takeOver(to); err != nil {
		return Returned{}, err
	}
	manifest, err := l.fallBack(ctx, record, wanted, func() error {
		if !l.occupant().same(current) {
			return ErrChanged
		}
		return nil
	})
	return Returned{To: to, Manifest: manifest, From: record.Fallback}, err
}

// destination returns a Version's manifest, or else why a Return cannot go there.
func (l Locked) destination(current occupant, to Version) (*corev1.Pod, error) {
	wanted := l.intact(to)
	var refusal string
	switch {
	case current.err != nil:
		return nil, current.err
	case current.foreign && current.pod != nil:
		return nil, fmt.Errorf("%s was written by someone else: move it out of that directory first", l.ManifestPath())
	case to == Version{}:
		refusal = "nothing is known to be good on this node"
	case wanted == nil:
		refusal = fmt.Sprintf("the files of %s are missing or altered", to)
	case to.Original != 0 && !current.original, to.Original == 0 && !sameContent(withoutFallback(current.pod), wanted):
		return wanted, nil
	case to == l.LastGood():
		refusal = fmt.Sprintf("%s is in place, and is itself the last known good", to)
	default:
		refusal = fmt.Sprintf("%s is in place already", to)
	}
	return nil, errors.New(refusal + "; " + l.alternatives(revisionOf(current.pod)))
}

func (l Locked) alternatives(inPlace int32) string {
	revisions, _ := l.revisions() // none can be named then
	var older []string
	for _, revision := range slices.Backward(revisions) {
		if (inPlace == 0 || revision < inPlace) && l.intact(Version{Revision: revision}) != nil {
			older = append(older, api.FormatRevision(revision))
		}
	}
	if len(older) == 0 {
		return "no older revision is on the disk"
	}
	return "--to-revision can name " + strings.Join(older, ", ")
}

// risks names what a way back changes beyond configuration.
func (l Locked) risks(left int32, leaving *corev1.Pod, to Version, wanted *corev1.Pod) (risks []string) {
	if was, now := content.Images(wanted), content.Images(leaving); !slices.Equal(was, now) {
		risks = append(risks, fmt.Sprintf("other images (%s in place of %s)", strings.Join(was, ", "), strings.Join(now, ", ")))
	}
	was, now := l.secrets(to.Revision), l.secrets(left)
	var names []string
	for _, file := range slices.AppendSeq(slices.Collect(maps.Keys(was)), maps.Keys(now)) {
		if was[file] != now[file] {
			names = append(names, path.Base(path.Dir(file)))
		}
	}
	if slices.Sort(names); len(names) > 0 {
		risks = append(risks, "other Secrets ("+strings.Join(slices.Compact(names), ", ")+")")
	}
	return risks
}

// secrets maps the files of a revision's Secrets to their checksums.
func (s Store) secrets(revision int32) map[string]string {
	dir, sums := s.revisionDir(revision), map[string]string{}
	for _, file := range objectFiles(dir, content.Secrets) {
		data, _ := read(filepath.Join(dir, file)) // what cannot be read differs
		sums[file] = checksum(data)
	}
	return sums
}

// takeOver stops the other writers. A monitor could only wait for the hold to end.
func (l Locked) takeOver(to Version) error {
	if l.hold() == nil {
		if err := write(l.HoldPath(), []byte("Left by a revert to "+to.String()+". Remove this file to let the operator act again.\n")); err != nil {
			return err
		}
	}
	return errors.Join(l.link(to), remove(l.inManifests(l.monitorFile())), l.RemoveStandIn())
}
