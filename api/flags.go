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
	// FlagIdle makes the command do nothing until it is signalled, as a guard pod's process.
	FlagIdle = "idle"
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
