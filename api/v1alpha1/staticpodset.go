package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A StaticPodSet runs one static pod on each selected node, and rolls out
// changes one node at a time. Whoever may write one is root on every node.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=sps
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Nodes",type=integer,JSONPath=`.status.desiredNodes`
// +kubebuilder:printcolumn:name="Updated",type=integer,JSONPath=`.status.updatedNodes`
// +kubebuilder:printcolumn:name="Revision",type=integer,JSONPath=`.status.latestRevision`
// +kubebuilder:printcolumn:name="Available",type=string,JSONPath=`.status.conditions[?(@.type=="Available")].status`
// +kubebuilder:printcolumn:name="Degraded",type=string,JSONPath=`.status.conditions[?(@.type=="Degraded")].status`
// +kubebuilder:printcolumn:name="Rollout",type=string,JSONPath=`.status.conditions[?(@.type=="RolledOut")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:validation:XValidation:rule="self.metadata.name.matches('^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$')",message="the name must have at most 63 characters, and no dot"
type StaticPodSet struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec StaticPodSetSpec `json:"spec"`
	// +optional
	Status StaticPodSetStatus `json:"status,omitzero"`
}

// StaticPodSetList is a list of StaticPodSets.
//
// +kubebuilder:object:root=true
type StaticPodSetList struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []StaticPodSet `json:"items"`
}

// StaticPodSetSpec says what to run, where, and how carefully to change it.
//
// +kubebuilder:validation:XValidation:rule="!oldSelf.?adopt.orValue(false) || self.?adopt.orValue(false)",message="adopt cannot be turned off"
// +kubebuilder:validation:XValidation:rule="(has(self.manifestFile) ? self.manifestFile : \"\") == (has(oldSelf.manifestFile) ? oldSelf.manifestFile : \"\")",message="manifestFile cannot be changed"
// +kubebuilder:validation:XValidation:rule="(has(self.template.metadata) && has(self.template.metadata.name) ? self.template.metadata.name : \"\") == (has(oldSelf.template.metadata) && has(oldSelf.template.metadata.name) ? oldSelf.template.metadata.name : \"\")",message="the pod's name cannot be changed"
// +kubebuilder:validation:XValidation:rule="(has(self.template.metadata) && has(self.template.metadata.__namespace__) ? self.template.metadata.__namespace__ : 'kube-system') == (has(oldSelf.template.metadata) && has(oldSelf.template.metadata.__namespace__) ? oldSelf.template.metadata.__namespace__ : 'kube-system')",message="the pod's namespace cannot be changed"
type StaticPodSetSpec struct {
	// Template is the pod. Its name defaults to the set's, and its namespace to
	// kube-system. Its configMap and secret volumes become files of each revision.
	// Any text in it may hold $(keelson.nodeName), $(keelson.nodeIP) and $(keelson.revision).
	Template corev1.PodTemplateSpec `json:"template"`

	// NodeSelector picks the nodes. The default is those with the control-plane
	// or master role, and an empty selector picks all.
	// +optional
	NodeSelector *metav1.LabelSelector `json:"nodeSelector,omitempty"`

	// ManifestFile is the file's name in /etc/kubernetes/manifests. It defaults to the pod's name with ".yaml".
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9_][-A-Za-z0-9_.]*$`
	// +kubebuilder:validation:MaxLength=200
	// +optional
	ManifestFile string `json:"manifestFile,omitempty"`

	// Adopt lets the set take over a manifest that someone else wrote, on each
	// node where that equals the template. The pod restarts once.
	// +optional
	Adopt bool `json:"adopt,omitempty"`

	// RevisionHistoryLimit is how many revisions are kept. The default is 5, and -1 keeps all.
	// +kubebuilder:validation:Minimum=-1
	// +kubebuilder:validation:XValidation:rule="self != 0",message="must be -1, or at least 1"
	// +optional
	RevisionHistoryLimit *int32 `json:"revisionHistoryLimit,omitempty"`

	// FailedRevisionHistoryLimit is the same, counted back from a revision that failed.
	// +kubebuilder:validation:Minimum=-1
	// +kubebuilder:validation:XValidation:rule="self != 0",message="must be -1, or at least 1"
	// +optional
	FailedRevisionHistoryLimit *int32 `json:"failedRevisionHistoryLimit,omitempty"`

	// MinReadySeconds is how long each node must stay ready before the next
	// starts. By default the first node does so for 10 seconds and the others do not.
	// +kubebuilder:validation:Minimum=0
	// +optional
	MinReadySeconds *int32 `json:"minReadySeconds,omitempty"`

	// MinAvailable is how many pods must still serve after one is stopped while
	// others are in doubt. The default is a majority of the nodes.
	// +kubebuilder:validation:Minimum=0
	// +optional
	MinAvailable *int32 `json:"minAvailable,omitempty"`

	// Guard, if present, keeps a node drain from taking down a second pod.
	// +optional
	Guard *Guard `json:"guard,omitempty"`

	// RevertAcrossImages lets a node go back by itself to a revision with other
	// images. By default it does not, since a downgrade can damage data.
	// +optional
	RevertAcrossImages bool `json:"revertAcrossImages,omitempty"`

	// StartupMonitor, if present, judges each start from a static pod that needs no
	// API and outlives a reboot. Use it for the API server and etcd.
	// +optional
	StartupMonitor *StartupMonitor `json:"startupMonitor,omitempty"`

	// Repair restores a manifest or file that is lost or altered. The default is
	// true, unless the set adopts. A manifest that someone else wrote is never repaired away.
	// +optional
	Repair *bool `json:"repair,omitempty"`

	// Nudge, unless false, wakes the kubelet after a swap, which saves 10 to 15 seconds of downtime.
	// +optional
	Nudge *bool `json:"nudge,omitempty"`

	// DeletionPolicy says what becomes of the pods when the set is deleted. The default is Orphan.
	// +optional
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`
}

// Guard describes the guard pods, which run the pod's own HTTP readiness probe, and their disruption budget.
type Guard struct {
	// UnhealthyPodEvictionPolicy is the budget's.
	// +kubebuilder:validation:Enum=IfHealthyBudget;AlwaysAllow
	// +optional
	UnhealthyPodEvictionPolicy *policyv1.UnhealthyPodEvictionPolicyType `json:"unhealthyPodEvictionPolicy,omitempty"`
}

// StartupMonitor describes the static pod that watches each start.
type StartupMonitor struct {
	// TimeoutSeconds is how long a new pod may stay unready, unless its probes allow longer. The default is 300.
	// +kubebuilder:validation:Minimum=1
	// +optional
	TimeoutSeconds int32 `json:"timeoutSeconds,omitempty"`
}

// A DeletionPolicy says what becomes of a deleted set's pods.
// +kubebuilder:validation:Enum=Orphan;Delete
type DeletionPolicy string

// The policies.
const (
	// DeletionOrphan leaves the pods running, with all their files.
	DeletionOrphan DeletionPolicy = "Orphan"
	// DeletionDelete removes the manifest and the revisions from each node.
	DeletionDelete DeletionPolicy = "Delete"
)

// FinalizerRemovePods keeps a set with DeletionDelete until its pods have gone.
const FinalizerRemovePods = "keelson.dev/remove-pods"

// ConditionRolledOut is True when every node has been confirmed on the revision
// that holds the present spec and inputs. Its reason is the rollout's state.
const ConditionRolledOut = "RolledOut"

// StaticPodSetStatus is the state of the rollout.
type StaticPodSetStatus struct {
	// ObservedGeneration is that of the spec which the conditions describe.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// LatestRevision is the newest revision that can be installed.
	// +optional
	LatestRevision int32 `json:"latestRevision,omitempty"`

	// DesiredNodes counts the selected nodes.
	// +optional
	DesiredNodes int32 `json:"desiredNodes"`

	// UpdatedNodes counts those that have been confirmed on the latest revision.
	// +optional
	UpdatedNodes int32 `json:"updatedNodes"`

	// Nodes is the record that rollout decisions rest on.
	// +listType=atomic
	// +optional
	Nodes []NodeStatus `json:"nodes,omitempty"`

	// Conditions holds RolledOut, Available, Progressing and Degraded, and those of each controller.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// NodeStatus is one node's part in the rollout.
type NodeStatus struct {
	Name string `json:"name"`
	// UID tells a node from a later one of the same name.
	// +optional
	UID string `json:"uid,omitempty"`
	// CurrentRevision is the last that was confirmed on the node.
	// +optional
	CurrentRevision int32 `json:"currentRevision,omitempty"`
	// TargetRevision is set on the one node that is being changed.
	// +optional
	TargetRevision int32 `json:"targetRevision,omitempty"`
	// LastFailure stays after a later revision has succeeded.
	// +optional
	LastFailure *Failure `json:"lastFailure,omitempty"`
}

// A Failure is a revision that did not come up on a node.
type Failure struct {
	Revision int32 `json:"revision"`
	// +optional
	Time *metav1.Time `json:"time,omitempty"`
	// +optional
	Reason string `json:"reason,omitempty"`
	// +listType=atomic
	// +optional
	Errors []string `json:"errors,omitempty"`
	// Count is how many attempts failed with no revert.
	// +optional
	Count int32 `json:"count,omitempty"`
	// Reverts is how often the node went back to its last known good revision.
	// +optional
	Reverts int32 `json:"reverts,omitempty"`
}
