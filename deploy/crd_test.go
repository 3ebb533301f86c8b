package deploy_test

import (
	"reflect"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/keelson-project/keelson/api/v1alpha1"
	"github.com/keelson-project/keelson/deploy"
	"github.com/keelson-project/keelson/internal/must"
)

// An API server drops a field that the CRD lacks.
func TestTheCRDHasEveryField(t *testing.T) {
	var crd apiextensionsv1.CustomResourceDefinition
	must.Succeed(t, yaml.Unmarshal([]byte(deploy.CRD), &crd))
	wantFields(t, "", reflect.TypeFor[v1alpha1.StaticPodSet](), *crd.Spec.Versions[0].Schema.OpenAPIV3Schema)
}

func wantFields(t *testing.T, path string, goType reflect.Type, schema apiextensionsv1.JSONSchemaProps) {
	switch {
	case goType.Kind() == reflect.Pointer:
		wantFields(t, path, goType.Elem(), schema)
	case goType.Kind() == reflect.Slice && schema.Items != nil:
		wantFields(t, path, goType.Elem(), *schema.Items.Schema)
	case goType.Kind() == reflect.Struct && schema.Type == "object" && goType.Name() != "ObjectMeta":
		for field := range goType.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if property, found := schema.Properties[name]; found {
				wantFields(t, path+"."+name, field.Type, property)
			} else if name == "" {
				wantFields(t, path, field.Type, schema)
			} else {
				t.Errorf("the CRD lacks %s.%s: run `make generate`", path, name)
			}
		}
	}
}
