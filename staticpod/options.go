package staticpod

import (
	"slices"
	"time"

	configinformers "github.com/openshift/client-go/config/informers/externalversions"
	"github.com/openshift/library-go/pkg/operator/events"
	libstatus "github.com/openshift/library-go/pkg/operator/status"
	"github.com/openshift/library-go/pkg/operator/v1helpers"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/clock"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/controllers"
	"github.com/keelson-project/keelson/controllers/operand"
	"github.com/keelson-project/keelson/installer"
	"github.com/keelson-project/keelson/revision"
)

type builder struct {
	operatorClient     v1helpers.StaticPodOperatorClient
	kubeClient         kubernetes.Interface
	namespaceInformers v1helpers.KubeInformersForNamespaces
	clusterInformers   informers.SharedInformerFactory
	configInformers    configinformers.SharedInformerFactory
	clock              clock.Clock

	operand                         operand.Operand
	nodeSelector, extraNodeSelector labels.Selector
	podSelector                     labels.Selector
	hooks                           revision.Hooks
	installer                       installer.Config
	pruning                         controllers.Pruning
	versionRecorder                 libstatus.VersionGetter
	guard                           guardOptions
}

type guardOptions struct {
	operatorNamespace, operatorName string
	port, path                      string
	policy                          *policyv1.UnhealthyPodEvictionPolicyType
	wanted                          func() (bool, bool, error)
}

func inputs(configMaps, secrets []api.Resource) api.Inputs {
	return api.Inputs{ConfigMaps: slices.Clone(configMaps), Secrets: slices.Clone(secrets)}
}

func (b *builder) WithRevisionedResources(namespace, pod string, configMaps, secrets []revision.RevisionResource) Builder {
	b.operand.Namespace, b.operand.Pod, b.operand.Inputs = namespace, pod, inputs(configMaps, secrets)
	return b
}

func (b *builder) WithInstaller(command []string) Builder { return b.WithCustomInstaller(command, nil) }

func (b *builder) WithCustomInstaller(command []string, mutate installer.InstallerPodMutationFunc) Builder {
	b.installer.Command, b.installer.MutatePod = command, mutate
	return b
}

func (b *builder) WithPruning(command []string, prefix string) Builder {
	b.pruning = controllers.Pruning{Command: command, Prefix: prefix}
	return b
}

func (b *builder) WithUnrevisionedCerts(dir string, configMaps, secrets []installer.UnrevisionedResource) Builder {
	b.installer.CertDir, b.installer.Certs = dir, inputs(configMaps, secrets)
	return b
}

func (b *builder) WithVersioning(name string, recorder libstatus.VersionGetter) Builder {
	b.operand.Name, b.versionRecorder = name, recorder
	return b
}

func (b *builder) WithEvents(recorder events.Recorder) Builder {
	b.operand.Events = recorder
	return b
}

func (b *builder) WithNodeSelector(selector labels.Selector) Builder {
	b.nodeSelector = selector
	return b
}

func (b *builder) WithExtraNodeSelector(selector labels.Selector) Builder {
	b.extraNodeSelector = selector
	return b
}

func (b *builder) WithOperandPodLabelSelector(selector labels.Selector) Builder {
	b.podSelector = selector
	return b
}

func (b *builder) WithScope(scope api.Scope) Builder {
	b.operand.Scope = scope
	return b
}

func (b *builder) WithMinReadyDuration(duration time.Duration) Builder {
	b.installer.Policy.MinReady = &duration
	return b
}

func (b *builder) WithMinAvailable(members int) Builder {
	b.installer.Policy.MinAvailable = &members
	return b
}

func (b *builder) WithSwapCheck(check installer.SwapCheck) Builder {
	b.installer.SwapCheck = check
	return b
}

func (b *builder) WithRepair() Builder {
	b.installer.Policy.Repair = true
	return b
}

func (b *builder) WithRevertAcrossImages() Builder {
	b.installer.Policy.RevertAcrossImages = true
	return b
}

func (b *builder) WithUndoCheck(check revision.UndoCheckFunc) Builder {
	b.hooks.UndoCheck = check
	return b
}

func (b *builder) WithoutNudge() Builder {
	b.installer.NoNudge = true
	return b
}

func (b *builder) WithRevisionControllerPrecondition(precondition revision.PreconditionFunc) Builder {
	b.hooks.Precondition = precondition
	return b
}

func (b *builder) WithRevisionControllerReadinessCheck(check revision.ReadinessCheckFunc) Builder {
	b.hooks.ReadinessCheck = check
	return b
}

func (b *builder) WithStartupMonitor(enabled func() (bool, error)) Builder {
	b.installer.StartupMonitor = enabled
	return b
}

func (b *builder) WithPodDisruptionBudgetGuard(operatorNamespace, operatorName, port, path string,
	policy *policyv1.UnhealthyPodEvictionPolicyType, wanted func() (bool, bool, error),
) Builder {
	b.guard = guardOptions{operatorNamespace, operatorName, port, path, policy, wanted}
	return b
}
