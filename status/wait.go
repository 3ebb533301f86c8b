package status

import (
	"fmt"
	"path"
	"time"
)

// DefaultPoll is how often an external system is asked when no period is given.
const DefaultPoll = 15 * time.Second

// An Object names something in the Kubernetes API.
type Object struct {
	Kind, Namespace, Name string
}

// String gives the form "Pod etcd/etcd-a".
func (o Object) String() string { return o.Kind + " " + path.Join(o.Namespace, o.Name) }

// A WaitKind says what ends a Wait.
type WaitKind string

// The kinds of Wait.
const (
	OnCreation  WaitKind = "Creation"
	OnReadiness WaitKind = "Readiness"
	OnDeletion  WaitKind = "Deletion"
	OnFinalizer WaitKind = "Finalizer"
	OnExternal  WaitKind = "External"
	OnProgress  WaitKind = "Progress"
)

// A Wait is something that keeps a sync from being done, and is no failure.
type Wait struct {
	Kind WaitKind
	// Object is set for all kinds but OnExternal and OnProgress.
	Object Object
	// Detail is the finalizer, the external system, or the text of progress.
	Detail string
}

// String gives the Wait's line in a Progressing condition.
func (w Wait) String() string {
	switch w.Kind {
	case OnCreation:
		return fmt.Sprintf("waiting for %s to be created", w.Object)
	case OnReadiness:
		return fmt.Sprintf("waiting for %s to be ready", w.Object)
	case OnDeletion:
		return fmt.Sprintf("waiting for %s to be deleted", w.Object)
	case OnFinalizer:
		return fmt.Sprintf("waiting for finalizer %s to leave %s", w.Detail, w.Object)
	case OnExternal:
		return "waiting for " + w.Detail
	default:
		return w.Detail
	}
}

// WaitForCreation waits until an object exists. Like every wait on an object
// it sets no timer, so the controller must watch that object.
func WaitForCreation(object Object) Result { return waitOn(OnCreation, object, "") }

// WaitForReady waits until an object is ready.
func WaitForReady(object Object) Result { return waitOn(OnReadiness, object, "") }

// WaitForDeletion waits until an object is gone.
func WaitForDeletion(object Object) Result { return waitOn(OnDeletion, object, "") }

// WaitForFinalizer waits until a finalizer has been taken off an object.
func WaitForFinalizer(object Object, finalizer string) Result {
	return waitOn(OnFinalizer, object, finalizer)
}

// WaitForExternal waits on something that cannot be watched, and asks for a
// sync after poll, or after DefaultPoll if that is not positive.
func WaitForExternal(system string, poll time.Duration) Result {
	if poll <= 0 {
		poll = DefaultPoll
	}
	return waitOn(OnExternal, Object{}, system).Merge(RequeueAfter(poll))
}

// Progress is a wait in free text, with no timer. Keep elapsed times out of
// it: each new text is a write.
func Progress(format string, args ...any) Result {
	return waitOn(OnProgress, Object{}, fmt.Sprintf(format, args...))
}

func waitOn(kind WaitKind, object Object, detail string) Result {
	return Result{waits: []Wait{{Kind: kind, Object: object, Detail: detail}}}
}
