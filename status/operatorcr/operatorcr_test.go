package operatorcr_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	operatorv1 "github.com/openshift/api/operator/v1"
	applyoperatorv1 "github.com/openshift/client-go/operator/applyconfigurations/operator/v1"
	"github.com/openshift/library-go/pkg/operator/v1helpers"

	"github.com/keelson-project/keelson/status"
	"github.com/keelson-project/keelson/status/operatorcr"
)

// spy records the kind of each write. While lost, a write does not reach its cache.
type spy struct {
	v1helpers.OperatorClient
	writes []string
	lost   bool
	err    error
}

func (s *spy) ApplyOperatorStatus(ctx context.Context, manager string, next *applyoperatorv1.OperatorStatusApplyConfiguration) error {
	if s.writes = append(s.writes, "apply"); s.lost {
		return s.err
	}
	return s.OperatorClient.ApplyOperatorStatus(ctx, manager, next)
}

func (s *spy) UpdateOperatorStatus(ctx context.Context, version string, next *operatorv1.OperatorStatus) (*operatorv1.OperatorStatus, error) {
	s.writes = append(s.writes, "update")
	return s.OperatorClient.UpdateOperatorStatus(ctx, version, next)
}

// An apply has no precondition, so from a stale cache it would restamp a transition.
func TestAWriteThatTheCacheMayLackIsFollowedByAConditionalOne(t *testing.T) {
	for name, err := range map[string]error{"the cache lags": nil, "the reply was lost": errors.New("connection reset")} {
		client := &spy{OperatorClient: v1helpers.NewFakeOperatorClient(&operatorv1.OperatorSpec{}, &operatorv1.OperatorStatus{}, nil), lost: true, err: err}
		var board status.Board
		board.Declare(status.Source{Name: "A"}).Report(status.Result{})
		publisher := &status.Publisher{Board: &board, Resource: operatorcr.New(client, "test")}
		for range 3 {
			_ = publisher.Flush(t.Context())
		}
		board.Declare(status.Source{Name: "B"}).Report(status.Result{})
		_ = publisher.Flush(t.Context())
		if want := []string{"apply", "update", "apply"}; !slices.Equal(client.writes, want) {
			t.Errorf("%s: the writes were %v, want %v", name, client.writes, want)
		}
	}
}

func TestUnmanagedIsReadFromTheSpec(t *testing.T) {
	for _, state := range []operatorv1.ManagementState{operatorv1.Managed, operatorv1.Unmanaged} {
		client := v1helpers.NewFakeOperatorClient(&operatorv1.OperatorSpec{ManagementState: state}, &operatorv1.OperatorStatus{}, nil)
		if published, err := operatorcr.New(client, "test").Published(); err != nil || published.Unmanaged != (state == operatorv1.Unmanaged) {
			t.Errorf("%s gives %+v, %v", state, published, err)
		}
	}
}
