package api

// Condition types on the operator's resource. Operators refer to them by name.
const (
	RevisionControllerDegraded        = "RevisionControllerDegraded"
	NodeControllerDegraded            = "NodeControllerDegraded"
	InstallerControllerDegraded       = "InstallerControllerDegraded"
	NodeInstallerProgressing          = "NodeInstallerProgressing"
	NodeInstallerDegraded             = "NodeInstallerDegraded"
	StaticPodsAvailable               = "StaticPodsAvailable"
	StaticPodsDegraded                = "StaticPodsDegraded"
	MissingStaticPodDegraded          = "MissingStaticPodControllerDegraded"
	InstallerPodPendingDegraded       = "InstallerPodPendingDegraded"
	InstallerPodWaitingDegraded       = "InstallerPodContainerWaitingDegraded"
	InstallerPodNetworkingDegraded    = "InstallerPodNetworkingDegraded"
	PruneControllerDegraded           = "PruneControllerDegraded"
	VersionControllerDegraded         = "VersionControllerDegraded"
	StartupMonitorControllerDegraded  = "StartupMonitorControllerDegraded"
	BackingResourceControllerDegraded = "BackingResourceControllerDegraded"
	GuardControllerDegraded           = "GuardControllerDegraded"
	StartupMonitorPodDegraded         = "StartupMonitorPodDegraded"
	StartupMonitorRestartsDegraded    = "StartupMonitorPodContainerExcessiveRestartsDegraded"
	FallbackRevisionDegraded          = "StaticPodFallbackRevisionDegraded"
)

// Values of a node's lastFailedReason.
const (
	InstallerFailed       = "InstallerFailed"
	OperandFailed         = "OperandFailed"
	OperandFailedFallback = "OperandFailedFallback"
)
