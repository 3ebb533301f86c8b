package deploy_test

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/keelson-project/keelson/deploy"
)

func Example() {
	var crd metav1.PartialObjectMetadata
	err := yaml.Unmarshal([]byte(deploy.CRD), &crd)
	fmt.Println(crd.Name, err)
	// Output: staticpodsets.keelson.dev <nil>
}
