// Package content models what a revision holds, and how that becomes files and
// manifests on a node. The operator and the node share it, so that what is
// validated is what is written.
package content

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/keelson-project/keelson/api"
)

// Kind is the kind of an Object, spelt as its directory on a node.
type Kind string

// The kinds.
const (
	ConfigMaps Kind = "configmaps"
	Secrets    Kind = "secrets"
)

// An Object is the data of one ConfigMap or Secret. It shares memory with its
// source, and is never changed.
type Object struct {
	Kind Kind
	// Name is the input's name, with no revision.
	Name string
	// Text may hold tokens.
	Text map[string]string
	// Binary reaches the disk as it is, and is never shown.
	Binary map[string][]byte
	// Literal turns off substitution in Text.
	Literal bool
	// Delimited has the delimited tokens replaced in Text, in place of library-go's.
	Delimited bool
}

// FromConfigMap reads a ConfigMap, or a revision's copy of it, as the input called name.
func FromConfigMap(name string, cm *corev1.ConfigMap) Object {
	return Object{
		Kind: ConfigMaps, Name: name, Text: cm.Data, Binary: cm.BinaryData,
		Literal: cm.Annotations[api.AnnotationLiteral] == "true", Delimited: cm.Annotations[api.AnnotationTokens] == "true",
	}
}

// FromSecret reads a Secret, or a revision's copy of it, as the input called name.
func FromSecret(name string, secret *corev1.Secret) Object {
	return Object{Kind: Secrets, Name: name, Binary: secret.Data}
}

// String names the object, and shows none of its data.
func (o Object) String() string { return string(o.Kind) + "/" + o.Name }

// Files returns the bytes of each key on a node. It refuses a name or key that
// could leave the object's directory.
func (o Object) Files(tokens Tokens) (map[string][]byte, error) {
	if problems := validation.IsDNS1123Subdomain(o.Name); len(problems) > 0 {
		return nil, fmt.Errorf("%s: name %q: %s", o.Kind, o.Name, strings.Join(problems, "; "))
	}
	files := make(map[string][]byte, len(o.Text)+len(o.Binary))
	maps.Copy(files, o.Binary)
	for key, text := range o.Text {
		replaced, err := o.replace(text, tokens)
		if err != nil {
			return nil, fmt.Errorf("%s: key %q: %w", o, key, err)
		}
		files[key] = []byte(replaced)
	}
	for key := range files {
		if problems := validation.IsConfigMapKey(key); len(problems) > 0 {
			return nil, fmt.Errorf("%s: key %q: %s", o, key, strings.Join(problems, "; "))
		}
	}
	return files, nil
}

func (o Object) replace(text string, tokens Tokens) (string, error) {
	switch {
	case o.Literal:
		return text, nil
	case o.Delimited:
		return tokens.replaceDelimited(text)
	}
	return tokens.Replace(text), nil
}

// Digest identifies the object's name and data.
func (o Object) Digest() string {
	hash := sha256.New()
	_, _ = fmt.Fprintf(hash, "%q %t\n", o, o.Literal)
	if o.Delimited {
		_, _ = fmt.Fprintln(hash, "delimited")
	}
	for _, key := range slices.Sorted(maps.Keys(o.Text)) {
		_, _ = fmt.Fprintf(hash, "text %q %d\n%s", key, len(o.Text[key]), o.Text[key])
	}
	for _, key := range slices.Sorted(maps.Keys(o.Binary)) {
		_, _ = fmt.Fprintf(hash, "binary %q %d\n%s", key, len(o.Binary[key]), o.Binary[key])
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// Keys returns the object's keys, sorted.
func (o Object) Keys() []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(o.Text)), maps.Keys(o.Binary))
	slices.Sort(keys)
	return keys
}

// Size is that of the object's data, in bytes.
func (o Object) Size() (size int) {
	for _, text := range o.Text {
		size += len(text)
	}
	for _, data := range o.Binary {
		size += len(data)
	}
	return size
}

// Empty reports whether the object has no keys.
func (o Object) Empty() bool { return len(o.Text)+len(o.Binary) == 0 }

// A Set is the content of a revision. Its first Object holds the pod.
type Set []Object

// Digest identifies the content. The order of the objects plays no part.
func (s Set) Digest() string {
	digests := make([]string, len(s))
	for i, object := range s {
		digests[i] = object.Digest()
	}
	return CombineDigests(digests)
}

// CombineDigests gives a Set's digest from those of its objects, for a reader
// that holds one object at a time.
func CombineDigests(digests []string) string {
	sum := sha256.Sum256([]byte(strings.Join(slices.Sorted(slices.Values(digests)), "\n")))
	return hex.EncodeToString(sum[:])
}
