package cluster

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func TestMissingProgramIsNamedWithItsInstallLine(t *testing.T) {
	present := func(name string) bool { return name != "kubelet" }
	if err := missingPrograms(false, present); err != nil {
		t.Errorf("a cluster without nodes needs no kubelet: %v", err)
	}
	err := missingPrograms(true, present)
	if err == nil || !strings.Contains(err.Error(), "missing kubelet:") ||
		!strings.Contains(err.Error(), "kubernetes-node") || strings.Contains(err.Error(), "apt-get") {
		t.Errorf("got %v", err)
	}
}

func TestImpossibleOptionsAreRefused(t *testing.T) {
	for _, options := range []Options{{Nodes: -1}, {Nodes: maxNodes + 1}, {Nodes: 1, NoControllerManager: true}, {Nodes: 3, SelfHosted: true}} {
		if options.validate() == nil {
			t.Errorf("accepted %+v", options)
		}
	}
}

func TestCgroupsSitBelowTheCallers(t *testing.T) {
	got := belowOwnCgroups("3:cpu,cpuacct:/user.slice\n1:name=systemd:/a:b\n0::/\n")
	want := cgroups{
		"/sys/fs/cgroup/cpu,cpuacct/user.slice/keelson-cluster",
		"/sys/fs/cgroup/systemd/a:b/keelson-cluster",
		"/sys/fs/cgroup/unified/keelson-cluster",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAuditCountsEachRequestOnce(t *testing.T) {
	const log = `{"auditID": "old", "requestReceivedTimestamp": "2020-01-01T00:00:00.000000Z"}
{"auditID": "watch", "stage": "ResponseStarted", "requestReceivedTimestamp": "2022-01-01T00:00:00.000000Z"}
{"auditID": "watch", "stage": "ResponseComplete", "requestReceivedTimestamp": "2022-01-01T00:00:00.000000Z"}
{"auditID": "half`
	events, err := readAudit(strings.NewReader(log), time.Date(2021, 1, 1, 0, 0, 0, 0, time.UTC))
	if err != nil || len(events) != 1 || events[0].Stage != "ResponseStarted" {
		t.Errorf("got %+v, %v", events, err)
	}
}
