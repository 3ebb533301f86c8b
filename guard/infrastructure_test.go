package guard_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	configclient "github.com/openshift/client-go/config/clientset/versioned"
	configinformers "github.com/openshift/client-go/config/informers/externalversions"
	"k8s.io/client-go/rest"

	"github.com/keelson-project/keelson/guard"
)

// A platform is how an API server answers for Infrastructures.
type platform struct {
	// refusal is the status of a list, and undiscovered that of discovery, unless 0.
	refusal, undiscovered int
	items                 string
}

func topology(mode string) platform {
	return platform{items: `{"metadata":{"name":"cluster"},"status":{"controlPlaneTopology":"` + mode + `"}}`}
}

func (p platform) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	switch discovery := !strings.HasSuffix(r.URL.Path, "/infrastructures"); {
	case discovery && p.undiscovered != 0:
		w.WriteHeader(p.undiscovered)
	case discovery:
		_, _ = fmt.Fprint(w, `{"resources":[{"name":"infrastructures"}]}`)
	case p.refusal != 0:
		w.WriteHeader(p.refusal)
	case r.URL.Query().Has("sendInitialEvents"):
		w.WriteHeader(http.StatusBadRequest)
	case r.URL.Query().Has("watch"):
		<-r.Context().Done()
	default:
		_, _ = fmt.Fprintf(w, `{"items":[%s]}`, p.items)
	}
}

// ask does what an operator's main does, waits for its informers, and returns the function's answers as text.
func ask(t *testing.T, api http.Handler, patience time.Duration) func() string {
	server := httptest.NewServer(api)
	t.Cleanup(server.Close)
	factory := configinformers.NewSharedInformerFactory(configclient.NewForConfigOrDie(&rest.Config{Host: server.URL}), 0)
	isSingleNode := guard.NewIsSingleNodePlatformFn(factory.Config().V1().Infrastructures())
	guard.WatchInfrastructure(factory)
	factory.Start(t.Context().Done())
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	synced := factory.WaitForCacheSyncWithContext(ctx).Err == nil
	return func() string {
		single, valid, err := isSingleNode()
		return fmt.Sprintf("synced=%t single=%t valid=%t error=%t", synced, single, valid, err != nil)
	}
}

const (
	single  = "synced=true single=true valid=true error=false"
	several = "synced=true single=false valid=true error=false"
	failed  = "synced=true single=false valid=true error=true"
	unknown = "synced=false single=false valid=false error=false"
)

func TestSingleNodePlatform(t *testing.T) {
	for name, c := range map[string]struct {
		platform platform
		want     string
	}{
		"one node":                    {topology("SingleReplica"), single},
		"three nodes":                 {topology("HighlyAvailable"), several},
		"no topology":                 {topology(""), failed},
		"no object":                   {platform{}, failed},
		"no API":                      {platform{refusal: 404, undiscovered: 404}, several},
		"no API and no right to it":   {platform{refusal: 403, undiscovered: 404}, several},
		"a refusal is not absence":    {platform{refusal: 403}, unknown},
		"bad discovery isn't absence": {platform{refusal: 404, undiscovered: 503}, unknown},
	} {
		t.Run(name, func(t *testing.T) {
			patience := 20 * time.Second
			if c.want == unknown {
				patience = 300 * time.Millisecond
			}
			if got := ask(t, c.platform, patience)(); got != c.want {
				t.Errorf("got %s; want %s", got, c.want)
			}
		})
	}
}

func TestAnAbsentInfrastructureAPIIsAskedAboutOnce(t *testing.T) {
	var requests atomic.Int32
	ask(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		platform{refusal: 404, undiscovered: 404}.ServeHTTP(w, r)
	}), 20*time.Second)
	synced := requests.Load()
	time.Sleep(2 * time.Second) // longer than an informer's first backoff
	if later := requests.Load() - synced; later > 0 {
		t.Errorf("%d more requests were made", later)
	}
}
