package evidence

import "github.com/keelson-project/keelson/api"

// FailuresForDown is how often in a row the probes must fail before that counts as down.
const FailuresForDown = 3

// A Sample is one look at whatever revision of the operand a node runs.
type Sample struct {
	// Known says that the logs could be read; Running and Complete are as in Pod.
	Known, Running, Complete bool
	// Probe is that of the manifest in place, and Unsure if there is none.
	Probe Answer
	// Failures counts the probe's latest answers that were Failed.
	Failures int
}

// Health errs towards no answer: the operator may stop a member that is down
// whatever the state of its peers.
func (s Sample) Health() api.Health {
	idle := s.Known && !s.Running
	switch {
	case s.Probe == Passed && idle:
		return "" // something else answers on the operand's port
	case s.Probe == Passed, s.Probe == NoProbe && s.Complete:
		return api.HealthServing
	case idle, s.Failures >= FailuresForDown:
		return api.HealthDown
	}
	return ""
}
