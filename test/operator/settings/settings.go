// Package settings is how a test chooses the test operator's Builder options.
package settings

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/keelson-project/keelson/api"
)

// Variable is the environment variable that holds Settings in JSON.
const Variable = "OPERATOR_SETTINGS"

// Settings describe one operand. Each zero value leaves its Builder option out.
type Settings struct {
	Namespace string `json:",omitempty"`
	// Name is that of the static pod, the operand and the ClusterOperator.
	Name string `json:",omitempty"`
	// Revisioned starts with the ConfigMap that holds the pod.
	Revisioned api.Inputs `json:",omitzero"`

	// Group is the API group of the KubeScheduler, by default OpenShift's.
	Group string `json:",omitempty"`
	// Nodes, if any are named, are the only ones that the operator sees.
	Nodes []string `json:",omitempty"`

	CertDir string     `json:",omitempty"`
	Certs   api.Inputs `json:",omitzero"`

	// GuardPort is the HTTPS port on which guards probe /readyz.
	GuardPort int `json:",omitempty"`
	// MinReady is passed on even when it points to 0.
	MinReady          *time.Duration `json:",omitempty"`
	ExtraNodeSelector string         `json:",omitempty"`
	StartupMonitor    bool           `json:",omitempty"`
	Pruning           bool           `json:",omitempty"`
	Versioning        bool           `json:",omitempty"`
	// ClusterOperator also runs library-go's controller that sums the conditions up in one.
	ClusterOperator bool `json:",omitempty"`

	Keelson Keelson `json:",omitzero"`
}

// Keelson holds the options that library-go lacks. The operator's keelson.go applies them.
type Keelson struct {
	MinAvailable       *int `json:",omitempty"`
	Repair             bool `json:",omitempty"`
	RevertAcrossImages bool `json:",omitempty"`
	NoNudge            bool `json:",omitempty"`
	// VetoFile, while it exists, refuses every swap with its content as the reason.
	VetoFile string `json:",omitempty"`
}

// Encode returns the value of Variable.
func (s Settings) Encode() string {
	text, _ := json.Marshal(s) // strings, numbers and booleans cannot fail
	return string(text)
}

// Decode reads the value of Variable, which may be empty. It refuses unknown fields.
func Decode(text string) (s Settings, err error) {
	if text == "" {
		return s, nil
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&s); err != nil {
		return s, fmt.Errorf("%s: %w", Variable, err)
	}
	return s, nil
}
