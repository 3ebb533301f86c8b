package clusteroperator_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/keelson-project/keelson/status"
	"github.com/keelson-project/keelson/status/clusteroperator"
)

// putCSV stores a CSV of the ClusterOperator "a", then sets fields given as "path/to/field=value".
func (s *server) putCSV(name, phase string, fields ...string) {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(serviceVersions.GroupVersion().WithKind("ClusterServiceVersion"))
	object.SetLabels(map[string]string{clusteroperator.LabelName: "a"})
	for _, field := range append([]string{"metadata/namespace=ns", "metadata/name=" + name, "spec/version=" + name + ".0", "status/phase=" + phase}, fields...) {
		path, value, _ := strings.Cut(field, "=")
		s.must(unstructured.SetNestedField(object.Object, value, strings.Split(path, "/")...))
	}
	if s.Tracker().Update(serviceVersions, object, "ns") != nil {
		s.must(s.Tracker().Create(serviceVersions, object, "ns"))
	}
}

func (s *server) followCSVs(others ...string) {
	go clusteroperator.CSVs{OperatorVersion: "4.20"}.Follow(s.t.Context(), s.monitor(clusteroperator.Options{Others: others}))
}

func TestCSVPhases(t *testing.T) {
	withServer(t, func(s *server) {
		s.followCSVs()
		s.putCSV("v1", "Installing")
		s.expect("a", "[]", "Available=False", "Progressing=True RollingOut", "Upgradeable=True")
		s.putCSV("v1", "Succeeded")
		s.expect("a", "[{operator 4.20} {v1 v1.0}]", "Available=True", "Progressing=False", "Degraded=False")

		s.putCSV("v1", "Replacing")
		s.putCSV("v2", "Pending", "spec/replaces=v1")
		s.expect("a", "[{operator 4.20} {v1 v1.0}]", "Available=True", "Progressing=True")
		s.putCSV("v2", "Failed", "spec/replaces=v1", "status/reason=InstallCheckFailed", "status/message=timeout")
		s.expect("a", "[{operator 4.20} {v1 v1.0}]", "Available=False", "Progressing=False", "Upgradeable=True",
			"Degraded=True InstallCheckFailed: ClusterServiceVersion ns/v2 is in phase Failed: timeout")

		s.putCSV("v2", "Succeeded", "spec/replaces=v1")
		s.must(s.Resource(serviceVersions).Namespace("ns").Delete(s.t.Context(), "v1", metav1.DeleteOptions{}))
		live := s.expect("a", "[{operator 4.20} {v2 v2.0}]", "Available=True", "Degraded=False")
		if got := fmt.Sprint(live.RelatedObjects); got != "[{ namespaces  ns} {operators.coreos.com clusterserviceversions ns v2}]" {
			s.t.Errorf("related objects are %s", got)
		}
		s.must(s.Resource(serviceVersions).Namespace("ns").Delete(s.t.Context(), "v2", metav1.DeleteOptions{}))
		s.expect("a", "[{operator 4.20}]", "Available=False Deleted")
	})
}

func TestCSVSelection(t *testing.T) {
	for name, other := range map[string][]string{
		"copied, by label":      {"metadata/labels/olm.copiedFrom=home"},
		"copied, by reason":     {"status/reason=Copied"},
		"copied, by annotation": {"metadata/annotations/olm.operatorNamespace=home"},
		"an invalid name":       {"metadata/labels/olm.clusteroperator.name=Not_Valid"},
		"replaced":              {"metadata/name=v9"},
		"an older cycle":        {"metadata/name=v9", "spec/replaces=v1"},
		"malformed":             {"metadata/name=v9", "spec=text", "status=text"},
	} {
		t.Run(name, func(t *testing.T) {
			withServer(t, func(s *server) {
				s.putCSV("v1", "Succeeded", "spec/replaces=v9", "metadata/annotations/olm.operatorNamespace=ns", "metadata/creationTimestamp=1999-01-01T00:00:00Z")
				created := "metadata/creationTimestamp=1999-06-01T00:00:00Z"
				if name == "an older cycle" {
					created = "metadata/creationTimestamp=1998-01-01T00:00:00Z"
				}
				s.putCSV("v2", "Failed", append(other, created)...)
				s.followCSVs()
				s.expect("a", "[{operator 4.20} {v1 v1.0}]", "Available=True")
				if _, err := s.Tracker().Get(clusterOperators, "", "Not_Valid"); err == nil {
					s.t.Error("a ClusterOperator with an invalid name was sent")
				}
			})
		})
	}
}

func TestAMissedDeletionIsFoundButAnAbsentAPIIsNone(t *testing.T) {
	withServer(t, func(s *server) {
		s.seed("a", func(b *clusteroperator.Builder) {
			setVersion("v1", "v1.0")(b.WithConditions(status.Condition("Available", true, "", "")))
			b.WithRelated(configv1.ObjectReference{Group: serviceVersions.Group, Resource: serviceVersions.Resource, Namespace: "ns", Name: "v1"})
		})
		s.setDiscovery(serving(clusterOperators.Resource))
		s.followCSVs("a")
		s.expect("a", "[{v1 v1.0}]", "Available=True")

		s.setDiscovery(serving(serviceVersions.Resource))
		time.Sleep(clusteroperator.DefaultProbe)
		s.expect("a", "[]", "Available=False Deleted")
	})
}
