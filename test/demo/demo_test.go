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
	"github.com/keelson-project/keelson/test/sets"
)

func TestDemoRollsRevertsUndoesAndKeepsTheCluster(t *testing.T) {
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

	pages := func(greeting string) string {
		return greeting + " from n1\n" + greeting + " from n2\n" + greeting + " from n3\n"
	}
	rest := string(out)
	for _, want := range []string{
		pages("Hello"), pages("Good morning"), "can't change directory to '/typo'", pages("Good morning"), pages("Hello"),
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found {
			t.Fatalf("the output does not go on with %q", want)
		}
	}

	hub := sets.Shell{}
	hub.Kubectl(t, "staticpod", "status", "web", "--namespace=kube-system")
	const nodes = "--output=jsonpath={.status.nodes[*].currentRevision}, failed: {.status.nodes[*].lastFailure.revision}, reverts: {.status.nodes[*].lastFailure.reverts}"
	if got, want := hub.Kubectl(t, "get", "staticpodset", "web", nodes), "4 4 4, failed: 3, reverts: 1"; got != want {
		t.Errorf("the nodes are at %q, want %q", got, want)
	}

	events, err := cluster.ReadAudit(cluster.AuditLog, time.Time{})
	if err != nil {
		t.Fatal(err)
	}
	for _, event := range events {
		if event.User.Username == "system:serviceaccount:keelson-system:keelson" && event.ResponseStatus.Code == http.StatusForbidden {
			t.Errorf("the operator's RBAC refuses %s %s", event.Verb, event.RequestURI)
		}
	}
}
