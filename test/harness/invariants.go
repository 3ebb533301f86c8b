package harness

import (
	"errors"
	"slices"

	"github.com/keelson-project/keelson/status/statustest"
)

// checkInvariants holds every status that Keelson alone has written to the status layer's rules.
func (o *Operand) checkInvariants() (err error) {
	if slices.ContainsFunc(o.operators, func(p *Operator) bool { return p.Build != Keelson }) {
		return nil
	}
	var run statustest.Run
	for _, status := range o.History() {
		sighting := statustest.OfOperator(status.ObservedGeneration, &status.StaticPodOperatorStatus)
		sighting.Seen = status.Seen
		run.History, err = append(run.History, sighting), errors.Join(err, statustest.Checker{}.Status(sighting))
	}
	// Where the API may have been away, the history has gaps.
	if options := o.Env.options; options.Private || options.SelfHosted {
		return err
	}
	return statustest.Checker{}.Run(run)
}
