package offline

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/ptr"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/api/v1alpha1"
	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/internal/podset"
)

// An input is a ConfigMap or Secret of the file.
type input struct {
	content.Object
	namespace string
}

// A validator checks the objects of one file.
type validator struct {
	say    reporter
	inputs []input
	// claims holds the set that has each pod and each manifest.
	claims map[string]string
}

// validateAll names each set and pod that has no fault, and returns the faults of the others.
func validateAll(objects []object, say reporter) (valid []string, err error) {
	v := validator{say: say, claims: map[string]string{}}
	var problems []error
	judge := func(name string, err error) {
		if err == nil {
			valid = append(valid, name)
			return
		}
		problems = append(problems, fmt.Errorf("%s is invalid:\n  %s", name, strings.ReplaceAll(err.Error(), "\n", "\n  ")))
	}
	for _, o := range objects {
		if err := v.addInput(o); err != nil {
			judge(o.String(), err)
		}
	}
	for _, o := range objects {
		switch {
		case o.Kind == v1alpha1.Kind:
			judge(o.String(), v.checkSet(o))
		case o.Kind == "Pod":
			judge(v.checkPod(o))
		case strings.HasPrefix(o.APIVersion, v1alpha1.GroupVersion.Group):
			judge(o.String(), fmt.Errorf("kind is %q: want %q", o.Kind, v1alpha1.Kind))
		case o.Kind != "ConfigMap" && o.Kind != "Secret":
			say.note("Not checked: %s", o)
		}
	}
	if len(valid)+len(problems) == 0 {
		return nil, errors.New("found no StaticPodSet and no Pod")
	}
	return valid, errors.Join(problems...)
}

func (v *validator) addInput(o object) error {
	switch o.Kind {
	case "ConfigMap":
		configMap, err := decode[corev1.ConfigMap](o, "v1")
		if err != nil {
			return err
		}
		v.inputs = append(v.inputs, input{content.FromConfigMap(configMap.Name, configMap), configMap.Namespace})
	case "Secret":
		secret, err := decode[corev1.Secret](o, "v1")
		if err != nil {
			return err
		}
		data := map[string][]byte{}
		maps.Copy(data, secret.Data)
		for key, text := range secret.StringData {
			data[key] = []byte(text)
		}
		v.inputs = append(v.inputs, input{content.FromSecret(secret.Name, &corev1.Secret{Data: data}), secret.Namespace})
	}
	return nil
}

func (v *validator) checkPod(o object) (name string, err error) {
	pod, err := decode[corev1.Pod](o, "v1")
	if err != nil {
		return o.String(), err
	}
	pod = manifestOf(pod)
	name = "pod/" + pod.Name
	warnOfNoProbe(name, pod.Spec, v.say)
	return name, validatePod(pod)
}

func validatePod(pod *corev1.Pod) error {
	return content.Validate([]content.Manifest{{Key: "the manifest", Pod: pod}}, pod.Namespace, pod.Name, content.Revision(pod))
}

func (v *validator) checkSet(o object) error {
	set, err := decode[v1alpha1.StaticPodSet](o, v1alpha1.GroupVersion.String())
	if err != nil {
		return err
	}
	var written fields
	if err := utiljson.Unmarshal(o.document, &written); err != nil {
		return err
	}
	warnOfNoProbe(o.String(), set.Spec.Template.Spec, v.say)
	names := podset.NamesOf(set)
	problems := []error{validateSet(set, written)}
	for _, volume := range content.Volumes(podset.Pod(set)) {
		problems = append(problems, v.checkVolume(volume, names.Namespace))
	}
	for _, claim := range names.Claims() {
		if other, taken := v.claims[claim]; taken {
			problems = append(problems, fmt.Errorf("%s has %s too", other, claim))
		}
		v.claims[claim] = o.String()
	}
	return errors.Join(problems...)
}

// validateSet returns what the API server or the operator would refuse.
func validateSet(set *v1alpha1.StaticPodSet, written fields) error {
	limit := func(field string, value *int32) error {
		if ptr.Deref(value, 1) == 0 {
			return fmt.Errorf("spec.%s must be -1, or at least 1", field)
		}
		return nil
	}
	return errors.Join(checkSchema(written), podset.Validate(set),
		limit("revisionHistoryLimit", set.Spec.RevisionHistoryLimit), limit("failedRevisionHistoryLimit", set.Spec.FailedRevisionHistoryLimit))
}

func (v *validator) checkVolume(volume content.Volume, namespace string) error {
	in := func(namespace string) int {
		return slices.IndexFunc(v.inputs, func(i input) bool {
			return i.Kind == volume.Kind && i.Name == volume.Source.Name && i.namespace == namespace
		})
	}
	i := in(namespace)
	if i < 0 {
		if i = in(""); i < 0 {
			v.say.note("Not checked: %s/%s in %s, which this file does not hold", volume.Kind, volume.Source.Name, namespace)
			return nil
		}
		v.say.warn("%s names no namespace: apply it in %s", v.inputs[i].Object, namespace)
	}
	source := v.inputs[i].Object
	source.Literal = source.Literal || !source.Delimited
	if source.Literal && slices.ContainsFunc(slices.Collect(maps.Values(source.Text)), hasToken) {
		v.say.warn("%s holds a token, which is replaced only with the annotation %s: \"true\"", source, api.AnnotationTokens)
	}
	if _, err := source.Files(content.StandIn(1)); err != nil {
		return err
	}
	_, err := volume.Files(source.Keys())
	return err
}

func warnOfNoProbe(name string, spec corev1.PodSpec, say reporter) {
	if !slices.ContainsFunc(content.Containers(&corev1.Pod{Spec: spec}), func(c corev1.Container) bool { return c.ReadinessProbe != nil }) {
		say.warn("%s has no readinessProbe, so a revision that starts but does not serve would reach every node", name)
	}
}
