package plan

import (
	"time"

	operatorv1 "github.com/openshift/api/operator/v1"

	"github.com/keelson-project/keelson/api"
)

// A Snapshot is all that a decision rests on. Every time in it is by the
// operator's own clock, so that a node's wrong clock changes nothing.
type Snapshot struct {
	Now    time.Time
	Policy Policy
	// Latest is the newest published revision, or 0.
	Latest int32
	// Revisions holds those that are whole and can be installed.
	Revisions map[int32]Revision
	// Members are in the order of the operator's nodeStatuses.
	Members []Member
	// Rival names another operand on these nodes whose turn it is.
	Rival string
}

// Policy is what the operator's author and its administrator have asked for.
type Policy struct {
	// MinReady is the soak on every node. Nil means 10 seconds on the first.
	MinReady *time.Duration
	// MinAvailable is how many members must serve after a swap while some are
	// doubtful. Nil means a majority.
	MinAvailable       *int
	Repair             bool
	RevertAcrossImages bool
	Paused             bool
	// Canary, above 0, pauses once that many members have the latest revision.
	Canary int
}

// A Revision is what a rollout needs to know of one.
type Revision struct {
	Digest string
	// Allowance is how long an old pod may take to stop and this one to turn ready.
	Allowance time.Duration
}

// A Member is one node's share of the operand.
type Member struct {
	Status     operatorv1.NodeStatus
	Node       Node
	Mirror     Mirror
	Installers []Installer
	// Held keeps every installer off the node.
	Held    bool
	Request api.Request
	// Veto is the operator's own reason not to stop this member now.
	Veto string
	// Recalled is filled in by Memory.
	Recalled Recalled
}

// Node is what is known of a member's machine.
type Node struct {
	Ready bool
	// Silent says that the control plane has given up hearing from it.
	Silent bool
	// Renewed is when its Lease was last seen to be renewed.
	Renewed time.Time
	// Steady, if known, is since when it has been renewed with no gap.
	Steady time.Time
	// Drained is cordoned, with no guard to hold off a reboot.
	Drained bool
}

// Mirror is the operand's mirror pod. The zero Mirror is none.
type Mirror struct {
	// Identity changes with any change to the manifest.
	Identity string
	Revision int32
	Digest   string
	Ready    bool
	// ReadyStamp changes at each change of readiness. It is never read as a time.
	ReadyStamp int64
	// Running says that every container runs, ready or not.
	Running  bool
	Restarts int32
	// Rejected says that the kubelet has refused the pod.
	Rejected bool
	// Interim says that the pod is about to be replaced.
	Interim bool
	// Altered says that the pod is not what its revision renders to.
	Altered bool
	// Problem is the kubelet's reason why the pod does not run.
	Problem string
	// FallbackFor is the failed revision that the pod runs in place of, for FallbackCause.
	FallbackFor   int32
	FallbackCause string
}

// An Installer is one installer pod.
type Installer struct {
	Pod      string
	Revision int32
	// Digest is empty on a pod that library-go made, which needs no permit.
	Digest string
	// Retry is the number in the pod's name; see NextRetry.
	Retry   int
	Started bool
	// Report is final once the pod has ended, whatever ended it.
	Report api.Report
	// Permitted says that the installer may have swapped.
	Permitted bool
	// Pulling names an image that the node does not have yet.
	Pulling string
	// Problem is the kubelet's reason why a container of the pod cannot start.
	Problem string
	// Since is when the pod was first seen in this state. Memory fills it in.
	Since time.Time
}

// Recalled is what earlier snapshots add to a member.
type Recalled struct {
	// MirrorSince is when the mirror pod was first seen in its present state.
	MirrorSince time.Time
	// UnreadySince is when the operand was last seen ready, or first seen at all.
	UnreadySince time.Time
	// BackSince is when the node's Lease came back from being overdue.
	BackSince time.Time
	// SwappedAt is when an installer was last seen at work on the node.
	SwappedAt time.Time
	// FailedAt is when the recorded failure happened, and never in the future.
	FailedAt time.Time
	// Unchecked says that the pod has changed or failed since its disk was last seen.
	Unchecked bool
	// CheckedAt is when its disk was last seen.
	CheckedAt time.Time
	// Drift is what the last look at the disk found wrong.
	Drift string
	// Blocked is the last installer's reason why the node cannot be written.
	Blocked string
	// Refused is the revision that may not replace someone else's manifest, if that is the reason.
	Refused int32
}

// NextRetry returns the number in the name of the installer pod that a
// revision is due on a node. A pod with another number has been accounted for.
func NextRetry(status *operatorv1.NodeStatus, revision int32) int {
	if status.LastFailedRevision != revision {
		return 0
	}
	return status.LastFailedCount + status.LastFallbackCount
}

// Standing returns an Installer's Report and Permitted, from the annotations on
// its pod and, once it has ended, its last report.
func Standing(posted api.Report, permit api.Permit, last api.Report) (report api.Report, permitted bool) {
	if report = posted; !posted.Phase.Final() && last.Phase.Final() {
		report = last
	}
	// Of an installer that has ended, assume that it used any permit it was given.
	answered := permit.Challenge == posted.Challenge || report.Phase.Final()
	return report, permit.Challenge != "" && answered && report.Phase != api.PhaseUnattended
}
