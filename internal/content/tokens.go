package content

import (
	"strings"

	"github.com/keelson-project/keelson/api"
)

// Tokens are the values that differ between revisions and nodes. The zero
// Tokens replace nothing.
type Tokens struct {
	Revision int32  `json:"revision"`
	Node     string `json:"node"`
}

var envVarName = strings.NewReplacer("-", "_", ".", "_")

// Replace substitutes inside words too, which etcd's operator relies on.
func (t Tokens) Replace(text string) string {
	if t == (Tokens{}) {
		return text
	}
	text = strings.ReplaceAll(text, "REVISION", api.FormatRevision(t.Revision))
	text = strings.ReplaceAll(text, "NODE_NAME", t.Node)
	return strings.ReplaceAll(text, "NODE_ENVVAR_NAME", envVarName.Replace(t.Node))
}
