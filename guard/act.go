package guard

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-project/keelson/controllers/operand"
)

// act stops at a failure of the budget or the account, on which the pods depend.
// One node's failure holds up no other.
func (c *controller) act(ctx context.Context, d decision) error {
	if err := c.writeBudget(ctx, d); err != nil {
		return stale(err)
	}
	if err := c.writeAccount(ctx, d); err != nil {
		return stale(err)
	}
	var failures []error
	for _, pod := range d.delete {
		if err := c.pods.Stop(ctx, pod); err != nil {
			failures = append(failures, err)
		} else {
			c.Events.Eventf("GuardDeleted", "Deleted guard %s", pod.Name)
		}
	}
	for _, pod := range d.create {
		failures = append(failures, c.create(ctx, pod))
	}
	return errors.Join(failures...)
}

// stale recognises a write that an earlier pass has made already.
func stale(err error) error {
	if apierrors.IsAlreadyExists(err) {
		return operand.ErrStale
	}
	return err
}

func (c *controller) writeBudget(ctx context.Context, d decision) (err error) {
	budgets := c.Kube.PolicyV1().PodDisruptionBudgets(c.Namespace)
	switch {
	case d.deleteBudget != nil:
		err = budgets.Delete(ctx, d.deleteBudget.Name, metav1.DeleteOptions{})
	case d.putBudget == nil:
	case d.putBudget.ResourceVersion == "":
		_, err = budgets.Create(ctx, d.putBudget, metav1.CreateOptions{})
	default:
		_, err = budgets.Update(ctx, d.putBudget, metav1.UpdateOptions{})
	}
	return err
}

func (c *controller) writeAccount(ctx context.Context, d decision) (err error) {
	accounts := c.Kube.CoreV1().ServiceAccounts(c.Namespace)
	switch {
	case d.deleteAccount != nil:
		err = accounts.Delete(ctx, d.deleteAccount.Name, metav1.DeleteOptions{})
	case d.createAccount != nil:
		_, err = accounts.Create(ctx, d.createAccount, metav1.CreateOptions{})
	}
	return err
}

// create reads the node live. Nodes and pods have separate watches, so the cache
// can show a drain's eviction before the cordon that came first.
func (c *controller) create(ctx context.Context, pod *corev1.Pod) error {
	node, err := c.Kube.CoreV1().Nodes().Get(ctx, pod.Spec.NodeName, metav1.GetOptions{})
	if err != nil || operand.Cordoned(node) {
		return err
	}
	if err := c.pods.Create(ctx, pod); err != nil {
		return err
	}
	c.Events.Eventf("GuardCreated", "Created guard %s", pod.Name)
	return nil
}
