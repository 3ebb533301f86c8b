//go:build unix

package main

import (
	"net/http"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/keelson-project/keelson/test/cluster"
)

func TestDemoRollsTheSchedulerAndKeepsTheCluster(t *testing.T) {
	cluster.Require(t)
	cmd := exec.CommandContext(t.Context(), "make", "--directory=../..", "demo", "KEEP=1")
	out, err := cmd.CombinedOutput()
	t.Logf("make demo:\n%s", out)
	stop := regexp.MustCompile(lastLine + `kill (\d+)`).FindSubmatch(out)
	if stop == nil {
		t.Fatalf("it did not say how to stop the cluster: %v", err)
	}
	pid, _ := strconv.Atoi(string(stop[1]))
	defer func() {
		if err := syscall.Kill(pid, syscall.SIGTERM); err != nil {
			t.Errorf("stopping the cluster: %v", err)
		}
	}()
	if err != nil {
		t.Error(err)
	}

	for args, want := range map[string]string{
		"get events --field-selector=reason=Scheduled -o jsonpath={.items[*].reportingComponent}":       profile,
		"get pods -n " + namespace + " -l revision -o jsonpath={.items[*].metadata.labels.revision}":    "2 2 2",
		"get pod operator -n " + namespace + " -o jsonpath={.status.containerStatuses[0].restartCount}": "0",
	} {
		got, err := exec.CommandContext(t.Context(), cluster.HubScript, append([]string{"kubectl"}, strings.Fields(args)...)...).Output()
		if err != nil || string(got) != want {
			t.Errorf("kubectl %s: %q, %v; want %q", args, got, err, want)
		}
	}

	events, err := cluster.ReadAudit(cluster.AuditLog, time.Time{})
	if err != nil {
		t.Fatal(err)
	}
	for _, event := range events {
		if event.User.Username == "system:serviceaccount:"+namespace+":operator" && event.ResponseStatus.Code == http.StatusForbidden {
			t.Errorf("the example's RBAC refuses %s %s", event.Verb, event.RequestURI)
		}
	}
}
