// Package operand is a static pod for tests to roll out. It starts at once,
// says over HTTP what it runs with, and misbehaves on request.
//
// It serves /readyz, /healthz, /status (a [Status]) and /files (its [Files]),
// over HTTP on its port and over HTTPS on the next.
package operand

import "time"

// Where a pod must mount the operand's directories, and what it reads there.
const (
	// RevisionDir is the directory of the pod's own revision.
	RevisionDir = "/revision"
	// CertDir holds the unrevisioned certificates.
	CertDir = "/certs"
	// LocalDir belongs to the node, whatever the revision.
	LocalDir = "/local"

	// ConfigMap is the revisioned ConfigMap whose ConfigKey holds a Config in JSON.
	ConfigMap = "config"
	ConfigKey = "config.json"
	// BehaviorFile, in LocalDir, holds a Behavior in JSON. While it exists it
	// replaces the Config's, in a running operand too.
	BehaviorFile = "behavior.json"
)

// Config is the operand's revisioned configuration.
type Config struct {
	// Value means nothing. Change it to cause a rollout.
	Value string `json:"value"`
	Behavior
}

// Behavior is how the operand goes wrong. The zero value is a healthy one.
type Behavior struct {
	// Crash makes it print this message and exit with status 1.
	Crash string `json:"crash,omitempty"`
	// ReadyAfter keeps it unready for this long after its start.
	ReadyAfter time.Duration `json:"readyAfter,omitempty"`
	// FailAfter makes it exit with status 1 this long after turning ready.
	FailAfter time.Duration `json:"failAfter,omitempty"`
	// Unready makes /readyz answer 503.
	Unready bool `json:"unready,omitempty"`
	// Hang makes it hold its ports, answer nothing and ignore SIGTERM.
	Hang bool `json:"hang,omitempty"`
	// StopDelay keeps it running, unready, for this long after SIGTERM.
	StopDelay time.Duration `json:"stopDelay,omitempty"`
}

// Status is what a running operand says of itself.
type Status struct {
	// Boot differs for each process.
	Boot     string `json:"boot"`
	Node     string `json:"node"`
	Revision int32  `json:"revision"`
	Ready    bool   `json:"ready"`
	// Config is as it was read at the start.
	Config Config `json:"config"`
}

// Files maps each path below RevisionDir and CertDir to its present content.
type Files map[string][]byte
