package api

// Flags of the installer command.
const (
	FlagRevision               = "revision"
	FlagNamespace              = "namespace"
	FlagPod                    = "pod"
	FlagResourceDir            = "resource-dir"
	FlagManifestDir            = "pod-manifest-dir"
	FlagConfigMaps             = "configmaps"
	FlagSecrets                = "secrets"
	FlagOptionalConfigMaps     = "optional-configmaps"
	FlagOptionalSecrets        = "optional-secrets"
	FlagCertDir                = "cert-dir"
	FlagCertConfigMaps         = "cert-configmaps"
	FlagCertSecrets            = "cert-secrets"
	FlagOptionalCertConfigMaps = "optional-cert-configmaps"
	FlagOptionalCertSecrets    = "optional-cert-secrets"
	FlagLockFile               = "pod-manifests-lock-file"
	// FlagScope is the Scope.
	FlagScope = "scope"
	// FlagDigest is the digest that the fetched revision must have.
	FlagDigest = "digest"
	// FlagAPIEndpoints lists the API servers' own addresses, as host:port.
	FlagAPIEndpoints = "api-endpoints"
	// FlagManifestFile is the manifest's name in the kubelet's directory, where that is not the pod ConfigMap's with ".yaml".
	FlagManifestFile = "manifest-file"
	// FlagForeign is a Foreign.
	FlagForeign = "foreign-manifest"
	// FlagImage is the installer's own image, for OperatorImage.
	FlagImage = "image"
	// FlagNudge, when false, leaves the kubelet to start the new pod in its own time.
	FlagNudge = "nudge"
	// FlagFetchByName is for an installer that may not list.
	FlagFetchByName = "fetch-by-name"
	// FlagIdle makes the command do nothing until it is signalled, as a guard pod's process.
	FlagIdle = "idle"
)

// Foreign says what an installer does with a manifest in its place that does not carry its Scope.
type Foreign string

// The zero Foreign overwrites it.
const (
	// ForeignRefuse leaves it alone.
	ForeignRefuse Foreign = "refuse"
	// ForeignAdopt takes it over if it equals the revision, and keeps the original.
	ForeignAdopt Foreign = "adopt"
)

// Flags of the prune command, which also takes FlagResourceDir.
const (
	FlagStaticPodName       = "static-pod-name"
	FlagMaxEligibleRevision = "max-eligible-revision"
	FlagProtectedRevisions  = "protected-revisions"
)

// The environment of an installer, from the downward API.
const (
	EnvPodName  = "POD_NAME"
	EnvNodeName = "NODE_NAME"
	EnvNodeIP   = "NODE_IP"
)
