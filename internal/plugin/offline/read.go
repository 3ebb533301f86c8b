package offline

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	strictjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	"github.com/keelson-project/keelson/internal/content"
)

const maxFileMiB = 16

// An object is one document of a file, or one item of a List.
type object struct {
	metav1.TypeMeta
	Metadata struct {
		Name      string `json:"name"`
		Namespace string `json:"namespace"`
	} `json:"metadata"`
	Items []json.RawMessage `json:"items"`

	document []byte
}

func (o object) String() string { return strings.ToLower(o.Kind) + "/" + o.Metadata.Name }

// decode names each field that is unknown or given twice.
func decode[T any](o object, apiVersion string) (*T, error) {
	if o.APIVersion != apiVersion {
		return nil, fmt.Errorf("apiVersion is %q: want %q", o.APIVersion, apiVersion)
	}
	into := new(T)
	faults, err := strictjson.UnmarshalStrict(o.document, into)
	return into, errors.Join(append(faults, err)...)
}

func displayName(file string) string {
	if file == "-" {
		return "standard input"
	}
	return file
}

func read(file string, in io.Reader) ([]object, error) {
	if file != "-" {
		opened, err := os.Open(file)
		if err != nil {
			return nil, err
		}
		defer opened.Close()
		in = opened
	}
	objects, err := parse(in)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", displayName(file), err)
	}
	return objects, nil
}

func parse(in io.Reader) ([]object, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), maxFileMiB<<20+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxFileMiB<<20 {
		return nil, fmt.Errorf("larger than %d MiB", maxFileMiB)
	}
	documents, err := content.Documents(string(text), yaml.YAMLToJSONStrict)
	if err != nil {
		return nil, err
	}
	var objects []object
	for i, document := range documents {
		if objects, err = appendObjects(objects, document, true); err != nil {
			return nil, fmt.Errorf("document %d: %w", i+1, err)
		}
	}
	return objects, nil
}

func appendObjects(objects []object, document []byte, outermost bool) ([]object, error) {
	if document[0] != '{' {
		return nil, errors.New("not a Kubernetes object")
	}
	o := object{document: document}
	if err := strictjson.UnmarshalCaseSensitivePreserveInts(document, &o); err != nil {
		return nil, err
	}
	if o.Kind == "" {
		return nil, errors.New(`not a Kubernetes object: the field "kind" is missing`)
	}
	if o.Kind != "List" || !outermost {
		return append(objects, o), nil
	}
	for i, item := range o.Items {
		var err error
		if objects, err = appendObjects(objects, item, false); err != nil {
			return nil, fmt.Errorf("items[%d]: %w", i, err)
		}
	}
	return objects, nil
}
