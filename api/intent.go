package api

import (
	"fmt"

	"sigs.k8s.io/yaml"
)

// IntentKey is the key that holds an Intent, in the ConfigMap named by IntentConfigMap.
const IntentKey = "intent"

// IntentConfigMap names the ConfigMap in which an administrator steers a static pod's rollout.
func IntentConfigMap(pod string) string { return pod + "-rollout-intent" }

// Intent is what an administrator has asked of a rollout.
type Intent struct {
	// Paused lets a swap under way finish, and starts no other.
	Paused bool `json:"paused,omitempty"`
	// Canary, above 0, pauses once that many nodes have the latest revision.
	Canary int `json:"canary,omitempty"`
	// Held lists nodes that get neither rollout nor repair.
	Held []string `json:"held,omitempty"`
	// Requests are by node. The operator removes each when it is done.
	Requests map[string]Request `json:"requests,omitempty"`
	// Restart, while it is the latest revision's number, asks for another with the same content.
	Restart int32 `json:"restart,omitempty"`
	// Undo asks for a new revision with old content.
	Undo *Undo `json:"undo,omitempty"`
}

// An Undo holds until the inputs change again. The operator answers with
// revision From+1, which has AnnotationUndoTo, or else fills in Refused.
type Undo struct {
	// From is the latest revision. Once there is a later one, the request is void.
	From int32 `json:"from"`
	To   int32 `json:"to"`
	// Force allows Secrets and images to differ. It does not override the operator's own veto.
	Force   bool   `json:"force,omitempty"`
	Refused string `json:"refused,omitempty"`
}

// A Request is a piece of work that is asked for once, on one node.
type Request string

// The requests.
const (
	// RequestCheck compares the node's disk with its revision.
	RequestCheck Request = "Check"
	// RequestRepair also restores what differs.
	RequestRepair Request = "Repair"
)

// DecodeIntent reads YAML or JSON. Empty text asks for nothing.
func DecodeIntent(text string) (Intent, error) {
	var intent Intent
	if err := yaml.UnmarshalStrict([]byte(text), &intent); err != nil {
		return Intent{}, err
	}
	for node, request := range intent.Requests {
		if request != RequestCheck && request != RequestRepair {
			return Intent{}, fmt.Errorf("requests[%s]: %q is neither %s nor %s", node, request, RequestCheck, RequestRepair)
		}
	}
	return intent, nil
}

// Encode returns the value of IntentKey.
func (i Intent) Encode() string { return encode(i) }

// ReportConfigMap names the ConfigMap that says which revision each node runs.
func ReportConfigMap(pod string) string { return pod + "-rollout-report" }
