package staticpod

import (
	"time"

	configinformers "github.com/openshift/client-go/config/informers/externalversions"
	"github.com/openshift/library-go/pkg/controller/manager"
	"github.com/openshift/library-go/pkg/operator/events"
	libstatus "github.com/openshift/library-go/pkg/operator/status"
	"github.com/openshift/library-go/pkg/operator/v1helpers"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/clock"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/installer"
	"github.com/keelson-project/keelson/revision"
)

// A Builder collects an operator's choices, in any order. The last call of a method wins.
type Builder interface {
	// WithRevisionedResources is required. It names the static pod, and the
	// objects in its namespace that make up a revision. The first ConfigMap
	// holds the manifest under the key "pod.yaml".
	WithRevisionedResources(operandNamespace, staticPodName string, revisionConfigMaps, revisionSecrets []revision.RevisionResource) Builder
	// WithInstaller, or WithCustomInstaller, is required. The command runs
	// installerpod.NewInstaller in the image named by $OPERATOR_IMAGE.
	WithInstaller(command []string) Builder
	// WithCustomInstaller is WithInstaller with a say in each installer pod.
	WithCustomInstaller(command []string, installerPodMutationFunc installer.InstallerPodMutationFunc) Builder
	// WithPruning removes old revisions. The command runs prune.NewPrune, and
	// the prefix is the name of the first ConfigMap. Without it nothing is removed.
	WithPruning(command []string, staticPodPrefix string) Builder
	// WithUnrevisionedCerts has installers write objects to a directory that
	// outlasts revisions, where certsyncpod's command keeps them current.
	WithUnrevisionedCerts(certDir string, certConfigMaps, certSecrets []installer.UnrevisionedResource) Builder
	// WithVersioning records $OPERAND_IMAGE_VERSION and $OPERATOR_IMAGE_VERSION
	// once every node serves $IMAGE, ready, at the latest revision.
	WithVersioning(operandName string, versionRecorder libstatus.VersionGetter) Builder
	// WithEvents replaces the default recorder, which only logs.
	WithEvents(eventRecorder events.Recorder) Builder

	// WithNodeSelector replaces the default nodes: those with the control-plane or master role.
	WithNodeSelector(nodeSelector labels.Selector) Builder
	// WithExtraNodeSelector adds nodes.
	WithExtraNodeSelector(extraNodeSelector labels.Selector) Builder
	// WithOperandPodLabelSelector says which labels the operand's pods carry.
	// The guard and the startup monitor require it.
	WithOperandPodLabelSelector(labelSelector labels.Selector) Builder
	// WithScope prefixes the names of revisions and installers, so that several operands can share a namespace.
	WithScope(scope api.Scope) Builder

	// WithMinReadyDuration is how long each node must stay ready before the next
	// starts. By default the first node does so for 10 seconds and the others do not.
	WithMinReadyDuration(minReadyDuration time.Duration) Builder
	// WithMinAvailable is how many members must still serve after one is stopped
	// while others are in doubt. By default it is a majority of all nodes.
	WithMinAvailable(members int) Builder
	// WithSwapCheck lets the operator refuse to have a node's operand stopped.
	WithSwapCheck(check installer.SwapCheck) Builder
	// WithRepair restores a manifest or file that is lost or altered. By default that is only reported.
	WithRepair() Builder
	// WithRevertAcrossImages lets a node go back to a revision with other images.
	// By default it does not, since a downgrade can damage an operand's data.
	WithRevertAcrossImages() Builder
	// WithUndoCheck lets the operator refuse an administrator's undo.
	WithUndoCheck(check revision.UndoCheckFunc) Builder
	// WithoutNudge leaves the kubelet to start each new pod in its own time, which adds 10 to 15 seconds of downtime.
	WithoutNudge() Builder
	// WithRevisionControllerPrecondition lets the operator postpone a revision.
	WithRevisionControllerPrecondition(precondition revision.PreconditionFunc) Builder
	// WithRevisionControllerReadinessCheck lets the operator examine a revision before it is published.
	WithRevisionControllerReadinessCheck(readinessCheck revision.ReadinessCheckFunc) Builder
	// WithStartupMonitor reports on the startup monitors that the operator puts
	// in its revisions. While it says yes, it implies WithRevertAcrossImages.
	WithStartupMonitor(enabledStartupMonitor func() (bool, error)) Builder
	// WithPodDisruptionBudgetGuard keeps drains from taking down a second member.
	// It does nothing unless all four strings are set. The function returns
	// whether there should be guards, and whether that answer is known yet.
	WithPodDisruptionBudgetGuard(operatorNamespace, operatorName, readyzPort, readyzEndpoint string,
		pdbUnhealthyPodEvictionPolicy *policyv1.UnhealthyPodEvictionPolicyType, createConditionalFunc func() (bool, bool, error)) Builder

	// ToControllers returns the controllers, or one error that lists every
	// problem. Start the informer factories after it, and then the controllers.
	ToControllers() (manager.ControllerManager, error)
}

// NewBuilder starts a Builder. The namespace informers must cover the operand's
// namespace. The config informers may be nil where there is no OpenShift API.
func NewBuilder(
	staticPodOperatorClient v1helpers.StaticPodOperatorClient,
	kubeClient kubernetes.Interface,
	kubeNamespaceInformers v1helpers.KubeInformersForNamespaces,
	clusterInformers informers.SharedInformerFactory,
	configInformers configinformers.SharedInformerFactory,
	clock clock.Clock,
) Builder {
	return &builder{
		operatorClient: staticPodOperatorClient, kubeClient: kubeClient, clock: clock,
		namespaceInformers: kubeNamespaceInformers, clusterInformers: clusterInformers, configInformers: configInformers,
	}
}
