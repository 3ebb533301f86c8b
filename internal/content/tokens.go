package content

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/keelson-project/keelson/api"
)

// Tokens are the values that differ between revisions and nodes. The zero
// Tokens replace nothing.
type Tokens struct {
	Revision int32  `json:"revision"`
	Node     string `json:"node"`
	NodeIP   string `json:"nodeIP,omitempty"`
	// Image stands in for api.OperatorImage.
	Image string `json:"-"`
}

// StandIn returns the tokens of a node that does not exist, for validation.
func StandIn(revision int32) Tokens {
	return Tokens{Revision: revision, Node: "node", NodeIP: "192.0.2.1"}
}

// NodeIP returns the address that the kubelet gives its pods as status.hostIP, or "".
func NodeIP(node *corev1.Node) string {
	for _, kind := range []corev1.NodeAddressType{corev1.NodeInternalIP, corev1.NodeExternalIP} {
		for _, address := range node.Status.Addresses {
			if address.Type == kind {
				return address.Address
			}
		}
	}
	return ""
}

var delimited = regexp.MustCompile(regexp.QuoteMeta(api.TokenPrefix) + `\w{0,32}\)?`)

func (t Tokens) replaceDelimited(text string) (replaced string, err error) {
	if t == (Tokens{}) {
		return text, nil
	}
	values := map[string]string{api.TokenNodeName: t.Node, api.TokenNodeIP: t.NodeIP, api.TokenRevision: api.FormatRevision(t.Revision)}
	replaced = delimited.ReplaceAllStringFunc(text, func(token string) string {
		value, known := values[token]
		if !known {
			err = fmt.Errorf("%s is no token: want %s, %s or %s", token, api.TokenNodeName, api.TokenNodeIP, api.TokenRevision)
		} else if value == "" {
			err = errors.New(token + " has no value on this node")
		}
		return value
	})
	return replaced, err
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
