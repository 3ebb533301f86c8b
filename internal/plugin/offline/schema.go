package offline

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
	"sigs.k8s.io/yaml"

	"github.com/keelson-project/keelson/deploy"
)

var setSchema = sync.OnceValues(func() (*schema.Structural, error) {
	var crd apiextensionsv1.CustomResourceDefinition
	if err := yaml.Unmarshal([]byte(deploy.CRD), &crd); err != nil {
		return nil, err
	}
	var root apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(crd.Spec.Versions[0].Schema.OpenAPIV3Schema, &root, nil); err != nil {
		return nil, err
	}
	return schema.NewStructural(&root)
})

var plainer = strings.NewReplacer(` in body must be of type integer: "number"`, ` must be a whole number or in quotes, such as "0.5"`, " in body", "")

// checkSchema applies the CRD as an API server would, but for its CEL rules.
func checkSchema(set fields) error {
	structure, err := setSchema()
	if err != nil {
		return err
	}
	rewrite(set, "", func(_ string, value any) any { return value }) // a null is as good as absent
	var problems []error
	for _, path := range pruning.PruneWithOptions(set, structure, true, schema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true}) {
		problems = append(problems, fmt.Errorf("unknown field %q", path))
	}
	for _, problem := range validate.NewSchemaValidator(structure.ToKubeOpenAPI(), nil, "", strfmt.Default).Validate(set).Errors {
		// A fraction in a quantity gives three errors, of which one says what is wrong.
		if text := problem.Error(); !strings.HasSuffix(text, "(anyOf)") && !strings.HasPrefix(text, "Checked value") {
			problems = append(problems, errors.New(plainer.Replace(text)))
		}
	}
	for _, problem := range listtype.ValidateListSetsAndMaps(nil, structure, set) {
		problems = append(problems, problem)
	}
	slices.SortFunc(problems, func(a, b error) int { return strings.Compare(a.Error(), b.Error()) })
	return errors.Join(problems...)
}
