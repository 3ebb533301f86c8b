package controllers

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/controllers/loop"
	"github.com/keelson-project/keelson/controllers/operand"
	"github.com/keelson-project/keelson/status"
)

type accessController struct {
	operand *operand.Operand
	meta    metav1.ObjectMeta
	// demoted says that library-go's cluster-admin binding is known to be gone.
	demoted bool
}

// NewAccess returns the controller that gives installers an account, and a role in the operand's namespace.
func NewAccess(o *operand.Operand) *loop.Controller {
	c := &accessController{operand: o, meta: o.Meta(o.Scope.InstallerAccount())}
	core, rbac := o.Informers.Core().V1(), o.Informers.Rbac().V1()
	return loop.New(o, loop.Config{
		Source: status.Source{Name: "BackingResourceController", Rank: 45, Degraded: api.BackingResourceControllerDegraded},
		Informers: []cache.SharedInformer{
			core.ServiceAccounts().Informer(), core.Pods().Informer(), core.ConfigMaps().Informer(),
			rbac.Roles().Informer(), rbac.RoleBindings().Informer(),
		},
		Sync: c.sync,
	})
}

func (c *accessController) sync(ctx context.Context, _ operand.State) status.Result {
	// The account comes last: its existence tells the installer controller to start pods.
	for _, step := range []func(context.Context) error{c.ensureRole, c.ensureBinding, c.ensureAccount, c.demote} {
		if err := step(ctx); apierrors.IsAlreadyExists(err) {
			return status.Fail(operand.ErrStale)
		} else if err != nil {
			return status.Fail(fmt.Errorf("giving installers their access: %w", err))
		}
	}
	return status.Result{}
}

func (c *accessController) ensureRole(ctx context.Context) error {
	client := c.operand.Kube.RbacV1().Roles(c.meta.Namespace)
	role, err := c.operand.Informers.Rbac().V1().Roles().Lister().Roles(c.meta.Namespace).Get(c.meta.Name)
	if err != nil { // a cache fails only with NotFound
		_, err = client.Create(ctx, &rbacv1.Role{ObjectMeta: c.meta, Rules: c.rules(nil)}, metav1.CreateOptions{})
	} else if rules := c.rules(role.Rules); !reflect.DeepEqual(role.Rules, rules) {
		_, err = client.Update(ctx, &rbacv1.Role{ObjectMeta: role.ObjectMeta, Rules: rules}, metav1.UpdateOptions{})
	}
	return err
}

// rules follow the installer pods. Each takes longer to start than they to change, and retries a refusal.
func (c *accessController) rules(live []rbacv1.PolicyRule) []rbacv1.PolicyRule {
	o := c.operand
	if !o.Confined {
		return openRules()
	}
	needed := newNeeds(o.Scope)
	for _, pod := range o.PodsOf(api.AppInstaller) {
		number, _ := o.Scope.ParseInstallerPod(pod.Name)
		needed.pods[pod.Name], needed.pods[api.MirrorPod(o.Pod, pod.Spec.NodeName)] = true, true
		if owner, err := o.ConfigMaps().Get(o.Scope.RevisionStatus(number)); err == nil {
			needed.addRevision(number, api.DecodeRevisionRecord(owner.Data).Inputs)
		}
	}
	return needed.rules(live)
}

func (c *accessController) ensureBinding(ctx context.Context) error {
	client := c.operand.Kube.RbacV1().RoleBindings(c.meta.Namespace)
	wanted := &rbacv1.RoleBinding{
		ObjectMeta: c.meta,
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: c.meta.Name},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: c.meta.Namespace, Name: c.meta.Name}},
	}
	binding, err := c.operand.Informers.Rbac().V1().RoleBindings().Lister().RoleBindings(c.meta.Namespace).Get(c.meta.Name)
	switch {
	case apierrors.IsNotFound(err):
		_, err = client.Create(ctx, wanted, metav1.CreateOptions{})
	case err != nil:
	case binding.RoleRef != wanted.RoleRef:
		// A binding's role cannot be changed.
		err = errors.Join(client.Delete(ctx, binding.Name, *metav1.NewPreconditionDeleteOptions(string(binding.UID))), operand.ErrStale)
	case !slices.Equal(binding.Subjects, wanted.Subjects):
		wanted.ObjectMeta = binding.ObjectMeta
		_, err = client.Update(ctx, wanted, metav1.UpdateOptions{})
	}
	return err
}

func (c *accessController) ensureAccount(ctx context.Context) error {
	_, err := c.operand.Informers.Core().V1().ServiceAccounts().Lister().ServiceAccounts(c.meta.Namespace).Get(c.meta.Name)
	if apierrors.IsNotFound(err) {
		_, err = c.operand.Kube.CoreV1().ServiceAccounts(c.meta.Namespace).Create(ctx, &corev1.ServiceAccount{ObjectMeta: c.meta}, metav1.CreateOptions{})
	}
	return err
}

// demote takes cluster-admin from the account, once no installer of library-go's needs it.
func (c *accessController) demote(ctx context.Context) error {
	if c.demoted || c.operand.Scope != "" || slices.ContainsFunc(c.operand.PodsOf(api.AppInstaller), func(pod *corev1.Pod) bool {
		return operand.Foreign(pod) && !operand.Finished(pod)
	}) {
		return nil
	}
	err := c.operand.Kube.RbacV1().ClusterRoleBindings().Delete(ctx, api.ClusterAdminBinding(c.meta.Namespace), metav1.DeleteOptions{})
	switch {
	case apierrors.IsForbidden(err):
		// An operator with no right to that binding has never run library-go, which needs it.
		klog.V(2).InfoS("Not allowed to look for library-go's binding", "cause", err)
	case err != nil && !apierrors.IsNotFound(err):
		return err
	}
	c.demoted = true
	return nil
}
