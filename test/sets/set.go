package sets

import (
	"encoding/json"
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/keelson-project/keelson/api/v1alpha1"
	"github.com/keelson-project/keelson/internal/must"
)

const setsPath = "/apis/keelson.dev/v1alpha1/staticpodsets"

// ApplySet creates or changes a set.
func (r *Rig) ApplySet(t testing.TB, set *v1alpha1.StaticPodSet) {
	t.Helper()
	body, err := json.Marshal(v1alpha1.StaticPodSet{
		TypeMeta:   metav1.TypeMeta{APIVersion: "keelson.dev/v1alpha1", Kind: "StaticPodSet"},
		ObjectMeta: metav1.ObjectMeta{Name: set.Name}, Spec: set.Spec,
	})
	must.Succeed(t, err)
	must.Succeed(t, r.Client.Discovery().RESTClient().Patch(types.ApplyPatchType).AbsPath(setsPath, set.Name).
		Param("fieldManager", "test").Param("force", "true").Body(body).Do(t.Context()).Error())
}

// Set reads a set.
func (r *Rig) Set(t testing.TB, name string) *v1alpha1.StaticPodSet {
	t.Helper()
	body, err := r.Client.Discovery().RESTClient().Get().AbsPath(setsPath, name).DoRaw(t.Context())
	must.Succeed(t, err)
	set := &v1alpha1.StaticPodSet{}
	must.Succeed(t, json.Unmarshal(body, set))
	return set
}

// AwaitSet waits until a set passes a check, and returns it.
func (r *Rig) AwaitSet(t testing.TB, name string, check func(*v1alpha1.StaticPodSet) error) (set *v1alpha1.StaticPodSet) {
	t.Helper()
	r.Await(t, func() error {
		set = r.Set(t, name)
		return check(set)
	})
	return set
}

// AwaitRevision waits until every node of a set has been confirmed on a revision, which is the latest.
func (r *Rig) AwaitRevision(t testing.TB, name string, revision int32) {
	t.Helper()
	r.AwaitSet(t, name, func(set *v1alpha1.StaticPodSet) error {
		rolledOut := Condition(set, v1alpha1.ConditionRolledOut)
		if set.Status.LatestRevision != revision || rolledOut.Status != metav1.ConditionTrue || rolledOut.ObservedGeneration != set.Generation {
			return fmt.Errorf("set %s has not rolled out revision %d: the latest is %d, and %+v", name, revision, set.Status.LatestRevision, rolledOut)
		}
		return nil
	})
}

// Condition returns a set's condition, or the zero one.
func Condition(set *v1alpha1.StaticPodSet, conditionType string) metav1.Condition {
	if found := meta.FindStatusCondition(set.Status.Conditions, conditionType); found != nil {
		return *found
	}
	return metav1.Condition{}
}
