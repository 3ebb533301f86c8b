package revision

import (
	"context"

	"github.com/keelson-project/keelson/api"
)

// RevisionResource names an input. The name is library-go's.
type RevisionResource = api.Resource

// A PreconditionFunc is asked before a revision is made. False postpones it
// quietly, and an error is reported. It never pauses a rollout.
type PreconditionFunc func(ctx context.Context) (bool, error)

// A ReadinessCheckFunc is asked once a revision's copies exist, before it is
// published. On false the number stays a draft, follows the inputs, and is
// asked about again.
type ReadinessCheckFunc func(ctx context.Context, revision int32) (bool, error)
