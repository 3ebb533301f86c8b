package revision

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/controllers/loop"
	"github.com/keelson-project/keelson/controllers/operand"
	"github.com/keelson-project/keelson/status"
	"github.com/keelson-project/keelson/status/nodereport"
)

// noDigest stands for the digest of inputs that are not all there.
const noDigest = "incomplete"

type controller struct {
	Hooks
	operand *operand.Operand
	catalog *Catalog
	settler settler
	// judged is the digest that verdict is about, so that it is validated once.
	judged  string
	verdict error
	// passed is the digest of the pod's ConfigMap that last went through a dry run.
	passed string
	// damaged is the last revision that was read live and found wanting.
	damaged int32
	// draft, if set, has all of its copies.
	draft *draft
	// refused describes the inputs that refusal is about.
	refused, refusal string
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

// A situation compares the inputs with the latest revision.
type situation struct {
	operand.State
	latest int32
	// wanted holds the inputs unless they are lacking, and previous the latest revision unless there is damage.
	wanted, previous Revision
	lacking, damage  error
}

func (s situation) digest() string { return cmp.Or(s.wanted.Digest, noDigest) }

// inputs changes whenever the inputs do.
func (s situation) inputs() string { return fmt.Sprint(s.wanted.Digest, s.lacking) }

// overridden reports whether an undo holds against the inputs.
func (s situation) overridden() bool {
	return s.previous.Owner != nil && s.previous.Owner.Annotations[api.AnnotationOverrides] == s.digest()
}

func (s situation) current() bool {
	return s.damage == nil && (s.previous.Digest == s.wanted.Digest || s.overridden())
}

func (s situation) proposal() proposal {
	return proposal{Revision: s.wanted, reason: reason(s.latest, s.previous, s.damage, s.wanted)}
}

func (c *controller) sync(ctx context.Context, state operand.State) status.Result {
	s := situation{State: state, latest: state.Status.LatestAvailableRevision}
	if newest := c.catalog.newestReady(); newest > s.latest {
		return status.Fail(c.publish(ctx, newest)).Merge(status.Refresh())
	}
	s.wanted, s.lacking = c.catalog.wanted()
	s.wanted.Number = max(s.latest, state.Inherited) + 1
	s.previous, s.damage = c.catalog.Get(s.latest)
	intent, _ := c.operand.Intent() // the installer controller reports a fault in it

	switch undo := intent.Undo; {
	case undo != nil && undo.From == s.latest && undo.Refused == "":
		c.tell(s, s.wanted.Number, "")
		return c.undo(ctx, state, *undo, s.digest())
	case s.current() && intent.Restart == s.latest:
		return c.pursue(s, func() status.Result { return c.restart(ctx, s) })
	case s.current():
		c.tell(s, s.latest, "")
		return c.rest(ctx, s)
	}
	return c.pursue(s, func() status.Result { return c.revise(ctx, s) })
}

func (c *controller) tell(s situation, revision int32, refusal string) {
	c.operand.Report.SetInputs(nodereport.Inputs{Revision: revision, Generation: s.Generation, Refusal: refusal})
}

// pursue reports that a revision is on its way before the work begins, and afterwards what keeps it from being made.
func (c *controller) pursue(s situation, work func() status.Result) status.Result {
	if c.refused != s.inputs() {
		c.refused, c.refusal = s.inputs(), ""
	}
	c.tell(s, s.wanted.Number, c.refusal)
	result := work()
	switch err := result.Err(); {
	case err == nil:
		c.refusal = ""
	case result.Terminal(), s.Raised(api.RevisionControllerDegraded) && !operand.Outdated(err):
		c.refusal = status.Bounded(err.Error())
	}
	c.tell(s, s.wanted.Number, c.refusal)
	return result
}

// rest tidies up while the latest revision is as it should be.
func (c *controller) rest(ctx context.Context, s situation) status.Result {
	c.settler, c.damaged, c.draft, c.refused = settler{}, 0, nil, ""
	result := status.Fail(discardDraft(ctx, c.operand, s.wanted.Number))
	if s.lacking != nil {
		return result.Merge(status.Fail(missingInput(s.lacking)))
	}
	if owner := s.previous.Owner; metav1.HasAnnotation(owner.ObjectMeta, api.AnnotationOverrides) && !s.overridden() {
		// The inputs have caught up with the undo. If they return to what was undone, that is a new wish.
		owner = owner.DeepCopy()
		delete(owner.Annotations, api.AnnotationOverrides)
		_, err := c.operand.Kube.CoreV1().ConfigMaps(owner.Namespace).Update(ctx, owner, metav1.UpdateOptions{})
		result = result.Merge(status.Fail(err))
	}
	return result
}

func (c *controller) restart(ctx context.Context, s situation) status.Result {
	p := proposal{Revision: s.previous, reason: "restart"}
	if p.Number = s.wanted.Number; s.overridden() {
		p.marks = map[string]string{api.AnnotationOverrides: s.digest()}
	}
	return c.make(ctx, s.State, p)
}

// revise makes a revision of the inputs, once they have settled.
func (c *controller) revise(ctx context.Context, s situation) status.Result {
	firstSight := c.settler == settler{}
	if c.settler.remaining(s.inputs(), c.operand.Clock.Now()) > 0 {
		if firstSight && s.lacking == nil && s.damage == nil {
			// Copying takes about as long as settling, so the two overlap. What
			// goes wrong, or is out of date by then, is dealt with afterwards.
			c.prepare(ctx, s.State, s.proposal())
		}
		return settling(s, max(c.settler.remaining(s.inputs(), c.operand.Clock.Now()), time.Millisecond))
	}
	c.settler.postpone()
	if s.lacking != nil {
		return status.Fail(missingInput(s.lacking))
	}
	if s.damage != nil && s.latest > c.damaged {
		// The cache may only be behind, and a needless revision restarts every node.
		if s.previous, s.damage = c.catalog.getSurely(ctx, s.latest); s.damage != nil && !errors.Is(s.damage, errIncomplete) {
			return status.Fail(s.damage)
		}
		if s.current() {
			return status.Fail(operand.ErrStale)
		}
		c.damaged = s.latest
	}
	if s.overridden() {
		return status.Fail(status.Terminal("UndoDamaged", fmt.Errorf("the inputs were undone, so undo again or change them: %w", s.damage)))
	}
	return c.make(ctx, s.State, s.proposal())
}

// settling keeps a published complaint standing until the inputs have been judged anew.
func settling(s situation, wait time.Duration) status.Result {
	result := status.RequeueAfter(wait)
	switch {
	case !s.Raised(api.RevisionControllerDegraded):
		return result.Merge(status.Progress("the inputs are settling"))
	case s.lacking != nil:
		return result.Merge(status.Fail(missingInput(s.lacking)))
	}
	return result.Merge(status.Fail(operand.ErrStale))
}

func missingInput(err error) error {
	return status.Terminal("MissingInput", fmt.Errorf("no revision is made: %w", err))
}
