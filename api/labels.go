package api

// App is the value of LabelApp. Network policies grant egress by it.
type App string

// The kinds of pod that an operator starts. Each is also its container's name.
const (
	AppInstaller App = "installer"
	AppPruner    App = "pruner"
	AppGuard     App = "guard"
	AppRemover   App = "remover"
)

// Labels.
const (
	// LabelApp holds an App.
	LabelApp = "app"
	// LabelRevision is on every manifest, and so on its mirror pod.
	LabelRevision = "revision"
	// LabelScope holds a Scope that is not empty.
	LabelScope = "keelson.dev/scope"
	// LabelRevisionOf is on a revision's copies.
	LabelRevisionOf = "keelson.dev/revision"
	// LabelStaticPod is on the ConfigMap of a per-node report, and holds the name of its static pod.
	LabelStaticPod = "keelson.dev/static-pod"
	// LabelControllerInstance names the controller that made a revision.
	LabelControllerInstance = "operator.openshift.io/controller-instance-name"
	// LabelMaster and LabelControlPlane select the nodes by default.
	LabelMaster       = "node-role.kubernetes.io/master"
	LabelControlPlane = "node-role.kubernetes.io/control-plane"
)

// Annotations.
const (
	// AnnotationRevisionReady is "true" on a revision's ConfigMap once every copy exists.
	AnnotationRevisionReady = "operator.openshift.io/revision-ready"
	// AnnotationDigest identifies a revision's content, on its ConfigMap and on its manifests.
	AnnotationDigest = "keelson.dev/digest"
	// AnnotationLiteral, when "true" on an input ConfigMap, turns off token substitution in it.
	AnnotationLiteral = "keelson.dev/literal"
	// AnnotationTokens, when "true" on an input ConfigMap, has the delimited tokens replaced in it, and no others.
	AnnotationTokens = "keelson.dev/tokens"
	// AnnotationUndoTo, on a revision's ConfigMap, is the revision whose content an undo brought back.
	AnnotationUndoTo = "keelson.dev/undo-to"
	// AnnotationOverrides, beside it, is the digest of the inputs that the undo holds against.
	AnnotationOverrides = "keelson.dev/overrides"
	// AnnotationReport holds a Report, on an installer pod.
	AnnotationReport = "keelson.dev/report"
	// AnnotationPermit holds a Permit, on an installer pod.
	AnnotationPermit = "keelson.dev/permit"
	// AnnotationNudge changes on an old mirror pod, or on a manifest, to wake the kubelet.
	AnnotationNudge = "keelson.dev/nudge"
	// AnnotationInterim marks a pod that stands in only until the final manifest is in place.
	AnnotationInterim = "keelson.dev/interim"
	// AnnotationAttempt gives a manifest a new identity, so that the kubelet considers it afresh.
	AnnotationAttempt = "keelson.dev/attempt"
)

// The annotations of a pod that runs in place of a revision that failed.
const (
	// FallbackForRevision is the revision that failed.
	FallbackForRevision = "startup-monitor.static-pods.openshift.io/fallback-for-revision"
	// FallbackReason is the cause, in CamelCase.
	FallbackReason = "startup-monitor.static-pods.openshift.io/fallback-reason"
	// FallbackMessage is the cause, for people.
	FallbackMessage = "startup-monitor.static-pods.openshift.io/fallback-message"
)
