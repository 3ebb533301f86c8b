package api

import (
	"encoding/json"
	"time"
)

// An installer and the operator talk through two annotations on the
// installer's pod. The installer posts a Report with a random challenge. The
// operator checks its gate and answers with a Permit that echoes the
// challenge. The installer swaps only within PermitLifetime of having made
// that challenge, by its own clock; later, it posts a new Report instead. So a
// swap always rests on evidence that is seconds old, and no two clocks are
// ever compared.
const (
	// PermitLifetime bounds the time from a challenge to the swap that it allows.
	PermitLifetime = 5 * time.Second
	// AttendanceTimeout is how long a staged installer waits for a Permit before it gives up.
	AttendanceTimeout = 60 * time.Second
	// FailedStartLimit is how many failed starts condemn a revision.
	FailedStartLimit = 3
	// ReadyTimeout is how long a new pod may stay unready, unless its probes allow longer.
	ReadyTimeout = 5 * time.Minute
)

// A Phase says how far an installer has come.
type Phase string

// The phases. From PhaseConfirmed on they are final: the installer exits, with
// status 0 only when confirmed, and repeats the Report as its termination message.
const (
	// PhaseStaged: the revision is on the node's disk, and the installer awaits a Permit.
	PhaseStaged Phase = "Staged"
	// PhaseBlocked: something on the node forbids a swap. The installer turns
	// to PhaseStaged if that ends, and gives up like a staged one.
	PhaseBlocked Phase = "Blocked"
	// PhaseConfirmed: the new pod stayed ready for the soak, and is the last known good.
	PhaseConfirmed Phase = "Confirmed"
	// PhaseReverted: the new pod failed, and the last known good manifest is back.
	PhaseReverted Phase = "Reverted"
	// PhaseOperandFailed: the new pod failed or never came, and was left in place.
	PhaseOperandFailed Phase = "OperandFailed"
	// PhaseFailed: the installer itself failed.
	PhaseFailed Phase = "Failed"
	// PhaseUnattended: no valid Permit came, and nothing was changed.
	PhaseUnattended Phase = "Unattended"
)

// Final reports whether an installer in this phase has finished.
func (p Phase) Final() bool { return p != "" && p != PhaseStaged && p != PhaseBlocked }

// Health is what a node's own evidence says of its operand.
type Health string

// The zero Health is no evidence either way.
const (
	HealthServing Health = "Serving"
	HealthDown    Health = "Down"
)

// A Report is an installer's word to the operator. It never holds secret data.
type Report struct {
	Phase Phase `json:"phase"`
	// Challenge is new in each staged report. The evidence below is taken after it is made.
	Challenge string `json:"challenge,omitempty"`
	// Health is that of whatever revision of the operand the node runs.
	Health Health `json:"health,omitempty"`
	// OnDisk is the revision label of the manifest in place, or 0.
	OnDisk int32 `json:"onDisk,omitempty"`
	// InPlace says that the manifests already are this revision's, so a
	// permit would restart nothing. Missing files are still put back.
	InPlace bool `json:"inPlace,omitempty"`
	// Drift names what differs between the revision that is OnDisk and its files or manifest.
	Drift string `json:"drift,omitempty"`
	// Reason, in CamelCase, and Message explain a block or a failure.
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
}

// A Permit allows one swap.
type Permit struct {
	// Challenge echoes the Report that the decision rests on.
	Challenge string `json:"challenge"`
	// Soak is how long the new pod must stay ready, without a break, to be confirmed.
	Soak time.Duration `json:"soak,omitempty"`
	// RevertAcrossImages allows a return to a revision whose images differ.
	RevertAcrossImages bool `json:"revertAcrossImages,omitempty"`
}

// Encode returns the value of AnnotationReport.
func (r Report) Encode() string { return encode(r) }

// Encode returns the value of AnnotationPermit.
func (p Permit) Encode() string { return encode(p) }

// DecodeReport returns the zero Report for text that holds none.
func DecodeReport(text string) Report { return decode[Report](text) }

// DecodePermit returns the zero Permit for text that holds none.
func DecodePermit(text string) Permit { return decode[Permit](text) }

func encode[T Report | Permit | Intent](message T) string {
	text, _ := json.Marshal(message) // strings, numbers and booleans cannot fail
	return string(text)
}

func decode[T Report | Permit](text string) T {
	var message, none T
	if json.Unmarshal([]byte(text), &message) != nil {
		return none
	}
	return message
}
