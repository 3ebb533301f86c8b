package revision

import (
	"context"

	"github.com/keelson-project/keelson/api"
)

// RevisionResource names an input. The name is library-go's.
type RevisionResource = api.Resource

// Hooks let an operator hold a revision back. Nil hooks always agree.
type Hooks struct {
	Precondition   PreconditionFunc
	ReadinessCheck ReadinessCheckFunc
	UndoCheck      UndoCheckFunc
}

// An UndoCheckFunc is asked before the content of revision to is brought back
// after revision from. An error refuses the undo, forced or not, and is shown to whoever asked.
type UndoCheckFunc func(ctx context.Context, from, to int32) error

// A PreconditionFunc is asked before a revision is made. False postpones it
// quietly, and an error is reported. It never pauses a rollout.
type PreconditionFunc func(ctx context.Context) (bool, error)

// A ReadinessCheckFunc is asked once a revision's copies exist, before it is
// published. On false the number stays a draft, follows the inputs, and is
// asked about again.
type ReadinessCheckFunc func(ctx context.Context, revision int32) (bool, error)
