package revision

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/controllers/operand"
	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/status"
)

// undo makes a revision with old content, or tells the administrator why not.
func (c *controller) undo(ctx context.Context, state operand.State, request api.Undo, inputs string) status.Result {
	old, err := c.approve(ctx, state, request)
	result := status.Fail(err)
	if err == nil {
		old.Number = request.From + 1
		result = c.make(ctx, state, proposal{Revision: old, reason: fmt.Sprintf("undo to revision %d", request.To), marks: map[string]string{
			api.AnnotationUndoTo: api.FormatRevision(request.To), api.AnnotationOverrides: inputs,
		}})
	}
	if !result.Terminal() {
		return result
	}
	return status.Fail(c.operand.EditIntent(ctx, func(intent *api.Intent) {
		if intent.Undo != nil && *intent.Undo == request {
			intent.Undo.Refused = result.Err().Error()
		}
	}))
}

func refuseUndo(format string, args ...any) error {
	return status.Terminal("UndoRefused", fmt.Errorf(format, args...))
}

// approve returns the revision to go back to. A refusal is a terminal error.
func (c *controller) approve(ctx context.Context, state operand.State, request api.Undo) (Revision, error) {
	if request.To < 1 || request.To >= request.From {
		return Revision{}, refuseUndo("revision %d is not before the latest, %d", request.To, request.From)
	}
	old, err := c.catalog.getSurely(ctx, request.To)
	if errors.Is(err, errIncomplete) {
		return Revision{}, refuseUndo("revision %d cannot be brought back: %v", request.To, err)
	} else if err != nil {
		return Revision{}, err
	}
	var risks []string
	for _, number := range c.leftBehind(state) {
		newer, err := c.catalog.getSurely(ctx, number)
		switch {
		case errors.Is(err, errIncomplete):
			risks = append(risks, fmt.Sprintf("revision %d can no longer be compared", number))
		case err != nil:
			return Revision{}, err
		case number == request.From && newer.Digest == old.Digest:
			return Revision{}, refuseUndo("revision %d already has the content of revision %d", number, request.To)
		default:
			risks = append(risks, hazards(old, newer)...)
		}
	}
	if len(risks) > 0 && !request.Force {
		return Revision{}, refuseUndo("%s; going back can leave data unreadable, so it must be forced", strings.Join(risks, "; "))
	}
	if c.UndoCheck != nil {
		if err := c.UndoCheck(ctx, request.From, request.To); err != nil {
			return Revision{}, refuseUndo("the operator refuses: %v", err)
		}
	}
	return old, nil
}

// leftBehind lists the latest revision, and each that a node runs or is getting.
func (c *controller) leftBehind(state operand.State) []int32 {
	numbers := map[int32]bool{state.Status.LatestAvailableRevision: true}
	for _, node := range state.Status.NodeStatuses {
		numbers[node.CurrentRevision], numbers[node.TargetRevision] = true, true
		if node.LastFailedReason == api.OperandFailed && node.LastFailedRevision > node.CurrentRevision {
			numbers[node.LastFailedRevision] = true
		}
	}
	delete(numbers, 0)
	return slices.Sorted(maps.Keys(numbers))
}

// hazards names the Secrets and images that differ. An old key cannot read new data, nor may an old program.
func hazards(old, newer Revision) []string {
	var found []string
	secrets := slices.DeleteFunc(changes(old, newer), func(c change) bool { return c.kind != content.Secrets })
	for _, secret := range secrets {
		found = append(found, fmt.Sprintf("%s in revision %d", secret, newer.Number))
	}
	if before, after := old.images(), newer.images(); !slices.Equal(before, after) {
		found = append(found, fmt.Sprintf("revision %d has images %v, and revision %d has %v", newer.Number, after, old.Number, before))
	}
	return found
}

func (r Revision) images() []string {
	manifests, _ := r.Manifests(content.StandIn(r.Number)) // admit refuses one that does not decode
	all := &corev1.Pod{}
	for _, manifest := range manifests {
		if !manifest.Monitor() {
			all.Spec.Containers = append(all.Spec.Containers, content.Containers(manifest.Pod)...)
		}
	}
	return content.Images(all)
}
