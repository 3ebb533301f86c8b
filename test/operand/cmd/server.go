package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/keelson-project/keelson/test/operand"
)

type server struct {
	status              operand.Status
	started, terminated time.Time
	mood                atomic.Pointer[mood]
}

// A mood is what a Behavior comes to at one moment.
type mood struct {
	ready, hung, exit bool
	failure           error
}

func decide(behavior operand.Behavior, started, terminated, now time.Time) mood {
	readyFor := now.Sub(started) - behavior.ReadyAfter
	switch {
	case behavior.Crash != "":
		return mood{exit: true, failure: errors.New(behavior.Crash)}
	case behavior.Hang:
		return mood{hung: true}
	case !terminated.IsZero():
		return mood{exit: now.Sub(terminated) >= behavior.StopDelay}
	case behavior.FailAfter > 0 && readyFor >= behavior.FailAfter:
		return mood{exit: true, failure: fmt.Errorf("failing %s after turning ready, as configured", behavior.FailAfter)}
	}
	return mood{ready: readyFor >= 0 && !behavior.Unready}
}

func (s *server) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	now := s.mood.Load()
	if now.hung {
		<-request.Context().Done()
		return
	}
	switch request.URL.Path {
	case "/healthz":
	case "/readyz":
		if !now.ready {
			http.Error(w, "not ready", http.StatusServiceUnavailable)
		}
	case "/status":
		status := s.status
		status.Ready = now.ready
		_ = json.NewEncoder(w).Encode(status)
	case "/files":
		_ = json.NewEncoder(w).Encode(readFiles())
	default:
		http.NotFound(w, request)
	}
}
