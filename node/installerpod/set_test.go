package installerpod

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/atomicfile"
	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/node/internal/nodetest"
)

func TestRunningForeignManifestBlocksUntilItEqualsTheSet(t *testing.T) {
	t.Parallel()
	operand := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer operand.Close()
	address, err := url.Parse(operand.URL)
	must.Succeed(t, err)
	ports := "ports: [{name: probe-port, containerPort: " + address.Port() + "}]"
	probe := "livenessProbe: {httpGet: {host: 127.0.0.1, port: probe-port}}"
	kubeadms := func(flag string) string {
		return strings.Replace(nodetest.Foreign(flag), "resources: {}", ports+"\r\n    "+probe, 1)
	}

	r := &rig{Node: nodetest.New(t).AsSet(api.ForeignAdopt), t: t, api: newAPIServer(), done: make(chan error, 1)}
	r.set = nodetest.WithMonitor(nodetest.Imported("--x=" + api.TokenNodeIP))
	r.set[0].Text[api.PodKey] = strings.Replace(r.set[0].Text[api.PodKey], "name: main,", "name: main, "+ports+", "+probe+",", 1)
	r.api.scope = nodetest.Scope
	r.api.offer(2, r.set, true)
	r.Write(r.ManifestPath(), kubeadms("--x=other"))
	r.stopOld = r.Start("old", 0)
	r.start("--scope=mine", "--manifest-file=web.yaml", "--foreign-manifest=adopt", "--image=keelson:1", "--nudge=false")

	if report := r.next(api.PhaseBlocked); report.Reason != api.ReasonForeignManifest || report.Health != api.HealthServing || report.Drift == "" {
		t.Errorf("got %+v", report)
	}
	must.Succeed(t, atomicfile.Write(r.ManifestPath(), []byte(kubeadms("--x=127.0.0.1")), 0o600))
	r.permit(r.next(api.PhaseStaged))
	r.awaitDisk(2)
	record, _ := r.Pending(r.Manifest())
	if !record.Served || !record.Swap.NoNudge || r.LastGood().Original != 1 || r.Monitor(2).Spec.Containers[0].Image != "keelson:1" {
		t.Errorf("recorded %+v, with %s last known good", record, r.LastGood())
	}
}

func TestBadSetFlagsAreRefused(t *testing.T) {
	for want, o := range map[string]options{
		"want refuse or adopt":     {foreign: "yes", scope: "mine"},
		"--scope is required":      {foreign: "adopt"},
		"a name with no directory": {manifestFile: "../web.yaml"},
		"no leading dot":           {manifestFile: ".web.yaml"},
	} {
		o.store = nodetest.New(t).Store
		if _, err := o.connect(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
