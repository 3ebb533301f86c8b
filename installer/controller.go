package installer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/controllers/loop"
	"github.com/keelson-project/keelson/controllers/operand"
	"github.com/keelson-project/keelson/installer/plan"
	"github.com/keelson-project/keelson/revision"
	"github.com/keelson-project/keelson/status"
)

type controller struct {
	Config
	operand *operand.Operand
	catalog *revision.Catalog
	leases  *Leases

	pods      operand.PodWriter
	memory    plan.Memory
	rendered  renderings
	vetoes    vetoes
	endpoints apiEndpoints
	// lacking is the last complaint about missing certificates, so that it is announced once.
	lacking string
}

// NewController returns the controller that rolls revisions out. It keeps the operand's Report up to date.
func NewController(o *operand.Operand, catalog *revision.Catalog, leases *Leases, config Config) *loop.Controller {
	config.Turns = cmp.Or(config.Turns, &Turns{})
	c := &controller{
		Config: config, operand: o, catalog: catalog, leases: leases,
		pods: operand.PodWriter{Operand: o}, vetoes: vetoes{}, rendered: renderings{},
	}
	core := o.Informers.Core().V1()
	return loop.New(o, loop.Config{
		Source: status.Source{
			Name: "InstallerController", Rank: 50, Degraded: api.InstallerControllerDegraded, Conditions: plan.ConditionTypes(),
		},
		Informers: append(catalog.Informers(), core.Pods().Informer(), core.ServiceAccounts().Informer(), o.Nodes.Informer()),
		Sync:      c.sync,
		Subscribe: func(ctx context.Context, wake func()) {
			leases.revived.Subscribe(ctx, wake)
			c.Turns.watch(ctx, wake)
		},
	})
}

func (c *controller) sync(ctx context.Context, state operand.State) status.Result {
	filled, err := c.leases.filled()
	if err == nil && !filled {
		err = operand.ErrStale
	}
	if err = errors.Join(err, c.pods.CaughtUp()); err != nil {
		return status.Fail(err)
	}
	intent, intentErr := c.operand.Intent()
	policy, policyErr := c.policy(state)
	seen := c.observe(state, intent, policy)
	decision := c.decide(ctx, &seen.Snapshot)

	result := status.Fail(intentErr).Merge(status.Fail(policyErr))
	if err := c.commit(ctx, seen, decision); err != nil {
		return result.Merge(status.Fail(err))
	}
	acted := c.act(ctx, seen, decision)
	if decision.Turn == plan.TurnPreparing && !acted.Done() {
		c.Turns.Release(c.operand.Pod) // an installer that cannot be made must not hold other operands up
	}
	return result.Merge(acted, status.Fail(c.acknowledge(ctx, intent, decision.Served)), c.summarize(seen, &decision))
}

// policy pauses the rollout, and says why, while an installer could not do its work.
func (c *controller) policy(state operand.State) (plan.Policy, error) {
	policy := c.Policy
	if c.StartupMonitor != nil {
		enabled, err := c.StartupMonitor()
		if err != nil {
			policy.Paused = true
			return policy, fmt.Errorf("asking whether the startup monitor is enabled: %w", err)
		}
		policy.RevertAcrossImages = policy.RevertAcrossImages || enabled
	}
	if c.CertDir == "" || state.Status.LatestAvailableRevision == 0 {
		return policy, nil
	}
	err := revision.Missing(c.operand, c.Certs)
	if err == nil {
		c.lacking = ""
		return policy, nil
	}
	if c.lacking != err.Error() {
		c.lacking = err.Error()
		c.operand.Events.Warning("RequiredInstallerResourcesMissing", c.lacking)
	}
	policy.Paused = true
	return policy, status.Terminal("MissingInput", fmt.Errorf("the rollout is paused: %w", err))
}

func (c *controller) commit(ctx context.Context, seen *observation, decision plan.Decision) error {
	progress := seen.state.Progress()
	if decision.Grant == nil && operand.SameNodes(progress.Nodes, decision.Nodes) {
		return nil
	}
	progress.Nodes = decision.Nodes
	_, err := c.operand.Resource.Commit(ctx, seen.state, progress)
	return err
}

// act gives the permit first, since it is the one step that a node's downtime or a rollout's pace depends on.
func (c *controller) act(ctx context.Context, seen *observation, decision plan.Decision) status.Result {
	var result status.Result
	if grant := decision.Grant; grant != nil {
		result = status.Fail(c.pods.Annotate(ctx, seen.installers[grant.Pod], api.AnnotationPermit, grant.Permit.Encode()))
	}
	for _, launch := range decision.Launch {
		result = result.Merge(c.launch(ctx, seen, launch))
	}
	for _, name := range slices.Concat(decision.Remove, seen.strays) {
		result = result.Merge(status.Fail(c.remove(ctx, seen.installers[name])))
	}
	for i := range seen.Members {
		c.announce(seen, &seen.Members[i], decision.Nodes[i])
	}
	return result
}

func (c *controller) launch(ctx context.Context, seen *observation, launch plan.Launch) status.Result {
	o := c.operand
	account := o.Scope.InstallerAccount()
	if _, err := o.Informers.Core().V1().ServiceAccounts().Lister().ServiceAccounts(o.Namespace).Get(account); err != nil {
		return status.WaitForCreation(status.Object{Kind: "ServiceAccount", Namespace: o.Namespace, Name: account})
	}
	pod, err := c.installerPod(seen, launch, c.endpoints.get(ctx, o.Kube, seen.Now))
	if err != nil {
		return status.Fail(err)
	}
	if err := c.pods.Create(ctx, pod); err != nil {
		return status.Fail(err)
	}
	if slices.ContainsFunc(seen.Members, func(m plan.Member) bool {
		return m.Status.NodeName == launch.Node && m.Status.TargetRevision == launch.Revision && launch.Retry == 0
	}) {
		o.Events.Warningf("InstallerPodDisappeared", "Pod %s was gone before its node was done, and has been made again", pod.Name)
	}
	return status.Result{}
}

func (c *controller) remove(ctx context.Context, pod *corev1.Pod) error {
	if operand.Foreign(pod) && !operand.Finished(pod) {
		return c.pods.Stop(ctx, pod) // library-go's installer needs no permit, so it must be seen to end
	}
	return c.pods.Delete(ctx, pod)
}

// acknowledge takes the requests that are done out of the intent.
func (c *controller) acknowledge(ctx context.Context, seen api.Intent, served []string) error {
	if len(served) == 0 {
		return nil
	}
	return c.operand.EditIntent(ctx, func(intent *api.Intent) {
		maps.DeleteFunc(intent.Requests, func(node string, request api.Request) bool {
			return request == seen.Requests[node] && slices.Contains(served, node)
		})
	})
}
