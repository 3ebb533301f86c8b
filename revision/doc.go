// Package revision turns an operand's ConfigMaps and Secrets into immutable
// numbered revisions, and says which of them to keep.
//
// A revision is made once its inputs have settled and its manifests are known
// to be valid. It is a draft until every copy exists, and is never installed
// before that. Its digest ties the number to one content for good.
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
