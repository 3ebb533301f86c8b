package plugin

import (
	"errors"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clienttesting "k8s.io/client-go/testing"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/api/v1alpha1"
	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/status/nodereport"
)

var refusal = metav1.Condition{Type: v1alpha1.ConditionRolledOut, Reason: string(nodereport.Failed), Message: "site has the file\x1b[2J"}

func TestFindingAStaticPod(t *testing.T) {
	inWorld(t, "in several namespaces", func(w *world) {
		w.exits(0, "status web", "Namespace: kube-system")
		w.report("other", "web", complete(2))
		w.exits(1, "pause web", "kube-system, other", "-n")
		w.exits(0, "status web -n other", "Namespace: other")
		w.exits(0, "list", "kube-system", "other")
		w.exits(0, "list -n other", "!kube-system", "other")
		w.report("default", "web", complete(2))
		w.exits(0, "status web", "Namespace: default")
	})
	inWorld(t, "without the right to list all", func(w *world) {
		w.report("other", "db", complete(2))
		w.forbid(func(a clienttesting.Action) bool { return a.GetNamespace() == "" || a.GetNamespace() == "default" })
		w.exits(0, "status web", "Complete")
		w.exits(0, "list", "may not list all namespaces", "web", "!db")
		w.exits(1, "status db", "in namespace kube-system", "-n names another")
		w.exits(0, "status db -n other")
		w.exits(1, "list -n default", "forbidden", "rights")
	})
	inWorld(t, "unknown", func(w *world) {
		w.addSet("new", "")
		w.addSet("rival", "", refusal)
		w.addSet("twin", "web", refusal)
		w.exits(1, "status wbe", `no static pod "wbe"`, "web (kube-system)")
		w.exits(1, "status sps/web", "cannot be a static pod's name")
		w.exits(1, "status site", `"site" is a StaticPodSet`, `"web"`)
		w.exits(1, "status web -n other", "-n kube-system")
		w.exits(1, "status new", "no operator has reported")
		w.exits(1, "status rival", "was refused: site has the file")
		w.exits(1, "status twin", "was refused")
		w.exits(0, "list", "no operator has reported", "rival", "twin")
		w.exits(0, "list -n other", "No static pod")
		w.exits(0, "list -n other -o json", `"items": []`)
	})
}

func TestBadInputIsNamed(t *testing.T) {
	inWorld(t, "and nothing is written", func(w *world) {
		for command, want := range map[string]string{
			"status":                    "usage: kubectl staticpod status NAME",
			"status web n1":             "too many",
			"status web -o wide":        "want json or yaml",
			"status web --timeout 1s":   "needs --watch",
			"rollback web":              "undo",
			"diff web one":              `"one" is no revision`,
			"diff web 1 9":              "no revision 9",
			"canary web 0":              "no count of nodes",
			"canary web 2":              "would stop nothing",
			"hold web n1 n9":            `no node "n9"; its nodes are: n1, n2`,
			"release web n9":            `no node "n9"`,
			"undo web --to-revision 2":  "latest already",
			"undo web --to-revision -1": "no revision -1",
		} {
			w.exits(1, command, want)
		}
		for _, action := range w.kube.Actions() {
			if verb := action.GetVerb(); verb != "get" && verb != "list" {
				w.t.Errorf("made the request %v", action)
			}
		}
	})
}

func TestSteering(t *testing.T) {
	inWorld(t, "each command keeps the rest", func(w *world) {
		for _, step := range [][3]string{
			{"pause web", "paused until `kubectl staticpod resume web`", `{"paused":true}`},
			{"hold web n2 n1 n2 -n kube-system", "-n kube-system`", `{"paused":true,"held":["n1","n2"]}`},
			{"restart web", "The rollout is paused", `{"paused":true,"held":["n1","n2"],"restart":2}`},
			{"canary web 1", "after 1 node", `{"canary":1,"held":["n1","n2"],"restart":2}`},
			{"release web n1", "A canary is set", `{"canary":1,"held":["n2"],"restart":2}`},
			{"resume web", "release web n2", `{"held":["n2"],"restart":2}`},
			{"repair web n1 --check", "check requested", `{"held":["n2"],"requests":{"n1":"Check"},"restart":2}`},
			{"repair web n1", "repair requested", `{"held":["n2"],"requests":{"n1":"Repair"},"restart":2}`},
		} {
			w.exits(0, step[0], step[1])
			w.wantIntent(step[2])
		}
		if holder := w.get(api.IntentConfigMap("web")); len(holder.OwnerReferences) != 1 || holder.Labels[api.LabelScope] != "site" || holder.Labels[api.LabelStaticPod] != "" {
			w.t.Errorf("the intent has %+v", holder.ObjectMeta)
		}
	})
	inWorld(t, "another writer's change stays", func(w *world) {
		w.setIntent("")
		w.fail(func(action clienttesting.Action) error {
			if action.GetVerb() != "update" || w.get(api.IntentConfigMap("web")).Data[api.IntentKey] != "" {
				return nil
			}
			w.setIntent("held: [gone]")
			return apierrors.NewConflict(configMaps.GroupResource(), "intent", errors.New("stale"))
		})
		w.exits(0, "pause web")
		w.wantIntent(`{"paused":true,"held":["gone"]}`)
		w.exits(0, "release web gone", "gone released")
	})
	inWorld(t, "an unreadable intent is left alone", func(w *world) {
		w.setIntent("pasued: true")
		w.exits(1, "resume web", "kubectl edit configmap web-rollout-intent -n kube-system", "pasued")
		w.exits(0, "status web", "Notice:", "pasued")
		w.wantIntent("pasued: true")
	})
	inWorld(t, "an older operator gets no field that it lacks", func(w *world) {
		w.report(namespace, "web", nodereport.Rollout{})
		w.exits(0, "pause web")
		w.exits(1, "restart web", "upgrade")
		w.exits(1, "undo web", "upgrade")
		w.wantIntent(`{"paused":true}`)
		w.exits(0, "list", "Complete")
	})
}

func TestDiff(t *testing.T) {
	const secretChanged = "secrets/key/k was changed"
	forbidSecrets := func(w *world) {
		w.forbid(func(a clienttesting.Action) bool { return a.GetResource().Resource == "secrets" })
		w.exits(0, "diff web", "Secrets are left out", "+++ revision-3/configmaps/config/k", "!"+secretChanged)
	}
	inWorld(t, "of listed inputs", func(w *world) {
		w.revise(3, 0)
		w.exits(0, "diff web", "-value 2\n+value 3", secretChanged)
		w.exits(0, "diff web 1", "-value 1\n+value 3")
		w.exits(0, "diff web 2 1 -o yaml", "+value 1", "object: secrets/key")
		w.exits(0, "history web -o json", `"revision": 3`)
		forbidSecrets(w)
		must.Succeed(w.t, w.kube.Tracker().Delete(configMaps, namespace, scope.Copy("config", 1)))
		w.exits(1, "diff web 1", "revision 1 is no longer whole")
	})
	inWorld(t, "of revisions with no record", func(w *world) {
		w.revise(3, 0)
		older, libraryGo, unlabelled := w.get(scope.RevisionStatus(3)), w.get(scope.RevisionStatus(2)), w.get(scope.Copy("config", 2))
		older.Data, libraryGo.Data, unlabelled.Labels = nil, nil, nil
		delete(libraryGo.Annotations, api.AnnotationDigest)
		w.put(older)
		w.put(libraryGo)
		w.put(unlabelled)
		w.exits(0, "diff web", "-value 2\n+value 3", "!nodes.json")
		w.exits(0, "diff web 1", "-value 1\n+value 3", secretChanged)
		forbidSecrets(w)
	})
}

func TestCompletion(t *testing.T) {
	inWorld(t, "as kubectl asks for it", func(w *world) {
		w.setIntent("held: [n2]")
		for typed, want := range map[string]string{
			"status w": "web", "status x": "", "status web ": "", "hold web ": "n1 n2", "hold web n1 ": "n2", "release web ": "n2",
			"diff web ": "2 1", "diff web 1 2 ": "", "undo web --to-revision 1": "1", "list -n ": "kube-system", "list -o ": "json yaml",
		} {
			_, output := w.execute(strings.Split("/bin/"+completer+" "+typed, " ")...)
			choices, _, _ := strings.Cut(output, ":")
			if got := strings.Join(strings.Fields(choices), " "); got != want {
				w.t.Errorf("%q completes to %q, want %q", typed, got, want)
			}
		}
	})
}
