package content

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	goyaml "go.yaml.in/yaml/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	strictjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	"github.com/keelson-project/keelson/api"
)

// A Manifest is one static pod of a revision.
type Manifest struct {
	// Key is its key in the ConfigMap, and File its name on a node.
	Key, File string
	Pod       *corev1.Pod
	// Volumes are those that Pod finds in its revision's directory.
	Volumes []Volume
}

// Bytes returns the manifest as it is written to a node.
func (m Manifest) Bytes() ([]byte, error) { return EncodePod(m.Pod) }

// EncodePod writes library-go's JSON, which scripts parse. A StaticPodSet's pod
// is written as YAML, since people read and edit the files that it adopts.
func EncodePod(pod *corev1.Pod) ([]byte, error) {
	if pod.Labels[api.LabelScope] == "" {
		return json.Marshal(pod)
	}
	// yaml.Marshal would read JSON as YAML, which changes or refuses some control characters.
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(pod)
	if err != nil {
		return nil, err
	}
	return goyaml.Marshal(fields)
}

// Monitor reports whether this is the startup monitor's manifest.
func (m Manifest) Monitor() bool { return strings.HasSuffix(m.Key, api.MonitorPodSuffix) }

// Manifests renders the pods in the ConfigMap that holds them, the operand's
// first. Each carries the revision's digest, so that other content under the
// same number is another pod to the kubelet.
func Manifests(podConfigMap Object, tokens Tokens, digest string) ([]Manifest, error) {
	if _, ok := podConfigMap.Text[api.PodKey]; !ok {
		return nil, fmt.Errorf("%s: key %q is missing", podConfigMap, api.PodKey)
	}
	manifests := []Manifest{{Key: api.PodKey, File: podConfigMap.Name + ".yaml"}}
	for _, key := range slices.Sorted(maps.Keys(podConfigMap.Text)) {
		if !strings.HasSuffix(key, api.ExtraPodSuffix) {
			continue
		}
		if key == manifests[0].File {
			return nil, fmt.Errorf("%s: keys %q and %q would be the same file", podConfigMap, api.PodKey, key)
		}
		manifests = append(manifests, Manifest{Key: key, File: key})
	}
	for i, manifest := range manifests {
		pod, err := decodePod(podConfigMap.Text[manifest.Key], func(text string) (string, error) { return podConfigMap.replace(text, tokens) })
		if err != nil {
			return nil, fmt.Errorf("%s: %s: %w", podConfigMap, manifest.Key, err)
		}
		pod.UID = "" // under a fixed UID the kubelet ignores an administrator's edits
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, api.AnnotationDigest, digest)
		manifests[i].Pod = pod
		if podConfigMap.Delimited {
			manifests[i].Volumes = moveVolumes(pod, path.Join(api.ResourceDir, api.Numbered(podConfigMap.Name, tokens.Revision)))
		}
		for j, container := range pod.Spec.Containers {
			if manifest.Monitor() && container.Image == api.OperatorImage {
				pod.Spec.Containers[j].Image = cmp.Or(tokens.Image, container.Image)
			}
		}
	}
	return manifests, nil
}

// DecodePod reads one Pod from YAML or JSON. It names a field that a Pod does not have.
func DecodePod(text string) (*corev1.Pod, error) {
	return decodePod(text, func(text string) (string, error) { return text, nil })
}

func decodePod(text string, replace func(string) (string, error)) (*corev1.Pod, error) {
	document, err := onlyDocument(text)
	if err != nil {
		return nil, err
	}
	// Replaced any sooner, a token with no quotes would turn into a number.
	if text, err = replace(string(document)); err != nil {
		return nil, err
	}
	document = []byte(text)
	var kind metav1.TypeMeta
	if err := json.Unmarshal(document, &kind); err != nil {
		return nil, errors.New("not a Kubernetes object: want a Pod")
	}
	if kind.APIVersion != "v1" || kind.Kind != "Pod" {
		return nil, fmt.Errorf("apiVersion and kind are %q and %q: want \"v1\" and \"Pod\"", kind.APIVersion, kind.Kind)
	}
	pod := &corev1.Pod{}
	unknown, err := strictjson.UnmarshalStrict(document, pod, strictjson.DisallowUnknownFields)
	if err := errors.Join(append(unknown, err)...); err != nil {
		return nil, err
	}
	return pod, nil
}

func onlyDocument(text string) ([]byte, error) {
	documents, err := Documents(text, yaml.YAMLToJSON)
	if err != nil {
		return nil, err
	}
	if len(documents) != 1 {
		return nil, fmt.Errorf("found %d documents: want one Pod", len(documents))
	}
	return documents[0], nil
}

// Documents returns each document of YAML or JSON that is not empty, as JSON.
func Documents(text string, yamlToJSON func([]byte) ([]byte, error)) ([][]byte, error) {
	reader := utilyaml.NewYAMLReader(bufio.NewReader(strings.NewReader(strings.TrimPrefix(text, "\ufeff"))))
	var documents [][]byte
	for {
		raw, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err != nil {
			return nil, err
		}
		document := bytes.TrimSpace(raw)
		if !json.Valid(document) { // YAML lacks some of JSON's escapes
			if document, err = yamlToJSON(raw); err != nil {
				return nil, err
			}
		}
		if string(document) != "null" {
			documents = append(documents, document)
		}
	}
}
