package v1alpha1_test

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/yaml"

	"github.com/keelson-project/keelson/api/v1alpha1"
)

// RolledOut speaks of one generation, so a reader compares that too.
func ExampleStaticPodSet() {
	var set v1alpha1.StaticPodSet
	err := yaml.UnmarshalStrict([]byte(`
metadata: {name: haproxy, generation: 4}
status:
  conditions:
  - {type: RolledOut, status: "True", reason: Complete, observedGeneration: 3}
`), &set)
	rolledOut := meta.FindStatusCondition(set.Status.Conditions, v1alpha1.ConditionRolledOut)
	fmt.Println(rolledOut.Reason, rolledOut.ObservedGeneration == set.Generation, err)
	// Output: Complete false <nil>
}
