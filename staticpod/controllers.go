package staticpod

import (
	"context"
	"os"

	"github.com/openshift/library-go/pkg/controller/factory"
	"github.com/openshift/library-go/pkg/controller/manager"
	"github.com/openshift/library-go/pkg/operator/events"
	"github.com/openshift/library-go/pkg/operator/loglevel"
	"github.com/openshift/library-go/pkg/operator/unsupportedconfigoverridescontroller"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/klog/v2"

	"github.com/keelson-project/keelson/controllers"
	"github.com/keelson-project/keelson/controllers/operand"
	"github.com/keelson-project/keelson/guard"
	"github.com/keelson-project/keelson/installer"
	"github.com/keelson-project/keelson/revision"
	"github.com/keelson-project/keelson/status"
	"github.com/keelson-project/keelson/status/nodereport"
	"github.com/keelson-project/keelson/status/operatorcr"
)

// The environment that OpenShift gives an operator. It is read once, by ToControllers.
const (
	envOperatorImage   = "OPERATOR_IMAGE"
	envOperatorVersion = "OPERATOR_IMAGE_VERSION"
	envOperandImage    = "IMAGE"
	envOperandVersion  = "OPERAND_IMAGE_VERSION"
)

func (b *builder) ToControllers() (manager.ControllerManager, error) {
	image := os.Getenv(envOperatorImage)
	if err := b.validate(image); err != nil {
		return nil, err
	}
	if b.configInformers != nil {
		guard.WatchInfrastructure(b.configInformers)
	}
	o := b.newOperand(image)
	catalog, leases := revision.NewCatalog(o), installer.NewLeases(o.Kube, o.Clock)
	publisher := o.Publisher(operatorcr.New(b.operatorClient, o.FieldManager()))

	all := []factory.Controller{
		controllers.NewNodes(o),
		controllers.NewAccess(o),
		revision.NewController(o, catalog, b.hooks),
		installer.NewController(o, catalog, leases, b.installer),
		unsupportedconfigoverridescontroller.NewUnsupportedConfigOverridesController(b.guard.operatorName, b.operatorClient, o.Events),
		loglevel.NewClusterOperatorLoggingController(b.operatorClient, o.Events),
		task{"NodeLeases", leases.Run},
		task{"StatusPublisher", func(ctx context.Context) {
			if err := publisher.Run(ctx); err != nil {
				klog.ErrorS(err, "Cannot publish status")
			}
		}},
	}
	optional, err := b.optional(o, catalog)
	if err != nil {
		return nil, err
	}
	controllerManager := manager.NewControllerManager()
	for _, controller := range append(all, optional...) {
		controllerManager.WithController(controller, 1)
	}
	return controllerManager, nil
}

func (b *builder) newOperand(image string) *operand.Operand {
	given := &b.operand
	o := &operand.Operand{
		Name: given.Name, Namespace: given.Namespace, Pod: given.Pod, Scope: given.Scope, Inputs: given.Inputs, Events: given.Events,
		Image: image, Kube: b.kubeClient, Clock: b.clock, Board: &status.Board{}, Report: &nodereport.Board{},
	}
	o.Resource = operand.NewResource(b.operatorClient, b.kubeClient.Discovery())
	o.Informers, o.Nodes = b.namespaceInformers.InformersFor(o.Namespace), b.clusterInformers.Core().V1().Nodes()
	if o.Events == nil {
		o.Events = events.NewLoggingEventRecorder("static-pod-operator-controller", b.clock)
	}
	o.NodeSelectors = operand.ControlPlane()
	if b.nodeSelector != nil {
		o.NodeSelectors = []labels.Selector{b.nodeSelector}
	}
	if b.extraNodeSelector != nil {
		o.NodeSelectors = append(o.NodeSelectors, b.extraNodeSelector)
	}
	return o
}

func (b *builder) optional(o *operand.Operand, catalog *revision.Catalog) ([]factory.Controller, error) {
	const lacking = "the Builder was not given %s"
	var optional []factory.Controller
	if len(b.pruning.Command) > 0 {
		optional = append(optional, controllers.NewPruning(o, catalog, b.pruning))
	} else {
		o.Events.Warningf("PruningControllerMissing", "Old revisions are never removed: "+lacking, "WithPruning")
	}
	if o.Name != "" && b.versionRecorder != nil {
		optional = append(optional, controllers.NewVersions(o, catalog, controllers.Versions{
			Recorder: b.versionRecorder,
			Image:    os.Getenv(envOperandImage), Operand: os.Getenv(envOperandVersion), Operator: os.Getenv(envOperatorVersion),
		}))
	} else {
		o.Events.Warningf("StaticPodStateControllerMissing", "No versions are reported: "+lacking, "WithVersioning")
	}
	if b.installer.StartupMonitor != nil {
		optional = append(optional, controllers.NewStartupMonitor(o, b.installer.StartupMonitor))
	}
	if b.guard.enabled() {
		config, err := b.guardConfig()
		if err != nil {
			return nil, err
		}
		optional = append(optional, guard.New(o, config))
	}
	return optional, nil
}

// A task lets the manager run something that has no sync of its own.
type task struct {
	name string
	run  func(context.Context)
}

func (t task) Name() string                                  { return t.name }
func (t task) Run(ctx context.Context, _ int)                { t.run(ctx) }
func (task) Sync(context.Context, factory.SyncContext) error { return nil }
