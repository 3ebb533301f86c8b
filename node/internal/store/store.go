// Package store owns one operand's files on a node: their layout, the lock, the
// swap to a new revision and the way back.
//
// Every visible write is a method of Locked, and leaves the operand's manifest
// whole, with all its files, wherever a kill or a full disk stops it.
//
// An installer fills a Stage, reports its Assessment and, once permitted, does a
// Swap. That leaves a Trial, which ends in Prove, Revert or Condemn. On the node,
// an administrator reads a Survey and makes a Return.
package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/atomicfile"
	"github.com/keelson-project/keelson/node/internal/files"
)

const lockRetry = 10 * time.Millisecond

// ErrChanged says that the disk is no longer what a decision rested on.
var ErrChanged = errors.New("the manifest in place has changed")

// A Problem is a cause as it is shown in status. As an error, it is something
// on the node that forbids a write.
type Problem struct {
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

func (p *Problem) Error() string { return p.Message }

// A Store locates one operand's files.
type Store struct {
	ResourceDir, ManifestDir string
	// Pod names the ConfigMap that holds the pod.
	Pod string
	// LockFile defaults to the target's file in api.LockDir.
	LockFile string
	// Claim is an installer's. Without one, a Store goes by the marker that the last swap left.
	Claim Claim
	// ByHand is an administrator's Store, which the hold does not stop.
	ByHand bool
}

// Validate refuses a Store whose paths could lead out of its directories.
func (s Store) Validate() error {
	if problems := validation.IsDNS1123Subdomain(s.Pod); len(problems) > 0 {
		return fmt.Errorf("name %q: %s", s.Pod, strings.Join(problems, "; "))
	}
	if s.ResourceDir == "" || s.ManifestDir == "" {
		return errors.New("the resource and manifest directories must not be empty")
	}
	if s.Claim.File == "" {
		return nil
	}
	return s.validateFile(s.Claim.File)
}

func (s Store) target() string      { return api.Target(s.Pod) }
func (s Store) podFile() string     { return s.Pod + ".yaml" }
func (s Store) monitorFile() string { return s.target() + api.MonitorPodSuffix }
func (s Store) standInFile() string { return s.Pod + ".stand-in.yaml" }

func (s Store) inManifests(file string) string { return filepath.Join(s.ManifestDir, file) }
func (s Store) inResources(file string) string { return filepath.Join(s.ResourceDir, file) }

// ManifestPath is where the kubelet finds the operand's manifest.
func (s Store) ManifestPath() string { return s.inManifests(s.claim().File) }

// HoldPath is where the hold file belongs.
func (s Store) HoldPath() string { return s.inResources(api.HoldFile(s.target())) }

func (s Store) revisionDir(revision int32) string {
	return s.inResources(api.Numbered(s.Pod, revision))
}

// Locked is a Store whose lock is held.
type Locked struct{ Store }

// WithLock runs f under the lock that installers, monitors and pruners share.
func (s Store) WithLock(ctx context.Context, f func(Locked) error) error {
	path := s.LockFile
	if path == "" {
		path = filepath.Join(api.LockDir, api.LockFile(s.target()))
	}
	lock := flock.New(path, flock.SetPermissions(0o644))
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		return fmt.Errorf("locking %s: %w", path, err)
	}
	defer func() { _ = lock.Unlock() }()
	return f(Locked{s})
}

// Update is WithLock for a writer: it returns the hold in place of running f.
func (s Store) Update(ctx context.Context, f func(Locked) error) error {
	return s.WithLock(ctx, func(l Locked) error {
		if hold := l.hold(); hold != nil && !s.ByHand {
			return hold
		}
		return f(l)
	})
}

// hold takes a file that cannot be examined for one that exists.
func (s Store) hold() *Problem {
	path := s.HoldPath()
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return &Problem{Reason: api.ReasonHeld, Message: path + " stops every write on this node"}
}

func write(path string, data []byte) error { return atomicfile.Write(path, data, files.Private) }

func remove(path string) error {
	if err := os.Remove(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return atomicfile.SyncDir(filepath.Dir(path))
}

// sizeLimit is the kubelet's limit for a manifest, and well above that of any key.
const sizeLimit = 10 << 20

// read refuses what could block or exhaust the reader, such as a pipe.
func read(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > sizeLimit {
		return nil, fmt.Errorf("%s is not a regular file of at most %d bytes", path, sizeLimit)
	}
	return os.ReadFile(path)
}
