// Package operatorcr publishes conditions to the resource of an OpenShift
// operator, through library-go's operator client.
//
// It writes the sources' own conditions and no overall one, which library-go's
// ClusterOperator controller would count a second time. A write is an apply
// under one field manager. Where an apply could be wrong (to delete a condition,
// to undo another writer's edit, or after an error) it is an update that names
// the resourceVersion.
package operatorcr

import (
	"context"
	"fmt"
	"slices"
	"time"

	operatorv1 "github.com/openshift/api/operator/v1"
	applyoperatorv1 "github.com/openshift/client-go/operator/applyconfigurations/operator/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/keelson-project/keelson/internal/notify"
	"github.com/keelson-project/keelson/status"
	"github.com/keelson-project/keelson/status/internal/convert"
)

// recheck is when to look whether an apply had its effect: the client skips some in silence.
const recheck = 2 * time.Second

// A Client is the part of library-go's v1helpers.OperatorClient that is needed here.
type Client interface {
	Informer() cache.SharedIndexInformer
	GetOperatorState() (*operatorv1.OperatorSpec, *operatorv1.OperatorStatus, string, error)
	ApplyOperatorStatus(ctx context.Context, fieldManager string, status *applyoperatorv1.OperatorStatusApplyConfiguration) error
	UpdateOperatorStatus(ctx context.Context, resourceVersion string, status *operatorv1.OperatorStatus) (*operatorv1.OperatorStatus, error)
}

type resource struct {
	client  Client
	manager string
	// written holds our conditions as of our last write.
	written []metav1.Condition
	// applied holds the conditions whose status the manager still owns, as it applied them.
	applied []metav1.Condition
	// unsure is true after a write that failed, and so may have landed unseen.
	unsure bool
}

// New returns the destination for a client's resource. The caller runs the client's informer.
func New(client Client, fieldManager string) status.Resource {
	return &resource{client: client, manager: fieldManager}
}

func (r *resource) Watch(ctx context.Context, changed func()) error {
	return notify.OnInformer(ctx, r.client.Informer(), changed)
}

type state struct {
	status.Published
	status          *operatorv1.OperatorStatus
	resourceVersion string
}

func (r *resource) read() (state, error) {
	spec, live, resourceVersion, err := r.client.GetOperatorState()
	if apierrors.IsNotFound(err) {
		return state{}, fmt.Errorf("%w: %w", status.ErrNotReady, err)
	}
	if err != nil {
		return state{}, err
	}
	published := status.Published{Conditions: convert.FromOperator(live.Conditions), Unmanaged: spec.ManagementState == operatorv1.Unmanaged}
	return state{Published: published, status: live, resourceVersion: resourceVersion}, nil
}

func (r *resource) Published() (status.Published, error) {
	live, err := r.read()
	return live.Published, err
}

func (r *resource) Plan(summary status.Summary) (status.Plan, error) {
	live, err := r.read()
	if err != nil {
		return status.Plan{}, err
	}
	all := status.Overlay(live.Conditions, summary.Conditions, summary.Retired, summary.Time)
	if equality.Semantic.DeepEqual(all, live.Conditions) {
		return status.Plan{}, nil
	}
	ours := slices.DeleteFunc(slices.Clone(all), func(c metav1.Condition) bool {
		return meta.FindStatusCondition(summary.Conditions, c.Type) == nil
	})

	removes := slices.ContainsFunc(live.Conditions, func(c metav1.Condition) bool { return slices.Contains(summary.Retired, c.Type) })
	plan := status.Plan{Transitions: status.Transitions(live.Conditions, all), Urgent: removes, Recheck: recheck}
	plan.Write = func(ctx context.Context) (err error) {
		if removes || r.unsure || !r.canApply(live.Conditions, ours) {
			err = r.update(ctx, live, all, ours)
		} else {
			err = r.apply(ctx, ours)
		}
		r.unsure = err != nil
		return err
	}
	return plan, nil
}

// canApply reports whether the client would send our conditions as they are.
// It works from the fields that the manager owns in its cache. If the cache is
// behind, or another writer has taken some, it may skip the request or put in
// a transition time of its own.
func (r *resource) canApply(live, ours []metav1.Condition) bool {
	for _, written := range r.written {
		if cached := meta.FindStatusCondition(live, written.Type); cached == nil || !equality.Semantic.DeepEqual(*cached, written) {
			return false
		}
	}
	return !slices.ContainsFunc(ours, func(c metav1.Condition) bool {
		applied := meta.FindStatusCondition(r.applied, c.Type)
		return applied != nil && applied.Status == c.Status && !applied.LastTransitionTime.Equal(&c.LastTransitionTime)
	})
}

// apply cannot conflict with the writers of other fields.
func (r *resource) apply(ctx context.Context, ours []metav1.Condition) error {
	configuration := applyoperatorv1.OperatorStatus()
	for _, c := range ours {
		// An empty reason or message is sent too, to displace another manager's.
		configuration.WithConditions(applyoperatorv1.OperatorCondition().
			WithType(c.Type).WithStatus(operatorv1.ConditionStatus(c.Status)).
			WithReason(c.Reason).WithMessage(c.Message).WithLastTransitionTime(c.LastTransitionTime))
	}
	if err := r.client.ApplyOperatorStatus(ctx, r.manager, configuration); err != nil {
		return err
	}
	r.written, r.applied = ours, slices.Clone(ours)
	return nil
}

// update is exact, and conflicts if the cache is behind. The client copies
// nodeStatuses from its cache untyped, so the resourceVersion must be the cache's too.
func (r *resource) update(ctx context.Context, live state, all, ours []metav1.Condition) error {
	next := live.status.DeepCopy()
	next.Conditions = convert.ToOperator(all)
	if _, err := r.client.UpdateOperatorStatus(ctx, live.resourceVersion, next); err != nil {
		return err
	}
	r.written = ours
	for _, transition := range status.Transitions(live.Conditions, all) {
		meta.RemoveStatusCondition(&r.applied, transition.To.Type)
	}
	return nil
}
