package status

import "errors"

type reasonedError struct {
	error
	reason   string
	terminal bool
}

func (e reasonedError) Unwrap() error { return e.error }

// WithReason gives an error the CamelCase reason that its Degraded condition
// shows in place of SyncError. A nil error stays nil.
func WithReason(reason string, err error) error {
	if err == nil {
		return nil
	}
	return reasonedError{error: err, reason: reason}
}

// Terminal marks an error that only a change of input can cure: it is reported
// under the reason, and not retried. A nil error stays nil.
func Terminal(reason string, err error) error {
	if err == nil {
		return nil
	}
	return reasonedError{error: err, reason: reason, terminal: true}
}

// isTerminal differs from errors.As in asking it of every branch of a join.
func isTerminal(err error) bool {
	if marked, ok := err.(reasonedError); ok && marked.terminal { //nolint:errorlint // this walks the tree itself
		return true
	}
	causes := causesOf(err)
	for _, cause := range causes {
		if !isTerminal(cause) {
			return false
		}
	}
	return len(causes) > 0
}

func causesOf(err error) []error {
	switch err := err.(type) { //nolint:errorlint // one level is wanted
	case interface{ Unwrap() []error }:
		return err.Unwrap()
	case interface{ Errors() []error }: // apimachinery's Aggregate
		return err.Errors()
	case interface{ Unwrap() error }:
		return []error{err.Unwrap()}
	}
	return nil
}

// reasonOf returns the least of the reasons given, so that the order in which
// errors were met cannot cause a write. It is empty if none has a reason.
func reasonOf(err error) string {
	if marked, ok := err.(reasonedError); ok { //nolint:errorlint // this walks the tree itself
		return marked.reason
	}
	least := ""
	for _, cause := range causesOf(err) {
		if reason := reasonOf(cause); reason != "" && (least == "" || reason < least) {
			least = reason
		}
	}
	return least
}

// ErrNotReady is what a Destination returns while its cache is empty or its
// object absent. The Publisher then waits for the next change, and logs nothing.
var ErrNotReady = errors.New("the destination is not ready")
