package revision

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/controllers/loop"
	"github.com/keelson-project/keelson/controllers/operand"
	"github.com/keelson-project/keelson/status"
)

// hookPoll is how often a hook that said no is asked again.
const hookPoll = 2 * time.Second

// Hooks let an operator hold a revision back. Nil hooks always agree.
type Hooks struct {
	Precondition   PreconditionFunc
	ReadinessCheck ReadinessCheckFunc
}

type controller struct {
	Hooks
	operand *operand.Operand
	catalog *Catalog
	settler settler
	// judged is the digest that verdict is about, so that it is validated once.
	judged  string
	verdict error
	// damaged is the last revision that was read live and found wanting.
	damaged int32
	// draft, if set, has all of its copies.
	draft *draft
}

// NewController returns the controller that makes revisions.
func NewController(o *operand.Operand, catalog *Catalog, hooks Hooks) *loop.Controller {
	c := &controller{Hooks: hooks, operand: o, catalog: catalog}
	return loop.New(o, loop.Config{
		Source:    status.Source{Name: "RevisionController", Rank: 40, Degraded: api.RevisionControllerDegraded},
		Informers: catalog.Informers(),
		Sync:      c.sync,
	})
}

func (c *controller) sync(ctx context.Context, state operand.State) status.Result {
	latest := state.Status.LatestAvailableRevision
	if newest := c.catalog.newestReady(); newest > latest {
		return status.Fail(c.publish(ctx, newest)).Merge(status.Refresh())
	}

	wanted, lacking := c.catalog.wanted()
	wanted.Number = latest + 1
	previous, damage := c.catalog.Get(latest)
	if lacking == nil && damage == nil && previous.Digest == wanted.Digest {
		c.settler, c.damaged, c.draft = settler{}, 0, nil
		return status.Fail(discardDraft(ctx, c.operand, wanted.Number))
	}
	inputs, firstSight := fmt.Sprint(wanted.Digest, lacking), c.settler == settler{}
	if c.settler.remaining(inputs, c.operand.Clock.Now()) > 0 {
		if firstSight && lacking == nil && damage == nil {
			// Copying takes about as long as settling, so the two overlap. What
			// goes wrong, or is out of date by then, is dealt with afterwards.
			c.prepare(ctx, state, wanted, c.reason(previous, nil, wanted))
		}
		return c.settling(state, lacking, max(c.settler.remaining(inputs, c.operand.Clock.Now()), time.Millisecond))
	}
	c.settler.postpone()
	if lacking != nil {
		return status.Fail(missingInput(lacking))
	}
	if damage != nil && latest > c.damaged {
		// The cache may only be behind, and a needless revision restarts every node.
		if previous, damage = c.catalog.read(live(ctx, c.operand), latest); damage != nil && !errors.Is(damage, errIncomplete) {
			return status.Fail(damage)
		}
		if damage == nil && previous.Digest == wanted.Digest {
			return status.Fail(operand.ErrStale)
		}
		c.damaged = latest
	}
	reason := c.reason(previous, damage, wanted)
	if result := c.prepare(ctx, state, wanted, reason); !result.Done() {
		return result
	}
	return c.finish(ctx, reason)
}

// settling keeps a published complaint standing until the inputs have been judged anew.
func (c *controller) settling(state operand.State, lacking error, wait time.Duration) status.Result {
	if state.Raised(api.RevisionControllerDegraded) {
		if lacking != nil {
			return status.Fail(missingInput(lacking)).Merge(status.RequeueAfter(wait))
		}
		return status.Fail(operand.ErrStale).Merge(status.RequeueAfter(wait))
	}
	return status.Progress("the inputs are settling").Merge(status.RequeueAfter(wait))
}

func missingInput(err error) error {
	return status.Terminal("MissingInput", fmt.Errorf("no revision is made: %w", err))
}

// prepare leaves c.draft holding all of the wanted content, if its Result is done.
func (c *controller) prepare(ctx context.Context, state operand.State, wanted Revision, reason string) status.Result {
	if c.Precondition != nil {
		if met, err := c.Precondition(ctx); err != nil || !met {
			return status.Fail(err).Merge(status.WaitForExternal("the operator's precondition for a revision", hookPoll))
		}
	}
	if c.draft != nil && c.draft.Number == wanted.Number && c.draft.Digest == wanted.Digest {
		return status.Result{}
	}
	if c.judged != wanted.Digest {
		err := admit(ctx, c.operand, wanted, state)
		if status.Fail(err).Retry() {
			return status.Fail(err)
		}
		c.judged, c.verdict = wanted.Digest, err
	}
	if c.verdict != nil {
		return status.Fail(c.verdict)
	}
	d := &draft{Revision: wanted, operand: c.operand}
	c.draft = nil
	if err := d.claim(ctx, reason); err != nil {
		return status.Fail(err)
	}
	if err := d.fill(ctx); err != nil {
		return status.Fail(err)
	}
	c.draft = d
	return status.Result{}
}

func (c *controller) finish(ctx context.Context, reason string) status.Result {
	d := c.draft
	if c.ReadinessCheck != nil {
		if ready, err := c.ReadinessCheck(ctx, d.Number); err != nil || !ready {
			return status.Fail(err).Merge(status.WaitForExternal("the operator's readiness check of the revision", hookPoll))
		}
	}
	c.draft = nil
	if err := d.seal(ctx); err != nil {
		return status.Fail(err)
	}
	c.settler = settler{}
	c.operand.Events.Eventf("StartingNewRevision", "new revision %d triggered by %q", d.Number, reason)
	return status.Fail(c.publish(ctx, d.Number))
}

func (c *controller) publish(ctx context.Context, number int32) error {
	state, err := c.operand.Resource.Read() // copying takes long enough for the status to have moved
	if err != nil || !state.Managed() || state.Status.LatestAvailableRevision >= number {
		return err
	}
	progress := state.Progress()
	progress.Latest = number
	if _, err := c.operand.Resource.Commit(ctx, state, progress); err != nil {
		return err
	}
	c.operand.Events.Eventf("RevisionTriggered", "revision %d is available", number)
	return nil
}

// reason names what has changed, and shows none of it.
func (c *controller) reason(previous Revision, damage error, wanted Revision) string {
	if wanted.Number == 1 {
		return "first revision"
	}
	if damage != nil {
		return damage.Error()
	}
	before := map[string]string{}
	for _, it := range previous.items {
		before[it.String()] = c.catalog.digestOf(it)
	}
	var changes []string
	for _, it := range wanted.items {
		if digest, existed := before[it.String()]; !existed {
			changes = append(changes, it.String()+" was added")
		} else if digest != c.catalog.digestOf(it) {
			changes = append(changes, it.String()+" has changed")
		}
		delete(before, it.String())
	}
	for name := range before {
		changes = append(changes, name+" was removed")
	}
	slices.Sort(changes)
	return strings.Join(changes, ", ")
}
