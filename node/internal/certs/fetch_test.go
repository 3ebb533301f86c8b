package certs_test

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/node/internal/certs"
)

func TestFetchExcusesOnlyTheAbsenceOfAnOptionalObject(t *testing.T) {
	meta := metav1.ObjectMeta{Namespace: "ns", Name: "a"}
	client := fake.NewClientset(&corev1.ConfigMap{ObjectMeta: meta}, &corev1.Secret{ObjectMeta: meta}).CoreV1()
	resources := []api.Resource{{Name: "absent", Optional: true}, {Name: "a"}}

	objects, err := certs.Fetch(t.Context(), client, "ns", api.Inputs{ConfigMaps: resources, Secrets: resources})
	if got := fmt.Sprint(objects); got != "[configmaps/a secrets/a]" || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
	if _, err := certs.Fetch(t.Context(), client, "ns", api.Inputs{Secrets: []api.Resource{{Name: "absent"}}}); !apierrors.IsNotFound(err) {
		t.Errorf("a required Secret that is absent gave %v", err)
	}
}
