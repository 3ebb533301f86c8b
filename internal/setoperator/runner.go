package setoperator

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/openshift/library-go/pkg/operator/events"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"
	"k8s.io/utils/ptr"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/api/v1alpha1"
	"github.com/keelson-project/keelson/controllers"
	"github.com/keelson-project/keelson/controllers/loop"
	"github.com/keelson-project/keelson/controllers/operand"
	"github.com/keelson-project/keelson/guard"
	"github.com/keelson-project/keelson/installer"
	"github.com/keelson-project/keelson/internal/discreet"
	"github.com/keelson-project/keelson/internal/podset"
	"github.com/keelson-project/keelson/revision"
	"github.com/keelson-project/keelson/status"
	"github.com/keelson-project/keelson/status/nodereport"
)

// program is the command in the operator's image.
const program = "keelson"

// A runner carries out one assignment.
type runner struct {
	assignment
	op       *operator
	operand  *operand.Operand
	resource *resource

	cancel  context.CancelFunc
	running sync.WaitGroup
}

func (op *operator) newRunner(a assignment) *runner {
	set, names := a.set.StaticPodSet, podset.NamesOf(a.set.StaticPodSet)
	o := &operand.Operand{
		Name: set.Name, Namespace: names.Namespace, Pod: names.Pod, Scope: names.Scope, Inputs: podset.Inputs(set),
		Image: op.image, Confined: true, NodeSelectors: operand.ControlPlane(), Kube: op.kube, Nodes: op.nodes,
		Owner: &metav1.OwnerReference{APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.Kind, Name: set.Name, UID: set.UID},
		Informers: informers.NewSharedInformerFactoryWithOptions(op.kube, 0,
			informers.WithNamespace(names.Namespace), informers.WithTransform(newSharer().transform),
			informers.WithTweakListOptions(func(options *metav1.ListOptions) { options.LabelSelector = names.Scope.Set().String() })),
		Board: &status.Board{}, Report: &nodereport.Board{}, Clock: clock.RealClock{},
	}
	if selector, err := metav1.LabelSelectorAsSelector(set.Spec.NodeSelector); err == nil && set.Spec.NodeSelector != nil {
		o.NodeSelectors = []labels.Selector{selector}
	}
	r := &resource{sets: op.sets.GetStore(), client: op.api, first: a.set, operand: o}
	r.outside = &outside{operand: o, changed: &r.changed, adopts: set.Spec.Adopt}
	o.Resource, o.Outside = r, r.outside
	return &runner{assignment: a, op: op, operand: o, resource: r}
}

func (r *runner) start(ctx context.Context) {
	ctx, r.cancel = context.WithCancel(ctx)
	o := r.operand
	own := o.Board.Declare(status.Source{Name: v1alpha1.Kind, Rank: 100, Degraded: conditionRefused})
	conditions := &conditions{resource: r.resource, report: o.Report, removing: r.role == roleRemove}
	publisher := &status.Publisher{Board: o.Board, Resource: conditions}
	if own.Report(status.Fail(r.refusal)); r.role != roleRefuse {
		o.Events = events.NewKubeRecorderWithOptions(o.Kube.CoreV1().Events(metav1.NamespaceAll), events.RecommendedClusterSingletonCorrelatorOptions(),
			program, &corev1.ObjectReference{APIVersion: o.Owner.APIVersion, Kind: o.Owner.Kind, Name: o.Owner.Name, UID: o.Owner.UID}, o.Clock)
		all := r.controllers()
		if r.role == roleRoll {
			publisher = o.Publisher(conditions)
		}
		r.watch(ctx, own)
		for _, controller := range all {
			r.running.Go(func() { controller.Run(ctx, 1) })
		}
	}
	r.running.Go(func() {
		if err := publisher.Run(ctx); err != nil {
			klog.ErrorS(err, "Cannot publish status", "set", o.Name)
		}
	})
	klog.InfoS("Serving a set", "set", o.Name, "generation", r.set.Generation, "removing", r.role == roleRemove, "refusal", r.refusal)
}

func (r *runner) stop() {
	r.cancel()
	r.running.Wait()
	if r.operand.Events != nil {
		r.operand.Events.Shutdown()
	}
}

// watch fills the caches, and says what to do while the operator has no rights in the set's namespace.
func (r *runner) watch(ctx context.Context, own *status.Reporter) {
	o := r.operand
	pods := o.Informers.Core().V1().Pods().Informer()
	_ = pods.SetWatchErrorHandlerWithContext(func(_ context.Context, reflector *cache.Reflector, err error) { // it has not started
		if apierrors.IsForbidden(err) && !pods.HasSynced() {
			own.Report(status.Fail(status.Terminal("Forbidden", fmt.Errorf(
				"the operator has no rights in namespace %s: run `%s`", o.Namespace, podset.NamesOf(r.set.StaticPodSet).GrantCommand()))))
		}
		cache.DefaultWatchErrorHandler(ctx, reflector, err)
	})
	r.resource.outside.start(discreet.Context(ctx), r.role == roleRoll)
	o.Informers.StartWithContext(discreet.Context(ctx))
	r.running.Go(func() {
		if cache.WaitFor(ctx, "", pods.HasSyncedChecker()) {
			own.Report(status.Result{})
			r.resource.changed.Notify()
		}
	})
}

func (r *runner) controllers() []*loop.Controller {
	o, spec := r.operand, r.set.Spec
	if r.role == roleRemove {
		return []*loop.Controller{newRemover(o, func(ctx context.Context) error {
			set, err := r.resource.cached()
			if err != nil {
				return err
			}
			return r.op.setFinalizer(ctx, set, false)
		})}
	}
	catalog := revision.NewCatalog(o)
	return []*loop.Controller{
		controllers.NewNodes(o),
		controllers.NewAccess(o),
		revision.NewController(o, catalog, revision.Hooks{}),
		installer.NewController(o, catalog, r.op.leases, r.installerConfig()),
		controllers.NewPruning(o, catalog, controllers.Pruning{Command: []string{program, "prune"}, Prefix: o.PodConfigMap()}),
		// These two also run when they are off, to take away what they left.
		controllers.NewStartupMonitor(o, func() (bool, error) { return spec.StartupMonitor != nil, nil }),
		guard.New(o, r.guardConfig()),
	}
}

func (r *runner) installerConfig() installer.Config {
	spec := r.set.Spec
	config := installer.Config{
		Command: []string{program, "installer"}, Turns: &r.op.turns,
		ManifestFile: podset.NamesOf(r.set.StaticPodSet).ManifestFile, Foreign: api.ForeignRefuse, NoNudge: !ptr.Deref(spec.Nudge, true),
	}
	if spec.Adopt {
		config.Foreign = api.ForeignAdopt
	}
	config.Policy.Repair, config.Policy.RevertAcrossImages = ptr.Deref(spec.Repair, !spec.Adopt), spec.RevertAcrossImages
	if spec.MinReadySeconds != nil {
		config.Policy.MinReady = new(time.Duration(*spec.MinReadySeconds) * time.Second)
	}
	if spec.MinAvailable != nil {
		config.Policy.MinAvailable = new(int(*spec.MinAvailable))
	}
	return config
}

func (r *runner) guardConfig() guard.Config {
	settings := r.set.Spec.Guard
	config := guard.Config{Installer: []string{program, "installer"}, Wanted: func() (bool, bool, error) { return settings != nil, true, nil }}
	if settings != nil {
		probe := podset.GuardProbe(r.set.StaticPodSet)
		config.Scheme, config.Host, config.Port, config.Path = cmp.Or(probe.Scheme, corev1.URISchemeHTTP), probe.Host, probe.Port.IntValue(), probe.Path
		if strings.Contains(probe.Host, api.TokenPrefix) {
			config.Host = "" // the node's own address, which is then the pod's
		}
		config.Headers, config.UnhealthyPodEvictionPolicy = probe.HTTPHeaders, settings.UnhealthyPodEvictionPolicy
	}
	return config
}
