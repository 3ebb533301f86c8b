// Package guard keeps a node drain from taking down a second member of a static
// pod.
//
// A drain cannot evict a static pod, so no PodDisruptionBudget can cover one.
// Instead each node gets an idle guard pod whose readiness probe is aimed at the
// operand, and a budget lets one guard go at a time. A guard stays gone while its
// node is cordoned.
//
// Operators turn this on with the Builder's WithPodDisruptionBudgetGuard.
package guard

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/tools/cache"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/controllers/loop"
	"github.com/keelson-project/keelson/controllers/operand"
	"github.com/keelson-project/keelson/status"
)

// No event tells when a create condition changes its mind, so it is asked again
// after these times.
const (
	undecidedPeriod = 2 * time.Second
	decidedPeriod   = time.Minute
)

// Config describes an operand's guards.
type Config struct {
	// Installer is the installer command in the operand's Image. A guard runs it
	// with a flag that makes it idle, and so needs no shell.
	Installer []string
	// Port and Path are where the operand answers over HTTPS when it is ready.
	Port int
	Path string
	// Scheme, Host and Headers, if set, replace HTTPS, the operand's address and none.
	Scheme  corev1.URIScheme
	Host    string
	Headers []corev1.HTTPHeader
	// UnhealthyPodEvictionPolicy is the budget's. With AlwaysAllow, a node whose
	// operand is down can be drained even while others are down too.
	UnhealthyPodEvictionPolicy *policyv1.UnhealthyPodEvictionPolicyType
	// Wanted says whether there should be guards; with false they are all
	// removed. Nothing changes while the answer is not valid, or after an error,
	// which is reported. Nil means always.
	Wanted func() (wanted, valid bool, err error)
}

// Validate returns every problem with the probe and the policy.
func (c Config) Validate() error {
	var problems []error
	if invalid := validation.IsValidPortNum(c.Port); len(invalid) > 0 {
		problems = append(problems, fmt.Errorf("the guard's port %s", strings.Join(invalid, "; ")))
	}
	if c.Path == "" {
		problems = append(problems, errors.New("the guard's path is empty"))
	}
	if p := c.UnhealthyPodEvictionPolicy; p != nil && *p != policyv1.AlwaysAllow && *p != policyv1.IfHealthyBudget {
		problems = append(problems, fmt.Errorf("the guard's eviction policy is %q: want nil, %s or %s", *p, policyv1.AlwaysAllow, policyv1.IfHealthyBudget))
	}
	return errors.Join(problems...)
}

type controller struct {
	*operand.Operand
	template template
	wanted   func() (wanted, valid bool, err error)
	pods     operand.PodWriter
}

// New returns the controller of an operand's guards and their budget, for a
// Config that is valid. It reports as GuardControllerDegraded.
func New(o *operand.Operand, config Config) *loop.Controller {
	c := &controller{Operand: o, wanted: config.Wanted, pods: operand.PodWriter{Operand: o}, template: template{
		namespace: o.Namespace, operand: o.Pod, scope: o.Scope, image: o.Image, owners: o.Meta("").OwnerReferences,
		scheme: config.Scheme, host: config.Host, headers: config.Headers,
		installer: config.Installer, port: config.Port, path: config.Path, policy: config.UnhealthyPodEvictionPolicy,
	}}
	if c.wanted == nil {
		c.wanted = func() (wanted, valid bool, err error) { return true, true, nil }
	}
	return loop.New(o, loop.Config{
		Source: status.Source{Name: "GuardController", Degraded: api.GuardControllerDegraded},
		Informers: []cache.SharedInformer{
			o.Nodes.Informer(),
			o.Informers.Core().V1().Pods().Informer(),
			o.Informers.Core().V1().ServiceAccounts().Informer(),
			o.Informers.Policy().V1().PodDisruptionBudgets().Informer(),
		},
		Sync: c.sync,
	})
}

func (c *controller) sync(ctx context.Context, _ operand.State) status.Result {
	wanted, valid, err := c.wanted()
	if err != nil {
		return status.Fail(fmt.Errorf("asking whether guards are wanted: %w", err))
	}
	if !valid {
		return status.RequeueAfter(undecidedPeriod)
	}
	if err := c.pods.CaughtUp(); err != nil {
		return status.Fail(err)
	}
	d := c.template.decide(c.observe(wanted), c.Clock.Now())
	return d.result.Merge(status.Fail(c.act(ctx, d)), status.RequeueAfter(decidedPeriod))
}

// observe drops the listers' errors: a cache fails only with NotFound, and gives nil then.
func (c *controller) observe(wanted bool) snapshot {
	s := snapshot{wanted: wanted}
	s.budget, _ = c.Informers.Policy().V1().PodDisruptionBudgets().Lister().PodDisruptionBudgets(c.Namespace).Get(api.GuardBudget(c.Pod))
	s.account, _ = c.Informers.Core().V1().ServiceAccounts().Lister().ServiceAccounts(c.Namespace).Get(c.Scope.GuardAccount())
	guards, selected := c.PodsOf(api.AppGuard), map[string]bool{}
	if !wanted && len(guards) == 0 {
		return s
	}
	for _, node := range c.SelectedNodes() {
		selected[node.Name] = true
		guard, _ := c.Pods().Get(api.GuardPod(c.Pod, node.Name))
		s.members = append(s.members, member{node: node, mirror: c.Mirror(node.Name), guard: guard})
	}
	for _, pod := range guards {
		if !selected[pod.Spec.NodeName] && pod.Name == api.GuardPod(c.Pod, pod.Spec.NodeName) {
			s.orphans = append(s.orphans, pod)
		}
	}
	return s
}
