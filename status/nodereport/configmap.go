package nodereport

import (
	"context"
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	applymetav1 "k8s.io/client-go/applyconfigurations/meta/v1"
	informerscorev1 "k8s.io/client-go/informers/core/v1"
	clientcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/keelson-project/keelson/internal/notify"
	"github.com/keelson-project/keelson/status"
)

// Key holds the Report, as JSON, in a ConfigMap's data.
const Key = "nodes.json"

// A ConfigMap is a status.Destination that keeps a Board's Report in one
// ConfigMap. It leaves other keys and labels alone, and needs the verbs create and patch.
type ConfigMap struct {
	Board           *Board
	Namespace, Name string
	// Labels let readers find it.
	Labels       map[string]string
	Owners       []metav1.OwnerReference
	FieldManager string
	Client       clientcorev1.ConfigMapsGetter
	// Informer must see the ConfigMap. The caller runs it.
	Informer informerscorev1.ConfigMapInformer
}

// Watch implements status.Destination.
func (c ConfigMap) Watch(ctx context.Context, changed func()) error {
	c.Board.Watch(ctx, changed)
	return notify.OnInformer(ctx, c.Informer.Informer(), changed)
}

// Plan implements status.Destination.
func (c ConfigMap) Plan(status.Summary) (status.Plan, error) {
	report, known := c.Board.Report()
	if !known {
		return status.Plan{}, nil // what an earlier process published is better than nothing
	}
	if !c.Informer.Informer().HasSynced() {
		return status.Plan{}, status.ErrNotReady
	}
	text, err := json.Marshal(report)
	if err != nil {
		return status.Plan{}, err
	}
	live, err := c.Informer.Lister().ConfigMaps(c.Namespace).Get(c.Name)
	if err == nil && live.Data[Key] == string(text) && labels.SelectorFromSet(c.Labels).Matches(labels.Set(live.Labels)) {
		return status.Plan{}, nil
	}
	wanted := applycorev1.ConfigMap(c.Name, c.Namespace).WithLabels(c.Labels).WithData(map[string]string{Key: string(text)})
	for _, owner := range c.Owners {
		wanted.WithOwnerReferences(applymetav1.OwnerReference().
			WithAPIVersion(owner.APIVersion).WithKind(owner.Kind).WithName(owner.Name).WithUID(owner.UID))
	}
	return status.Plan{Urgent: err == nil && awaited(live.Data[Key], report.Rollout), Write: func(ctx context.Context) error {
		_, err := c.Client.ConfigMaps(c.Namespace).Apply(ctx, wanted, metav1.ApplyOptions{FieldManager: c.FieldManager, Force: true})
		return err
	}}, nil
}

// awaited reports whether a rollout differs from the published one in what a script may be waiting for.
func awaited(published string, rollout Rollout) bool {
	report, _ := Decode(published) // a damaged one differs
	before, _ := report.Rollout.State()
	after, _ := rollout.State()
	return before != after || report.Rollout.Inputs != rollout.Inputs
}
