package controllers

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	operatorv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/controllers/loop"
	"github.com/keelson-project/keelson/controllers/operand"
	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/revision"
	"github.com/keelson-project/keelson/status"
)

// Pruning is how old revisions leave the nodes.
type Pruning struct {
	// Command runs the prune subcommand in the operator's image.
	Command []string
	// Prefix starts the name of each revision's directory.
	Prefix string
}

// prunerPatience is how long a pruner may take, and how long a failed one stands before the next.
const prunerPatience = 2 * time.Minute

type pruningController struct {
	Pruning
	operand *operand.Operand
	catalog *revision.Catalog
	pods    operand.PodWriter
	// disks holds the nodes that have had, or are owed, a pruner.
	disks map[string]*disk
	// deleted holds the revisions deleted that the cache may still show.
	deleted []int32
}

type disk struct {
	// pruned is the arguments of the last pruner that succeeded.
	pruned  []string
	owed    bool
	started time.Time
	failure error
}

// NewPruning returns the controller that removes old revisions from the nodes,
// and then from the API. Until then the API remembers that there is work to do.
func NewPruning(o *operand.Operand, catalog *revision.Catalog, config Pruning) *loop.Controller {
	c := &pruningController{Pruning: config, operand: o, catalog: catalog, pods: operand.PodWriter{Operand: o}}
	return loop.New(o, loop.Config{
		Source:    status.Source{Name: "PruneController", Rank: 20, Degraded: api.PruneControllerDegraded},
		Informers: append(catalog.Informers(), o.Informers.Core().V1().Pods().Informer(), o.Nodes.Informer()),
		Sync:      c.sync,
	})
}

func (c *pruningController) usage(state operand.State) revision.Usage {
	usage := revision.Usage{
		Latest: state.Status.LatestAvailableRevision, Nodes: state.Status.NodeStatuses,
		SucceededLimit: state.Spec.SucceededRevisionLimit, FailedLimit: state.Spec.FailedRevisionLimit,
	}
	for _, node := range usage.Nodes {
		if mirror := c.operand.Mirror(node.NodeName); mirror != nil {
			usage.InUse = append(usage.InUse, content.Revision(mirror))
		}
	}
	for _, pod := range c.operand.PodsOf(api.AppInstaller) {
		number, _ := c.operand.Scope.ParseInstallerPod(pod.Name)
		usage.InUse = append(usage.InUse, number)
	}
	return usage
}

func (c *pruningController) sync(ctx context.Context, state operand.State) status.Result {
	if err := c.pods.CaughtUp(); err != nil {
		return status.Fail(err)
	}
	result := c.collect(ctx)
	if slices.ContainsFunc(state.Status.NodeStatuses, func(node operatorv1.NodeStatus) bool { return node.TargetRevision != 0 }) {
		return result
	}
	usage := c.usage(state)
	keep, stored := revision.Keep(usage), c.catalog.Stored()
	c.deleted = slices.DeleteFunc(c.deleted, func(n int32) bool { return !slices.Contains(stored, n) })
	doomed := slices.DeleteFunc(stored, func(n int32) bool {
		return n > usage.Latest || slices.Contains(keep, n) || slices.Contains(c.deleted, n)
	})
	args := c.args(usage.Latest, keep)

	disks, busy := map[string]*disk{}, false
	for _, node := range usage.Nodes {
		d := cmp.Or(c.disks[node.NodeName], &disk{})
		disks[node.NodeName] = d
		if d.owed = (d.owed || len(doomed) > 0) && !slices.Equal(d.pruned, args); d.owed && c.prunable(node.NodeName) {
			result = result.Merge(c.launch(ctx, node.NodeName, d, usage.Latest, args))
			busy = busy || d.failure == nil
		}
	}
	if c.disks = disks; busy {
		return result
	}
	for _, number := range doomed {
		result = result.Merge(status.Fail(c.delete(ctx, number)))
	}
	return result
}

func (c *pruningController) args(latest int32, keep []int32) []string {
	protected := make([]string, len(keep))
	for i, number := range keep {
		protected[i] = api.FormatRevision(number)
	}
	return []string{
		"-v=4",
		operand.Flag(api.FlagMaxEligibleRevision, api.FormatRevision(latest)),
		operand.Flag(api.FlagProtectedRevisions, strings.Join(protected, ",")),
		operand.Flag(api.FlagResourceDir, api.ResourceDir),
		operand.Flag(api.FlagStaticPodName, c.Prefix),
	}
}

func (c *pruningController) prunable(name string) bool {
	intent, _ := c.operand.Intent() // the installer controller reports a fault in it
	node, err := c.operand.Nodes.Lister().Get(name)
	return err == nil && operand.NodeReady(node) != corev1.ConditionUnknown && !slices.Contains(intent.Held, name)
}

// collect notes the outcome of each pruner that has ended or run out of time, and deletes it.
func (c *pruningController) collect(ctx context.Context) status.Result {
	var result status.Result
	for _, pod := range c.operand.PodsOf(api.AppPruner) {
		d := cmp.Or(c.disks[pod.Spec.NodeName], &disk{})
		switch remaining := prunerPatience - c.operand.Clock.Since(d.started); {
		case pod.Status.Phase == corev1.PodSucceeded:
			d.pruned, d.failure = pod.Spec.Containers[0].Args, nil
		case pod.Status.Phase == corev1.PodFailed:
			d.failure = fmt.Errorf("pruning failed on %s: %s", pod.Spec.NodeName, operand.FailureOf(pod))
		case remaining > 0:
			result = result.Merge(status.RequeueAfter(remaining))
			continue
		case c.prunable(pod.Spec.NodeName):
			d.failure = fmt.Errorf("pruning did not finish on %s", pod.Spec.NodeName)
		}
		result = result.Merge(status.Fail(c.pods.Delete(ctx, pod)))
	}
	for _, name := range slices.Sorted(maps.Keys(c.disks)) {
		result = result.Merge(status.Fail(status.Terminal("PrunerFailed", c.disks[name].failure)))
	}
	return result
}

func (c *pruningController) launch(ctx context.Context, node string, d *disk, latest int32, args []string) status.Result {
	o := c.operand
	owner, err := o.ConfigMaps().Get(o.Scope.RevisionStatus(latest))
	if err != nil {
		return status.WaitForCreation(status.Object{Kind: "ConfigMap", Namespace: o.Namespace, Name: o.Scope.RevisionStatus(latest)})
	}
	if slices.ContainsFunc(o.PodsOf(api.AppPruner), func(pod *corev1.Pod) bool { return pod.Spec.NodeName == node }) {
		return status.Progress("%s is being pruned", node)
	}
	if remaining := prunerPatience - o.Clock.Since(d.started); d.failure != nil && remaining > 0 {
		return status.RequeueAfter(remaining)
	}
	d.started = o.Clock.Now()
	return status.Fail(c.pods.Create(ctx, o.NewNodePod(operand.NodePod{
		Name: o.Scope.PrunerPod(latest, node), Node: node, App: api.AppPruner, Owners: operand.OwnedBy(owner), Command: c.Command, Args: args,
		Mounts: []operand.HostMount{
			{Name: "resources", Path: api.ResourceDir},
			{Name: "manifests", Path: api.ManifestDir, ReadOnly: true},
			{Name: "lock", Path: api.LockDir},
		},
	})))
}

// delete removes a revision's ConfigMap. Garbage collection takes its copies.
func (c *pruningController) delete(ctx context.Context, number int32) error {
	o := c.operand
	err := o.Kube.CoreV1().ConfigMaps(o.Namespace).Delete(ctx, o.Scope.RevisionStatus(number), metav1.DeleteOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("deleting revision %d: %w", number, err)
	}
	c.deleted = append(c.deleted, number)
	return nil
}
