package plugine2e_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applyv1 "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/internal/plugin/view"
	"github.com/keelson-project/keelson/status/nodereport"
	"github.com/keelson-project/keelson/test/cluster"
	"github.com/keelson-project/keelson/test/harness"
	"github.com/keelson-project/keelson/test/operand"
	"github.com/keelson-project/keelson/test/sets"
)

// A subject is the test operand under one kind of operator. Neither is in the context's namespace.
type subject struct {
	*sets.Rig
	kind, name, namespace string
	configMap, secret     string
	port                  int
	// configFile is the configuration's path in a revision's directory.
	configFile string
}

var apply = metav1.ApplyOptions{FieldManager: "test", Force: true}

func builderSubject(t *testing.T, env *harness.Env, rig *sets.Rig) *subject {
	o := env.Deploy(t, harness.Spec{Name: "built"})
	o.Settings.MinReady = new(time.Duration(0))
	o.Run(harness.Keelson)
	return &subject{
		Rig: rig, kind: "Builder", name: o.Name, namespace: o.Namespace, configMap: operand.ConfigMap, secret: "secret-1", port: o.Port,
		configFile: filepath.Join("configmaps", operand.ConfigMap, operand.ConfigKey),
	}
}

func setSubject(t *testing.T, rig *sets.Rig) *subject {
	s := &subject{
		Rig: rig, kind: "StaticPodSet", name: "web", namespace: metav1.NamespaceSystem, configMap: "site-config", secret: "site-key", port: 8000,
		configFile: filepath.Join(api.VolumesDir, "config", operand.ConfigKey),
	}
	set := sets.OperandSet("site", s.port)
	set.Spec.Template.Name, set.Spec.Repair = s.name, new(false)
	pod := &set.Spec.Template.Spec
	pod.Volumes = append(pod.Volumes, corev1.Volume{Name: "key", VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: s.secret}}})
	pod.Containers[0].VolumeMounts = append(pod.Containers[0].VolumeMounts, corev1.VolumeMount{Name: "key", MountPath: "/key"})
	s.configure(t, operand.Config{})
	s.setSecret(t, "secret value 1")
	rig.ApplySet(t, set)
	rig.RunOperator(t, "keelson", "--leader-elect=false")
	return s
}

func (s *subject) configure(t *testing.T, config operand.Config) {
	t.Helper()
	text, err := json.Marshal(config)
	must.Succeed(t, err)
	_, err = s.Client.CoreV1().ConfigMaps(s.namespace).Apply(t.Context(),
		applyv1.ConfigMap(s.configMap, s.namespace).WithData(map[string]string{operand.ConfigKey: string(text)}), apply)
	must.Succeed(t, err)
}

func (s *subject) setSecret(t *testing.T, value string) {
	t.Helper()
	_, err := s.Client.CoreV1().Secrets(s.namespace).Apply(t.Context(),
		applyv1.Secret(s.secret, s.namespace).WithData(map[string][]byte{"key": []byte(value)}), apply)
	must.Succeed(t, err)
}

// args splits a command, in which NAME stands for the static pod.
func (s *subject) args(command string) []string {
	return strings.Fields("staticpod " + strings.ReplaceAll(command, "NAME", s.name))
}

// exits runs a command, checks its exit status and that it printed each text, and returns all that it printed.
func (s *subject) exits(t *testing.T, code int, command string, texts ...string) string {
	t.Helper()
	result := s.Try(t, "kubectl", s.args(command)...)
	output := result.Stdout + result.Stderr
	t.Logf("$ %s\n%s", command, output)
	if result.Code != code {
		t.Fatalf("exit status %d, want %d", result.Code, code)
	}
	wantTexts(t, output, texts...)
	if strings.Contains(output, "\x1b") || strings.Contains(output, "secret value") {
		t.Errorf("an escape or a secret was printed: %q", output)
	}
	return output
}

func wantTexts(t *testing.T, output string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(output, text) {
			t.Errorf("%q was not printed", text)
		}
	}
}

const watch = "status NAME --watch --timeout=70s"

// A watcher is `status --watch` in the background.
type watcher struct {
	log  string
	done chan error
}

func (s *subject) startWatch(t *testing.T) watcher {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "watch"))
	must.Succeed(t, err)
	defer log.Close()
	cmd, w := s.Command(t.Context(), "kubectl", s.args(watch)...), watcher{log.Name(), make(chan error, 1)}
	cmd.Stdout, cmd.Stderr = log, log
	must.Succeed(t, cmd.Start())
	go func() { w.done <- cmd.Wait() }()
	t.Cleanup(func() { t.Logf("$ %s\n%s", watch, cluster.Tail(w.log, 60)) })
	return w
}

// says waits for a text, and wants the watch to be still going.
func (w watcher) says(t *testing.T, text string) {
	t.Helper()
	sets.Await(t, time.Minute, func() error {
		if len(w.done) > 0 {
			t.Fatalf("the watch ended, with %v, before it said %q", <-w.done, text)
		}
		if output, _ := os.ReadFile(w.log); !strings.Contains(string(output), text) {
			return fmt.Errorf("the watch has not said %q", text)
		}
		return nil
	})
}

func (s *subject) rollout(t *testing.T) (rollout view.Rollout) {
	t.Helper()
	must.Succeed(t, json.Unmarshal([]byte(s.Kubectl(t, s.args("status NAME -o json")...)), &rollout))
	return rollout
}

func (s *subject) history(t *testing.T) []view.Revision {
	t.Helper()
	var history struct{ Items []view.Revision }
	must.Succeed(t, json.Unmarshal([]byte(s.Kubectl(t, s.args("history NAME -o json")...)), &history))
	return history.Items
}

// wantServed asks the operands themselves which revisions they run, in any order, and returns the newest one's value.
func (s *subject) wantServed(t *testing.T, revisions ...int32) (value string) {
	t.Helper()
	var served []int32
	for _, node := range s.Nodes {
		status, err := operand.Get[operand.Status](t.Context(), s.HTTP, node.IP, s.port)
		must.Succeed(t, err)
		if served = append(served, status.Revision); status.Revision == slices.Max(revisions) {
			value = status.Config.Value
		}
	}
	if slices.Sort(served); !slices.Equal(served, revisions) {
		t.Fatalf("the nodes run revisions %v, want %v", served, revisions)
	}
	return value
}

func paused(updated int, revision int32) string {
	return fmt.Sprintf("%s: %d of 2 nodes are at revision %d", nodereport.Paused, updated, revision)
}
