package setoperator

import (
	"context"
	"fmt"
	"sync"
	"time"

	operatorv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/api/v1alpha1"
	"github.com/keelson-project/keelson/controllers/operand"
	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/internal/notify"
	"github.com/keelson-project/keelson/internal/podset"
	"github.com/keelson-project/keelson/node/startupmonitor"
)

// A resource shows a StaticPodSet to the controllers as an operator's resource.
type resource struct {
	sets    cache.Store
	client  metadata.ResourceInterface
	operand *operand.Operand
	outside *outside
	// first is the version that the controllers were made for.
	first   *entry
	changed notify.Signal

	mutex sync.Mutex
	// state is of the version last read.
	state operand.State
	// superseded is the version that the last commit replaced.
	superseded string
}

func (r *resource) Watch(ctx context.Context, changed func()) error {
	r.changed.Subscribe(ctx, changed)
	return nil
}

// cached takes a set with other settings for one that is gone, since these controllers are about to stop.
func (r *resource) cached() (*entry, error) {
	object, _, _ := r.sets.GetByKey(r.first.Name) // a store cannot fail
	if set, ok := object.(*entry); ok && set.settings == r.first.settings {
		return set, nil
	}
	return nil, apierrors.NewNotFound(v1alpha1.Resource.GroupResource(), r.first.Name)
}

func (r *resource) Read() (operand.State, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	set, err := r.cached()
	if err != nil {
		return operand.State{}, err
	}
	if set.ResourceVersion != r.state.ResourceVersion {
		if set.Generation != r.state.Generation {
			r.outside.setPod(podConfigMap(set.StaticPodSet))
		}
		r.outside.follow(set.Status.Nodes)
		r.state = stateOf(set.StaticPodSet)
	}
	if set.ResourceVersion == r.superseded || !r.outside.filled() {
		return operand.State{}, operand.ErrStale
	}
	state := r.state
	if set.Status.LatestRevision == 0 {
		pods, _ := r.operand.Pods().List(labels.Everything()) // a cache cannot fail
		for _, pod := range pods {
			state.Inherited = max(state.Inherited, content.Revision(pod))
		}
	}
	return state, nil
}

func podConfigMap(set *v1alpha1.StaticPodSet) *corev1.ConfigMap {
	cm, names := podset.PodConfigMap(set), podset.NamesOf(set)
	if settings := set.Spec.StartupMonitor; settings != nil {
		template := startupmonitor.Template{
			Namespace: names.Namespace, Target: names.Pod, Image: api.OperatorImage, Command: []string{program, "startup-monitor"},
			Timeout: time.Duration(max(settings.TimeoutSeconds, 0)) * time.Second,
		}
		monitor, _ := template.Pod(api.TokenRevision, api.TokenNodeName) // it fails only for a field that is unset
		monitor.Labels = labels.Merge(monitor.Labels, names.Scope.Set())
		cm.Data[template.Key()] = podset.Encode(monitor)
	}
	return cm
}

func stateOf(set *v1alpha1.StaticPodSet) operand.State {
	spec := &operatorv1.StaticPodOperatorSpec{
		SucceededRevisionLimit: ptr.Deref(set.Spec.RevisionHistoryLimit, 0), FailedRevisionLimit: ptr.Deref(set.Spec.FailedRevisionHistoryLimit, 0),
	}
	spec.ManagementState = operatorv1.Managed
	status := &operatorv1.StaticPodOperatorStatus{NodeStatuses: nodeStatuses(set.Status.Nodes)}
	status.LatestAvailableRevision = set.Status.LatestRevision
	for _, condition := range set.Status.Conditions {
		status.Conditions = append(status.Conditions, operatorv1.OperatorCondition{Type: condition.Type, Status: operatorv1.ConditionStatus(condition.Status)})
	}
	return operand.State{Spec: spec, Status: status, ResourceVersion: set.ResourceVersion, Generation: set.Generation}
}

func nodeStatuses(nodes []v1alpha1.NodeStatus) (statuses []operatorv1.NodeStatus) {
	for _, node := range nodes {
		failure := ptr.Deref(node.LastFailure, v1alpha1.Failure{})
		statuses = append(statuses, operatorv1.NodeStatus{
			NodeName: node.Name, NodeUID: node.UID, CurrentRevision: node.CurrentRevision, TargetRevision: node.TargetRevision,
			LastFailedRevision: failure.Revision, LastFailedTime: failure.Time, LastFailedReason: failure.Reason,
			LastFailedRevisionErrors: failure.Errors, LastFailedCount: int(failure.Count), LastFallbackCount: int(failure.Reverts),
		})
	}
	return statuses
}

// progressPatch leaves none of its own fields out, so that a merge patch can clear each.
type progressPatch struct {
	Metadata struct {
		ResourceVersion string `json:"resourceVersion"`
	} `json:"metadata"`
	Status struct {
		LatestRevision int32                 `json:"latestRevision"`
		DesiredNodes   int                   `json:"desiredNodes"`
		UpdatedNodes   int                   `json:"updatedNodes"`
		Nodes          []v1alpha1.NodeStatus `json:"nodes"`
		Conditions     []metav1.Condition    `json:"conditions,omitempty"`
	} `json:"status"`
}

func newProgressPatch(version string, progress operand.Progress) (p progressPatch) {
	p.Metadata.ResourceVersion, p.Status.LatestRevision, p.Status.DesiredNodes = version, progress.Latest, len(progress.Nodes)
	for _, from := range progress.Nodes {
		node := v1alpha1.NodeStatus{Name: from.NodeName, UID: from.NodeUID, CurrentRevision: from.CurrentRevision, TargetRevision: from.TargetRevision}
		if from.LastFailedRevision != 0 {
			node.LastFailure = &v1alpha1.Failure{
				Revision: from.LastFailedRevision, Time: from.LastFailedTime, Reason: from.LastFailedReason,
				Errors: from.LastFailedRevisionErrors, Count: int32(from.LastFailedCount), Reverts: int32(from.LastFallbackCount),
			}
		}
		if p.Status.Nodes = append(p.Status.Nodes, node); progress.Latest > 0 && node.CurrentRevision == progress.Latest {
			p.Status.UpdatedNodes++
		}
	}
	return p
}

func (r *resource) Commit(ctx context.Context, read operand.State, next operand.Progress) (operand.Progress, error) {
	p := newProgressPatch(read.ResourceVersion, next)
	if set, err := r.cached(); err == nil && p.Status.UpdatedNodes < p.Status.DesiredNodes {
		p.Status.Conditions = noLongerRolledOut(set.Status.Conditions, time.Now())
	}
	version, err := patch(ctx, r.client, r.first.Name, p, "status")
	if err != nil {
		return operand.Progress{}, fmt.Errorf("committing the rollout's progress: %w", err)
	}
	if version != read.ResourceVersion {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		r.superseded = read.ResourceVersion
	}
	return next, nil
}
