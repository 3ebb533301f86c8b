package offline

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	goyaml "go.yaml.in/yaml/v2"
)

// fields is an API object as it is written, where each text can be reached without naming its type.
type fields = map[string]any

var encoders = map[string]func(fields) ([]byte, error){
	"yaml": func(object fields) ([]byte, error) { return goyaml.Marshal(object) },
	"json": func(object fields) ([]byte, error) {
		var text bytes.Buffer
		encoder := json.NewEncoder(&text)
		encoder.SetIndent("", "    ")
		encoder.SetEscapeHTML(false)
		err := encoder.Encode(object)
		return text.Bytes(), err
	},
}

// rewrite puts change's result in place of each value, the innermost first. A field that is nil goes.
func rewrite(node any, path string, change func(path string, value any) any) any {
	switch node := node.(type) {
	case []any:
		for i, item := range node {
			node[i] = rewrite(item, fmt.Sprintf("%s[%d]", path, i), change)
		}
	case fields:
		for _, key := range slices.Sorted(maps.Keys(node)) {
			if node[key] = rewrite(node[key], strings.TrimPrefix(path+"."+key, "."), change); node[key] == nil {
				delete(node, key)
			}
		}
	}
	return change(path, node)
}

func rewriteText(object fields, change func(path, text string) string) {
	rewrite(object, "", func(path string, value any) any {
		if text, isText := value.(string); isText {
			return change(path, text)
		}
		return value
	})
}

// find returns the path of each text that matches.
func find(object fields, matches func(text string) bool) (paths []string) {
	rewriteText(object, func(path, text string) string {
		if matches(text) {
			paths = append(paths, path)
		}
		return text
	})
	return paths
}

// tidy drops the empty fields that Go's types cannot leave out. Others, such as emptyDir, have a meaning.
func tidy(object fields) {
	rewrite(object, "", func(path string, value any) any {
		inner, isObject := value.(fields)
		if isObject && len(inner) == 0 && (strings.HasSuffix(path, "].resources") || path == "spec.template.metadata") {
			return nil
		}
		return value
	})
}
