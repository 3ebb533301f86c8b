package plugine2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/internal/plugin/view"
	"github.com/keelson-project/keelson/test/cluster"
	"github.com/keelson-project/keelson/test/harness"
	"github.com/keelson-project/keelson/test/operand"
	"github.com/keelson-project/keelson/test/sets"
)

// Each scenario begins where the one before ended.
var scenarios = []struct {
	name string
	run  func(*testing.T, *subject)
}{
	{"first rollout", firstRollout},
	{"names", names},
	{"pause canary resume", pauseCanaryResume},
	{"diff and completion", diffAndCompletion},
	{"hold restart release", holdRestartRelease},
	{"failure and undo", failureAndUndo},
	{"repair", repair},
	{"secrets", secrets},
	{"few rights", fewRights},
}

func TestEveryCommand(t *testing.T) {
	cluster.Require(t)
	_, err := sets.Build()
	must.Succeed(t, err)
	env := harness.Start(t, harness.Options{Nodes: 2, PlainKubernetes: true, Private: true})
	rig := sets.Install(t, env.Cluster)
	subjects := []*subject{setSubject(t, rig), builderSubject(t, env, rig)}

	t.Run("scenarios", func(t *testing.T) {
		for _, s := range subjects {
			t.Run(s.kind, func(t *testing.T) {
				t.Parallel()
				for _, scenario := range scenarios {
					if !t.Run(scenario.name, func(t *testing.T) { scenario.run(t, s) }) {
						return
					}
				}
			})
		}
	})
	t.Run("import and validate", func(t *testing.T) { importAndValidate(t, rig) })
	if !t.Failed() {
		t.Run("refused set", func(t *testing.T) { refusedSet(t, subjects[0]) })
		t.Run("outage", func(t *testing.T) { outage(t, rig, subjects) })
	}
}

func firstRollout(t *testing.T, s *subject) {
	s.exits(t, 0, watch, "Complete: 2 of 2 nodes are at revision 1")
	s.wantServed(t, 1, 1)
	s.exits(t, 0, "status NAME", "Namespace: "+s.namespace, "2/2 updated", "revision 1 (latest, good", "n2   Ready")
	s.exits(t, 0, "version", "kubectl-staticpod ")
	s.exits(t, 1, "diff NAME", "fewer than two revisions")
	s.exits(t, 1, "undo NAME", "no revision before 1")

	var list struct{ Items []view.Rollout }
	must.Succeed(t, yaml.UnmarshalStrict([]byte(s.Kubectl(t, s.args("list -o yaml -n "+s.namespace)...)), &list))
	if len(list.Items) != 1 || list.Items[0].Name != s.name || list.Items[0].Updated != 2 {
		t.Errorf("listed %+v", list.Items)
	}
	s.exits(t, 0, "list", s.name, "Complete")

	onTerminal := s.Try(t, "env", "TERM=xterm", "script", "-qec", "stty rows 30 cols 90; kubectl "+strings.Join(s.args(watch), " "), os.DevNull)
	wantTexts(t, onTerminal.Stdout, "\x1b[32mComplete\x1b[0m", "└── n2")
}

func names(t *testing.T, s *subject) {
	s.exits(t, 1, "status nonesuch", `no static pod "nonesuch"`, s.name+" ("+s.namespace+")")
	s.exits(t, 1, "history NAME -n default", "namespace")
	s.exits(t, 1, "hold NAME n9", `no node "n9"`, "n1, n2")
	s.exits(t, 1, "diff NAME 1 7", "no revision 7")
}

func pauseCanaryResume(t *testing.T, s *subject) {
	s.exits(t, 0, "pause NAME", "paused")
	s.configure(t, operand.Config{Value: "second"})
	w := s.startWatch(t)
	w.says(t, paused(0, 2))
	s.wantServed(t, 1, 1)

	s.exits(t, 0, "canary NAME 1", "stop after 1 node")
	w.says(t, paused(1, 2))
	s.wantServed(t, 1, 2)
	s.exits(t, 0, "status NAME", "canary of 1", "1/2 updated")

	s.exits(t, 0, "resume NAME", "resumed")
	must.Succeed(t, <-w.done)
	if value := s.wantServed(t, 2, 2); value != "second" {
		t.Errorf("the operand has the value %q", value)
	}
}

func diffAndCompletion(t *testing.T, s *subject) {
	s.exits(t, 0, "diff NAME", "+++ revision-2/configmaps/"+s.configMap+"/config.json", `-{"value":""}`, `+{"value":"second"}`)
	s.exits(t, 0, "diff NAME 2 1 -o json", `"from": 2`, `"action": "changed"`)
	s.exits(t, 0, "history NAME", "first revision", "n1, n2", "configmaps/"+s.configMap+" has changed")
	wantTexts(t, s.Kubectl(t, s.args("completion bash")...), "__start_kubectl-staticpod")

	shell := sets.Shell{Bin: t.TempDir() + ":" + s.Bin}
	must.Succeed(t, os.Symlink(s.Programs.Plugin, filepath.Join(filepath.SplitList(shell.Bin)[0], "kubectl_complete-staticpod")))
	for typed, want := range map[string]string{"status": s.name + "\n", "hold NAME": "n1\nn2\n", "diff NAME": "2\n1\n", "undo NAME --to-revision": "1\n"} {
		wantTexts(t, shell.Kubectl(t, slices.Concat([]string{"__complete"}, s.args(typed), []string{""})...), want)
	}
}

func holdRestartRelease(t *testing.T, s *subject) {
	s.exits(t, 0, "hold NAME n1", "n1 held")
	s.exits(t, 1, "repair NAME n1", "n1 is held")
	s.exits(t, 0, "restart NAME", "revision 3", "release "+s.name+" n1", "--watch")
	w := s.startWatch(t)
	w.says(t, paused(1, 3))
	w.says(t, "n1: waits: it is held")
	s.wantServed(t, 2, 3)

	s.exits(t, 0, "release NAME n1", "n1 released")
	must.Succeed(t, <-w.done)
	s.wantServed(t, 3, 3)
	s.exits(t, 0, "diff NAME", "Revisions 2 and 3 have the same content")
}

func failureAndUndo(t *testing.T, s *subject) {
	s.configure(t, operand.Config{Behavior: operand.Behavior{Crash: "bad \x1b[2J flag"}})
	s.exits(t, 1, watch, "Failed: ", "kubectl staticpod undo "+s.name)
	if history := s.history(t); history[len(history)-1].Outcome != view.OutcomeFailed {
		t.Errorf("the history is %+v", history)
	}
	s.exits(t, 0, "status NAME", "revision 4 (latest, failed")

	s.exits(t, 0, "undo NAME", "revision 5 brings back revision 3")
	if output := s.exits(t, 0, watch, "Complete: 2 of 2 nodes are at revision 5"); strings.Contains(strings.ToLower(output), "failed") {
		t.Error("the watch reported the previous rollout's failure")
	}
	if value := s.wantServed(t, 5, 5); value != "second" {
		t.Errorf("the operand has the value %q", value)
	}
	s.exits(t, 0, "history NAME", "undo to revision 3", "failed")
}

func repair(t *testing.T, s *subject) {
	file := s.Nodes[0].Path(api.ResourceDir, api.Numbered(s.name+"-pod", 5), s.configFile)
	must.Succeed(t, os.Remove(file))
	s.exits(t, 0, "repair NAME n1 --check", "check requested on n1")
	sets.Await(t, 30*time.Second, func() error {
		if node := s.rollout(t).Nodes[0]; node.Problem == "" || node.Request != "" {
			return fmt.Errorf("the check has found nothing: %+v", node)
		}
		return nil
	})
	if _, err := os.Stat(file); err == nil {
		t.Error("a check restored the file")
	}
	s.exits(t, 0, "repair NAME n1", "repair requested on n1")
	s.exits(t, 0, watch, "Complete")
	_, err := os.Stat(file)
	must.Succeed(t, err)
}

// secrets leaves the rollout paused before revision 7.
func secrets(t *testing.T, s *subject) {
	s.exits(t, 0, "pause NAME")
	s.setSecret(t, "secret value 2")
	s.startWatch(t).says(t, paused(0, 6))
	s.exits(t, 0, "diff NAME", "secrets/"+s.secret+"/key was changed")
	s.exits(t, 1, "undo NAME --to-revision=5", "refused", s.secret)
	s.exits(t, 0, "undo NAME --to-revision=5 --force", "revision 7 brings back revision 5", "The rollout is paused")
	s.exits(t, 0, "diff NAME 5", "Revisions 5 and 7 have the same content")
}

// fewRights has the least that docs/plugin.md lists for looking, and then for steering.
func fewRights(t *testing.T, s *subject) {
	user := "viewer-" + s.name
	as := " --as=" + user + " -n " + s.namespace
	grant := func(role string, rule ...string) {
		s.Kubectl(t, append([]string{"create", "role", role, "-n", s.namespace, "--resource=configmaps"}, rule...)...)
		s.Kubectl(t, "create", "rolebinding", role, "-n", s.namespace, "--role="+role, "--user="+user)
	}
	grant("look", "--verb=get,list,watch")
	if output := s.exits(t, 0, "status NAME"+as, "Paused", "last known good"); strings.Contains(output, "Ready") {
		t.Error("pods were shown")
	}
	s.exits(t, 0, "list"+as, s.name)
	s.exits(t, 0, "diff NAME 4"+as, "Secrets are left out", `+{"value":"second"}`)
	s.exits(t, 1, "hold NAME n1"+as, "forbidden", "rights")
	grant("steer", "--verb=update", "--resource-name="+api.IntentConfigMap(s.name))
	s.exits(t, 0, "hold NAME n1"+as)
	s.exits(t, 0, "release NAME n1"+as)
}

func importAndValidate(t *testing.T, rig *sets.Rig) {
	const manifest = "{apiVersion: v1, kind: Pod, metadata: {name: proxy, namespace: kube-system}, spec: {containers: [{name: proxy, image: proxy}]}}"
	result := rig.Try(t, "sh", "-ec", `echo "$0" | kubectl staticpod import - >"$1"; kubectl staticpod validate "$1"; kubectl create --dry-run=server -f "$1"`,
		manifest, filepath.Join(t.TempDir(), "set.yaml"))
	t.Logf("%+v", result)
	wantTexts(t, result.Stdout+result.Stderr, "readinessProbe", "is valid", "proxy created")
}

func refusedSet(t *testing.T, s *subject) {
	s.exits(t, 1, "status site", `"site" is a StaticPodSet`, `"web"`)
	rival := sets.OperandSet("rival", 8100)
	rival.Spec.ManifestFile = "web.yaml"
	s.ApplySet(t, rival)
	s.exits(t, 1, "status rival --watch --timeout=20s", `StaticPodSet "rival" was refused`, "site")
	s.exits(t, 0, "list", "rival", "Failed")
}

func outage(t *testing.T, rig *sets.Rig, subjects []*subject) {
	var watchers []watcher
	for _, s := range subjects {
		watchers = append(watchers, s.startWatch(t))
	}
	allSay := func(text string) {
		for _, w := range watchers {
			w.says(t, text)
		}
	}
	allSay(paused(0, 7))
	rig.StopAPI()
	allSay("the API server does not answer")
	must.Succeed(t, rig.StartAPI(t.Context()))
	for _, s := range subjects {
		s.exits(t, 0, "resume NAME")
	}
	for i, s := range subjects {
		must.Succeed(t, <-watchers[i].done)
		s.wantServed(t, 7, 7)
	}
}
