package revision

import (
	"context"
	"time"

	"github.com/keelson-project/keelson/controllers/operand"
	"github.com/keelson-project/keelson/status"
)

// hookPoll is how often a hook that said no is asked again.
const hookPoll = 2 * time.Second

// A proposal is a revision to be made.
type proposal struct {
	Revision
	reason string
	// marks are further annotations for its ConfigMap.
	marks map[string]string
}

// make validates, copies, seals and publishes.
func (c *controller) make(ctx context.Context, state operand.State, p proposal) status.Result {
	if result := c.prepare(ctx, state, p); !result.Done() {
		return result
	}
	d := c.draft
	if c.ReadinessCheck != nil {
		if ready, err := c.ReadinessCheck(ctx, d.Number); err != nil || !ready {
			return status.Fail(err).Merge(status.WaitForExternal("the operator's readiness check of the revision", hookPoll))
		}
	}
	c.draft, d.reason, d.marks = nil, p.reason, p.marks
	if err := d.seal(ctx, state.Status.NodeStatuses); err != nil {
		return status.Fail(err)
	}
	c.settler = settler{}
	c.operand.Events.Eventf("StartingNewRevision", "new revision %d triggered by %q", d.Number, p.reason)
	return status.Fail(c.publish(ctx, d.Number))
}

// prepare leaves c.draft holding all of the proposed content, if its Result is done.
func (c *controller) prepare(ctx context.Context, state operand.State, p proposal) status.Result {
	if c.Precondition != nil {
		if met, err := c.Precondition(ctx); err != nil || !met {
			return status.Fail(err).Merge(status.WaitForExternal("the operator's precondition for a revision", hookPoll))
		}
	}
	if c.draft != nil && c.draft.Number == p.Number && c.draft.Digest == p.Digest {
		return status.Result{}
	}
	if c.judged != p.Digest {
		err := c.admit(ctx, p.Revision, state)
		if status.Fail(err).Retry() {
			return status.Fail(err)
		}
		c.judged, c.verdict = p.Digest, err
	}
	if c.verdict != nil {
		return status.Fail(c.verdict)
	}
	d := &draft{proposal: p, operand: c.operand}
	c.draft = nil
	if err := d.claim(ctx); err != nil {
		return status.Fail(err)
	}
	if err := d.fill(ctx); err != nil {
		return status.Fail(err)
	}
	c.draft = d
	return status.Result{}
}

func (c *controller) publish(ctx context.Context, number int32) error {
	state, err := c.operand.Resource.Read() // copying takes long enough for the status to have moved
	if err != nil || !state.Managed() || state.Status.LatestAvailableRevision >= number {
		return err
	}
	progress := state.Progress()
	progress.Latest = number
	_, err = c.operand.Resource.Commit(ctx, state, progress)
	return err
}
