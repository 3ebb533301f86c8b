package bench

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/test/cluster"
)

type party string

const (
	byOperator party = "operator"
	byPods     party = "its pods"
)

type request struct {
	by             party
	verb, resource string
}

func (r request) String() string { return fmt.Sprintf("%s: %s %s", r.by, r.verb, r.resource) }

var nudge = request{byPods, "patch", "mirror pods"}

type requests map[request]int

// count leaves out the events for which whose returns no party.
func count(events []auditv1.Event, whose func(auditv1.Event) party) requests {
	counts := requests{}
	for _, event := range events {
		resource, _, _ := strings.Cut(event.RequestURI, "?")
		if ref := event.ObjectRef; ref != nil {
			resource = path.Join(ref.Resource, ref.Subresource)
			if resource == "pods" && event.Verb == "patch" && !strings.Contains(ref.Name, string(api.AppInstaller)) {
				resource = nudge.resource
			}
		}
		if by := whose(event); by != "" {
			counts[request{by, event.Verb, resource}]++
		}
	}
	return counts
}

func (r requests) sum(include func(request) bool) (total float64) {
	for request, n := range r {
		if include(request) {
			total += float64(n)
		}
	}
	return total
}

func (r requests) watches() float64 { return r.sum(func(r request) bool { return r.verb == "watch" }) }

// by leaves out watches, as total does.
func (r requests) by(party party) float64 {
	return r.sum(func(r request) bool { return r.by == party && r.verb != "watch" })
}

func (r requests) total() float64 { return r.by(byOperator) + r.by(byPods) }

// kinds returns the requests that occur in any of the counts, in order.
func kinds(counts ...requests) []request {
	seen := requests{}
	for _, r := range counts {
		maps.Copy(seen, r)
	}
	return slices.SortedFunc(maps.Keys(seen), func(a, b request) int {
		return cmp.Or(cmp.Compare(b.by, a.by), cmp.Compare(a.resource, b.resource), cmp.Compare(a.verb, b.verb))
	})
}

// An auditor counts the requests of one operator and its pods.
type auditor struct {
	b       *testing.B
	cluster *cluster.Cluster
	whose   func(auditv1.Event) party
}

func (a auditor) during(work func()) requests {
	mark, err := a.cluster.MarkAudit()
	must.Succeed(a.b, err)
	work()
	events, err := mark.Audit()
	must.Succeed(a.b, err)
	return count(events, a.whose)
}

// awaitQuiet lets the operator finish tidying up, and its rate limiters fill again.
func (a auditor) awaitQuiet(quiet time.Duration) {
	const step, patience = 500 * time.Millisecond, 45 * time.Second
	for began, last := time.Now(), time.Now(); time.Since(last) < quiet && time.Since(began) < patience; {
		if a.during(func() { time.Sleep(step) }).total() > 0 {
			last = time.Now()
		}
	}
}
