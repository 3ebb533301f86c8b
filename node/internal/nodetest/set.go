package nodetest

import (
	"fmt"
	"os"
	"strings"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/node/internal/store"
)

// The names of a StaticPodSet in a test.
const (
	Scope        = "mine"
	ManifestFile = Operand + ".yaml"
)

// AsSet makes the node's Store that of a set's installer.
func (n *Node) AsSet(foreign api.Foreign) *Node {
	n.Claim = store.Claim{File: ManifestFile, Scope: Scope, Adopt: foreign == api.ForeignAdopt}
	return n
}

// Unclaimed returns the Store of a command that is told nothing but the Pod.
func (n *Node) Unclaimed() store.Store {
	s := n.Store
	s.Claim = store.Claim{}
	return s
}

// Foreign returns a manifest as kubeadm writes one, which an editor has given a BOM, a comment and CRLF.
func Foreign(flag string) string {
	return strings.ReplaceAll("\ufeff# edited by hand\n"+`apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: null
  name: web
  namespace: ns
spec:
  hostNetwork: true
  dnsPolicy: ClusterFirst
  containers:
  - name: main
    image: web:1
    command: [web, "`+flag+`"]
    resources: {}
status: {}
`, "\n", "\r\n")
}

func setPod(spec string) content.Object {
	return content.Object{Kind: content.ConfigMaps, Name: PodMap, Delimited: true, Text: map[string]string{api.PodKey: fmt.Sprintf(
		`{apiVersion: v1, kind: Pod, metadata: {name: web, namespace: ns, labels: {revision: %q, %s: %s}}, spec: {hostNetwork: true, %s}}`,
		api.TokenRevision, api.LabelScope, Scope, spec)}}
}

// Imported returns the revision of a set that equals Foreign.
func Imported(flag string) content.Set {
	return content.Set{setPod(fmt.Sprintf(`containers: [{name: main, image: "web:1", command: [web, %q]}]`, flag))}
}

// Owner returns a user and group that the test may give files to: another's if it runs as root.
func Owner() (uid, gid int) {
	if os.Geteuid() == 0 {
		return 1234, 5678
	}
	return os.Geteuid(), os.Getegid()
}

// Mounted returns the revision of a set with these volumes, whose files are Owner's.
func Mounted(volumes map[string]string, inputs ...content.Object) content.Set {
	var mounts, sources []string
	for name, source := range volumes {
		mounts = append(mounts, fmt.Sprintf("{name: %s, mountPath: /%[1]s}", name))
		sources = append(sources, fmt.Sprintf("{name: %s, %s}", name, source))
	}
	uid, gid := Owner()
	return append(content.Set{setPod(fmt.Sprintf(
		`securityContext: {runAsUser: %d, fsGroup: %d}, containers: [{name: main, image: "web:1", volumeMounts: [%s]}], volumes: [%s]`,
		uid, gid, strings.Join(mounts, ", "), strings.Join(sources, ", ")))}, inputs...)
}

// WithMonitor adds a set's startup monitor to a revision.
func WithMonitor(set content.Set) content.Set {
	monitor := Manifest(api.StartupMonitorPod(Operand), api.OperatorImage)
	set[0].Text[Operand+api.MonitorPodSuffix] = strings.Replace(monitor, "REVISION", api.TokenRevision, 1)
	return set
}
