package api

// Reasons in a Report, and in FallbackReason. A startup monitor's own checker
// and the kubelet's admission may give others.
const (
	// ReasonHeld: the node has the hold file.
	ReasonHeld = "Held"
	// ReasonConflictingManifest: a foreign file defines the same pod.
	ReasonConflictingManifest = "ConflictingManifest"
	// ReasonForeignManifest: someone else's manifest is in place, and may not be adopted or differs from the revision.
	ReasonForeignManifest = "ForeignManifest"
	// ReasonFallbackUnderWay: the startup monitor has reverted this revision, and the old one has yet to start.
	ReasonFallbackUnderWay = "FallbackUnderWay"
	// ReasonDigestMismatch: the revision's copies are not what was revised.
	ReasonDigestMismatch = "DigestMismatch"
	// ReasonManifestChanged: someone replaced or edited the manifest before the verdict.
	ReasonManifestChanged = "ManifestChanged"
	// ReasonTerminated: the installer was told to stop.
	ReasonTerminated = "Terminated"
	// ReasonInstallerError: any other failure of the installer itself.
	ReasonInstallerError = "InstallerError"

	// ReasonCrashLooping: a container failed FailedStartLimit times.
	ReasonCrashLooping = "CrashLooping"
	// ReasonNotReady: the new pod was unready at its deadline.
	ReasonNotReady = "NotReady"
	// ReasonPodRejected: the kubelet refused the pod, or gave it up.
	ReasonPodRejected = "PodRejected"
	// ReasonPodNeverStarted: no new pod followed the old one.
	ReasonPodNeverStarted = "PodNeverStarted"
	// ReasonReadinessUnknown: nothing could tell whether the new pod serves.
	ReasonReadinessUnknown = "ReadinessUnknown"
	// ReasonNoVerdict: the startup monitor never decided.
	ReasonNoVerdict = "NoVerdict"
)
