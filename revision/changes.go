package revision

import (
	"slices"
	"strings"

	"github.com/keelson-project/keelson/internal/content"
)

// A change names an object that differs between two revisions, and shows none of it.
type change struct {
	kind       content.Kind
	name, verb string
}

func (c change) String() string { return string(c.kind) + "/" + c.name + " " + c.verb }

func changes(before, after Revision) []change {
	earlier := make(map[string]item, len(before.items))
	for _, it := range before.items {
		earlier[it.String()] = it
	}
	var found []change
	for _, it := range after.items {
		if old, existed := earlier[it.String()]; !existed {
			found = append(found, change{it.Kind, it.Name, "was added"})
		} else if old.digest != it.digest {
			found = append(found, change{it.Kind, it.Name, "has changed"})
		}
		delete(earlier, it.String())
	}
	for _, it := range earlier {
		found = append(found, change{it.Kind, it.Name, "was removed"})
	}
	slices.SortFunc(found, func(a, b change) int { return strings.Compare(a.String(), b.String()) })
	return found
}

// reason says why a revision follows the latest one, which is previous unless it is damaged.
func reason(latest int32, previous Revision, damage error, wanted Revision) string {
	if latest == 0 {
		return "first revision"
	}
	if damage != nil {
		return damage.Error()
	}
	var texts []string
	for _, c := range changes(previous, wanted) {
		texts = append(texts, c.String())
	}
	return strings.Join(texts, ", ")
}
