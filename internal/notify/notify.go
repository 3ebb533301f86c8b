// Package notify tells loops that something has changed.
package notify

import (
	"context"
	"sync"

	"k8s.io/client-go/tools/cache"
)

// A Signal calls its subscribers, which must not block. The zero Signal is ready.
type Signal struct {
	mu          sync.Mutex
	subscribers map[*func()]struct{}
}

// Subscribe has changed called at each Notify, until the context ends.
func (s *Signal) Subscribe(ctx context.Context, changed func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.subscribers == nil {
		s.subscribers = map[*func()]struct{}{}
	}
	s.subscribers[&changed] = struct{}{}
	context.AfterFunc(ctx, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.subscribers, &changed)
	})
}

// Notify calls every subscriber.
func (s *Signal) Notify() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for changed := range s.subscribers {
		(*changed)()
	}
}

// A Flag remembers that there is work, however often it is raised. Receiving clears it.
type Flag chan struct{}

// NewFlag returns a Flag that is raised.
func NewFlag() Flag {
	flag := make(Flag, 1)
	flag.Raise()
	return flag
}

// Raise never blocks.
func (f Flag) Raise() {
	select {
	case f <- struct{}{}:
	default:
	}
}

// OnInformer calls changed at each of an informer's events, and when its
// cache has filled, which no event marks if it is empty.
func OnInformer(ctx context.Context, informer cache.SharedInformer, changed func()) error {
	registration, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(any) { changed() },
		UpdateFunc: func(any, any) { changed() },
		DeleteFunc: func(any) { changed() },
	})
	if err != nil || registration == nil { // library-go's fake informer registers nothing
		return err
	}
	go func() {
		select {
		case <-informer.HasSyncedChecker().Done():
			changed()
		case <-ctx.Done():
		}
		<-ctx.Done()
		_ = informer.RemoveEventHandler(registration) // fails only for another informer's registration
	}()
	return nil
}
