package monitore2e

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	operatorv1 "github.com/openshift/api/operator/v1"
	librarygo "github.com/openshift/library-go/pkg/operator/staticpod/startupmonitor"
	corev1 "k8s.io/api/core/v1"

	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/node/startupmonitor"
)

func TestPodTemplateDecodesAsLibraryGosDoes(t *testing.T) {
	decode := func(text string, err error) *corev1.Pod {
		t.Helper()
		must.Succeed(t, err)
		pod, err := content.DecodePod(content.Tokens{Revision: 7, Node: "n1"}.Replace(text))
		must.Succeed(t, err)
		return pod
	}
	command := []string{"cluster-operator", "startup-monitor"}
	for _, level := range []operatorv1.LogLevel{"", "Unheard", operatorv1.Normal, operatorv1.Debug, operatorv1.Trace, operatorv1.TraceAll} {
		for _, logFile := range []string{"", "/var/log/kube-apiserver/startup.log"} {
			spec := &operatorv1.StaticPodOperatorSpec{OperatorSpec: operatorv1.OperatorSpec{LogLevel: level}}
			// library-go writes quotes into the caller's command.
			theirs := decode(librarygo.GeneratePodTemplate(spec, slices.Clone(command), "ns", "target", "example.com/image:1", logFile))
			ours := decode(startupmonitor.GeneratePodTemplate(spec, command, "ns", "target", "example.com/image:1", logFile))
			if diff := cmp.Diff(theirs, ours); diff != "" {
				t.Errorf("level %q, log file %q:\n%s", level, logFile, diff)
			}
		}
	}
}
