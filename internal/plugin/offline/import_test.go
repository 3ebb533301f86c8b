package offline_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/keelson-project/keelson/api/v1alpha1"
	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/internal/plugin/offline"
	"github.com/keelson-project/keelson/internal/podset"
)

var n1 = content.Tokens{Revision: 3, Node: "n1", NodeIP: "10.77.0.11"}

func imported(t *testing.T, text string, flags ...string) (*v1alpha1.StaticPodSet, result) {
	t.Helper()
	got := run(offline.NewImport, text, flags...)
	must.Succeed(t, got.err)
	set := &v1alpha1.StaticPodSet{}
	must.Succeed(t, yaml.UnmarshalStrict([]byte(got.out), set))
	return set, got
}

// render returns the manifest that a node gets.
func render(t *testing.T, set *v1alpha1.StaticPodSet, node content.Tokens) string {
	t.Helper()
	input := podset.PodConfigMap(set)
	manifests, err := content.Manifests(content.FromConfigMap(input.Name, input), node, "digest")
	must.Succeed(t, err)
	text, err := manifests[0].Bytes()
	must.Succeed(t, err)
	return string(text)
}

func wantSamePod(t *testing.T, want, got string) {
	t.Helper()
	canonical := func(text string) *corev1.Pod {
		pod, err := content.DecodePod(text)
		must.Succeed(t, err)
		return content.Canonical(content.Unmarked(pod))
	}
	if diff := cmp.Diff(canonical(want), canonical(got)); diff != "" {
		t.Error(diff)
	}
}

func TestASetGivesBackWhatKubeadmWrote(t *testing.T) {
	v6 := content.Tokens{Revision: 1, Node: "etcd", NodeIP: "fd00::1"}
	for _, c := range []struct {
		file      string
		node      content.Tokens
		names     int
		addresses int
		monitored bool
	}{
		{"kubeadm/kube-scheduler.yaml", n1, 0, 0, false},
		{"kubeadm/kube-controller-manager.yaml", n1, 0, 0, false},
		{"kubeadm/kube-apiserver.yaml", n1, 0, 5, true},
		{"kubeadm/etcd.yaml", n1, 1, 5, true},
		{"kubeadm-ipv6/kube-apiserver.yaml", v6, 0, 5, true},
		{"kubeadm-ipv6/etcd.yaml", v6, 1, 5, true},
	} {
		t.Run(c.file, func(t *testing.T) {
			set, got := imported(t, sample(t, c.file))
			wantSamePod(t, sample(t, c.file), render(t, set, c.node))
			names, addresses := strings.Count(got.out, "$(keelson.nodeName)"), strings.Count(got.out, "$(keelson.nodeIP)")
			if !set.Spec.Adopt || (set.Spec.StartupMonitor != nil) != c.monitored || names != c.names || addresses != c.addresses {
				t.Errorf("with %d names and %d addresses:\n%s", names, addresses, got.out)
			}
			if checked := run(offline.NewValidate, got.out); checked.err != nil {
				t.Error(checked.err)
			}
		})
	}
}

func TestAnotherNodeGetsItsOwnAddress(t *testing.T) {
	manifest := sample(t, "kubeadm/kube-apiserver.yaml")
	set, got := imported(t, manifest)
	wantSamePod(t, strings.ReplaceAll(manifest, n1.NodeIP, "10.77.0.12"), render(t, set, content.Tokens{Revision: 1, Node: "n2", NodeIP: "10.77.0.12"}))
	wantText(t, got.notes, "Replaced 10.77.0.11 (from kubeadm's annotation)", "spec.containers[0].readinessProbe.httpGet.host")
}

func TestEtcdsMembersAreTheSameOnEveryNode(t *testing.T) {
	_, got := imported(t, sample(t, "kubeadm/etcd.yaml"))
	wantText(t, got.out, "--initial-cluster=n1=https://10.77.0.11:2380", "--name=$(keelson.nodeName)")
	wantText(t, got.notes, "the members in spec.containers[0].command[7] stay as they are")
	if strings.Contains(got.notes, "write $(") {
		t.Errorf("the notes advise a token there:\n%s", got.notes)
	}
}

func TestTheResultIsTheSameHoweverAManifestWasSaved(t *testing.T) {
	for _, file := range []string{"kubeadm/kube-scheduler.yaml", "kubeadm/kube-apiserver.yaml", "kubeadm/etcd.yaml", "web.yaml"} {
		manifest := sample(t, file)
		var flags []string
		if file == "web.yaml" { // it does not show its node, as its mirror pod does
			flags = []string{"--node-name=n1", "--node-ip=10.77.0.11"}
		}
		set, want := imported(t, manifest, flags...)
		wantSamePod(t, manifest, render(t, set, n1))
		json, err := yaml.YAMLToJSON([]byte(manifest))
		must.Succeed(t, err)
		crlf := strings.ReplaceAll(manifest, "\n", "\r\n")
		utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
		must.Succeed(t, err)
		for name, text := range map[string]string{
			"JSON": string(json), "JSON with a BOM": "\ufeff" + string(json), "CRLF": crlf, "UTF-16": utf16,
			"markers and comments": "\ufeff# a note\n---\n" + manifest + "---\n# the end",
			"mirror pod":           sample(t, "mirror/"+strings.TrimPrefix(file, "kubeadm/")),
			"written by its set":   render(t, set, n1),
		} {
			_, got := imported(t, text, flags...)
			if diff := cmp.Diff(want.out, got.out); diff != "" {
				t.Errorf("%s, %s: %s", file, name, diff)
			}
			if valid := run(offline.NewValidate, text); valid.out != "pod/"+set.Name+" is valid\n" {
				t.Errorf("%s, %s: validate gave %+v", file, name, valid)
			}
		}
		if fromJSON, _ := imported(t, manifest, append(flags, "-o=json")...); !cmp.Equal(set, fromJSON) {
			t.Errorf("%s: -o json differs", file)
		}
	}
}

func TestAMirrorPodShowsItsNode(t *testing.T) {
	_, got := imported(t, sample(t, "mirror/web.yaml"))
	wantText(t, got.out, "--listen=$(keelson.nodeIP):80", "--id=$(keelson.nodeName)", "namespace: default")
	wantText(t, got.notes, "rolebinding keelson -n default")
}

const podWithArgument = `{"apiVersion": "v1", "kind": "Pod",
	"metadata": {"name": "store", "namespace": "kube-system", "labels": {"tier": "control-plane", "on": "n1"}},
	"spec": {"containers": [{"name": "store", "image": "10.0.0.1:5000/store:1", "command": ["store", %q]}]}}`

func TestOnlyWholeWordsBecomeTokens(t *testing.T) {
	short := strings.NewReplacer("$(keelson.nodeName)", "NAME", "$(keelson.nodeIP)", "IP")
	for _, c := range []struct{ name, ip, given, want string }{
		{"n1", "10.0.0.1", "10.0.0.1 10.0.0.10 110.0.0.1 https://10.0.0.1:2379 10.0.0.1/32", "IP 10.0.0.10 110.0.0.1 https://IP:2379 IP/32"},
		{"n1", "10.0.0.1", "n1 n10 an1 --id=n1 https://n1:1/n1 n1,localhost", "NAME n10 an1 --id=NAME https://NAME:1/n1 NAME,localhost"},
		{"n1", "10.0.0.1", "/var/n1/a n1.pem --n1 n1-b", "/var/n1/a n1.pem --n1 n1-b"},
		{"n1", "10.0.0.1", "--peers=10.0.0.1:1,10.0.0.2:1 --listen=127.0.0.1,10.0.0.1", "--peers=10.0.0.1:1,10.0.0.2:1 --listen=127.0.0.1,IP"},
		{"a.example.com", "fd00::1", "[fd00::1]:1 fd00::10 fd00::1:2 1:fd00::1 a.example.com", "[IP]:1 fd00::10 fd00::1:2 1:fd00::1 NAME"},
		{"n1", "FD00:0::1", "fd00::1", "IP"},
		{"store", "10.0.0.1", "exec store --kind=store --name=store", "exec store --kind=store --name=NAME"},
		{"control-plane", "10.0.0.1", "--role=control-plane", "--role=control-plane"},
	} {
		set, got := imported(t, fmt.Sprintf(podWithArgument, c.given), "--node-name="+c.name, "--node-ip="+c.ip)
		command := set.Spec.Template.Spec.Containers[0].Command
		if short.Replace(command[1]) != c.want || strings.Count(got.out, "$(") != strings.Count(command[1], "$(") {
			t.Errorf("want %q and no other token:\n%s", c.want, got.out)
		}
	}
}

func TestWhatMayBeTheNodesOwnIsPointedOut(t *testing.T) {
	pod := fmt.Sprintf(podWithArgument, "--cert=/pki/n1.pem")
	_, got := imported(t, pod, "--node-name=n1")
	wantText(t, got.notes, "n1 stays in metadata.labels.on, spec.containers[0].command[1]", "pass --node-ip", "no readinessProbe", "--manifest-file")

	_, got = imported(t, sample(t, "kubeadm/kube-apiserver.yaml"), "--node-ip=10.0.0.9")
	wantText(t, got.notes, "advertises 10.77.0.11, which is not the node's 10.0.0.9")

	if _, got = imported(t, fmt.Sprintf(podWithArgument, "--advertise-address=127.0.0.1")); strings.Contains(got.out, "$(") {
		t.Errorf("took the loopback address:\n%s", got.out)
	}
}

func TestNamesAreKept(t *testing.T) {
	set, _ := imported(t, edit(t, sample(t, "web.yaml"), "name: web", "name: web.v1"), "--manifest-file=web.json")
	want := podset.Names{Scope: "web-v1", Namespace: "default", Pod: "web.v1", ManifestFile: "web.json"}
	if got := podset.NamesOf(set); got != want {
		t.Errorf("got %+v", got)
	}
}

func TestWhatCannotBeImportedIsRefusedWithItsCause(t *testing.T) {
	manifest := sample(t, "kubeadm/kube-scheduler.yaml")
	inRevision := edit(t, manifest, " path: /etc/kubernetes/scheduler.conf", " path: /etc/kubernetes/static-pod-resources/a-pod-3/volumes/b")
	for cause, text := range map[string]string{
		`unknown field "spec.hostnetwork"`: edit(t, manifest, "hostNetwork", "hostnetwork"),
		`key "hostNetwork" already set`:    edit(t, manifest, "  hostNetwork: true\n", "  hostNetwork: true\n  hostNetwork: false\n"),
		`duplicate field "metadata.name"`:  edit(t, podWithArgument[:strings.Index(podWithArgument, `"spec"`)]+`"spec": {}}`, `"name"`, `"name": "a", "name"`),
		"found 2 objects":                  manifest + "---\n" + manifest,
		"found 0 objects":                  "",
		"not a Kubernetes object":          "words",
		`kind is "Deployment"`:             edit(t, manifest, "kind: Pod", "kind: Deployment"),
		"spec.serviceAccountName":          edit(t, manifest, "  hostNetwork: true\n", "  serviceAccountName: a\n"),
		"take for a token":                 fmt.Sprintf(podWithArgument, "$(keelson.nodeIP)"),
		"its operator will prune":          inRevision,
		"kubectl get staticpodset mine":    edit(t, inRevision, "tier: control-plane", "keelson.dev/scope: mine"),
		"larger than 16 MiB":               strings.Repeat("#", 16<<20+1),
	} {
		wantRefusal(t, run(offline.NewImport, text), cause)
	}
	for flag, cause := range map[string]string{
		"--node-ip=127.0.0.1": "--node-ip", "--node-ip=n1": "--node-ip", "--node-name=N 1": "--node-name",
		"--manifest-file=../a": "spec.manifestFile", "-o=wide": "want yaml or json",
	} {
		wantRefusal(t, run(offline.NewImport, manifest, flag), cause)
	}
}
