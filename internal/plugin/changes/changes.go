// Package changes compares two revisions. Of a Secret's or a binary key it
// tells only that it was added, removed or changed.
package changes

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"sigs.k8s.io/yaml"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/internal/terminal"
)

// Content is what could be read of a revision.
type Content struct {
	Revision int32
	Objects  []content.Object
	// SecretsHidden says that the user may not read some of its Secrets.
	SecretsHidden bool
}

// A Diff is how one revision differs from another.
type Diff struct {
	From    int32    `json:"from"`
	To      int32    `json:"to"`
	Changes []Change `json:"changes"`
	// SecretsHidden says that Secrets were not compared.
	SecretsHidden bool `json:"secretsHidden,omitempty"`
}

// A Change is to one key or, with no Key, to an object itself.
type Change struct {
	Object string `json:"object"`
	Key    string `json:"key,omitempty"`
	Action Action `json:"action"`
	// Unified is the diff of a key that may be shown. Otherwise Note says why there is none.
	Unified string `json:"diff,omitempty"`
	Note    string `json:"note,omitempty"`
}

// An Action is what happened to a key or an object.
type Action string

// The actions.
const (
	Added   Action = "added"
	Removed Action = "removed"
	Changed Action = "changed"
)

// Between compares two revisions.
func Between(from, to Content) Diff {
	diff := Diff{From: from.Revision, To: to.Revision, Changes: []Change{}, SecretsHidden: from.SecretsHidden || to.SecretsHidden}
	before, after := from.byName(diff.SecretsHidden), to.byName(diff.SecretsHidden)
	for _, name := range union(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after))) {
		a, had := before[name]
		b, has := after[name]
		switch {
		case had != has && a.Empty() && b.Empty():
			diff.Changes = append(diff.Changes, Change{Object: name, Action: action(had, has), Note: "it has no keys"})
		case had && has && (a.Literal != b.Literal || a.Delimited != b.Delimited):
			diff.Changes = append(diff.Changes, Change{Object: name, Action: Changed, Note: "its annotation for tokens differs"})
		}
		for _, key := range union(a.Keys(), b.Keys()) {
			if change, differs := diff.compare(name, key, valueOf(a, key), valueOf(b, key)); differs {
				diff.Changes = append(diff.Changes, change)
			}
		}
	}
	return diff
}

func (c Content) byName(withoutSecrets bool) map[string]content.Object {
	objects := map[string]content.Object{}
	for _, object := range c.Objects {
		if !withoutSecrets || object.Kind != content.Secrets {
			objects[object.String()] = object
		}
	}
	return objects
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

func action(had, has bool) Action {
	switch {
	case !had:
		return Added
	case !has:
		return Removed
	}
	return Changed
}

type value struct {
	data            []byte
	present, hidden bool
}

func valueOf(object content.Object, key string) value {
	if data, ok := object.Binary[key]; ok {
		return value{data: data, present: true, hidden: true}
	}
	text, ok := object.Text[key]
	return value{data: []byte(text), present: ok}
}

func (d Diff) compare(object, key string, a, b value) (change Change, differs bool) {
	if a.present == b.present && a.hidden == b.hidden && bytes.Equal(a.data, b.data) {
		return Change{}, false
	}
	change = Change{Object: object, Key: key, Action: action(a.present, b.present)}
	if a.hidden || b.hidden {
		change.Note = "the value is not shown"
		return change, true
	}
	if (key == api.PodKey || strings.HasSuffix(key, api.ExtraPodSuffix)) && (json.Valid(a.data) || json.Valid(b.data)) {
		a.data, b.data = asYAML(a.data), asYAML(b.data)
	}
	path := func(revision int32) string { return fmt.Sprintf("revision-%d/%s/%s", revision, object, key) }
	change.Unified = terminal.Clean(udiff.Unified(path(d.From), path(d.To), string(a.data), string(b.data)))
	if change.Unified == "" && change.Action == Changed {
		change.Note = "only its layout differs"
	} else if change.Unified == "" {
		change.Note = "it is empty"
	}
	return change, true
}

// asYAML lays a manifest out with a field to a line. One that does not parse stays as it is.
func asYAML(manifest []byte) []byte {
	if laidOut, err := yaml.JSONToYAML(manifest); err == nil && len(manifest) > 0 { // it reads YAML too
		return laidOut
	}
	return manifest
}

// String returns the unified diffs, and a line for each change that has none.
func (d Diff) String() string {
	var out strings.Builder
	for _, change := range d.Changes {
		subject := strings.TrimSuffix(change.Object+"/"+change.Key, "/")
		out.WriteString(cmp.Or(change.Unified, fmt.Sprintf("%s was %s (%s)\n", subject, change.Action, change.Note)))
	}
	return out.String()
}
