// Package poddiff says, field by field, how a manifest on a node differs from a set's pod.
package poddiff

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// textLimit bounds each path and value, in runes.
const textLimit = 120

// Compare returns one short line for each difference, always in the same order.
func Compare(file, set *corev1.Pod) []string { return compare("", tree(file), tree(set)) }

// Lines splits foreign text, such as a decoder's error, into lines that are as short and safe as Compare's.
func Lines(text string) []string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = clip(line)
	}
	return lines
}

// A value is decoded JSON, and nil where a field is absent.
type value = any

func tree(pod *corev1.Pod) (root value) {
	data, _ := json.Marshal(pod) // an API type cannot fail
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	_ = decoder.Decode(&root)
	return root
}

func compare(path string, file, set value) []string {
	if reflect.DeepEqual(file, set) {
		return nil
	}
	var found []string
	if a, b, ok := both[map[string]value](file, set); ok {
		keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			found = append(found, compare(strings.TrimPrefix(path+"."+key, "."), a[key], b[key])...)
		}
	} else if a, b, ok := both[[]value](file, set); ok {
		found = compareLists(path, a, b)
	}
	if len(found) == 0 {
		return []string{difference(path, file, set)}
	}
	return found
}

// both reports whether each value is a T or absent.
func both[T any](file, set value) (a, b T, ok bool) {
	a, fileOK := file.(T)
	b, setOK := set.(T)
	return a, b, (fileOK || file == nil) && (setOK || set == nil)
}

// compareLists pairs items by identity, so that one inserted flag is one difference.
func compareLists(path string, file, set []value) (found []string) {
	unpaired := slices.Clone(set)
	take := func(match func(value) bool) (item value) {
		if i := slices.IndexFunc(unpaired, match); i >= 0 {
			item = unpaired[i]
			unpaired = slices.Delete(unpaired, i, i+1)
		}
		return item
	}
	var changed []int
	for i, item := range file {
		if take(func(other value) bool { return reflect.DeepEqual(item, other) }) == nil {
			changed = append(changed, i)
		}
	}
	for _, i := range changed {
		other := take(func(other value) bool { return identity(other) == identity(file[i]) })
		if _, object := other.(map[string]value); object {
			found = append(found, compare(fmt.Sprintf("%s[%d]", path, i), file[i], other)...)
		} else {
			found = append(found, difference(path, file[i], other))
		}
	}
	for _, item := range unpaired {
		found = append(found, difference(path, nil, item))
	}
	if len(found) == 0 {
		return []string{clip(path) + ": the order differs"}
	}
	return found
}

// identity is an object's name, or a flag without its value.
func identity(item value) string {
	if object, ok := item.(map[string]value); ok {
		item = object["name"]
	}
	text, _ := item.(string)
	name, _, _ := strings.Cut(text, "=")
	return name
}

func difference(path string, file, set value) string {
	a, b := show(file), show(set)
	// Two long values are shown from near where they part.
	common := 0
	for common < min(len(a), len(b)) && a[common] == b[common] {
		common++
	}
	if skip := common - textLimit/4; common > textLimit/2 && max(len(a), len(b)) > textLimit {
		a, b = "..."+a[skip:], "..."+b[skip:]
	}
	return fmt.Sprintf("%s: the file has %s, the set has %s", clip(path), clip(a), clip(b))
}

func show(v value) string {
	if v == nil {
		return "none"
	}
	if text, ok := v.(string); ok {
		return strconv.Quote(text)
	}
	data, _ := json.Marshal(v) // it came from JSON
	return string(data)
}

func clip(text string) string {
	runes := slices.DeleteFunc([]rune(strings.ToValidUTF8(text, "")), func(r rune) bool { return !strconv.IsPrint(r) })
	if len(runes) > textLimit {
		return string(runes[:textLimit]) + "..."
	}
	return string(runes)
}
