package content_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/internal/must"
)

func TestTextSurvivesAManifestInYAML(t *testing.T) {
	pod := &corev1.Pod{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{api.LabelScope: "web", api.LabelRevision: "1"}},
		Spec: corev1.PodSpec{Priority: new(int32(2000001000)), Containers: []corev1.Container{{
			Args: []string{"a\u0085b", "\x7f", "\x1b[0m", "yes", "010", "1e3", "~", "", " a\n  b \r\n", "\U0001F600", "2001-01-01", "1:30"},
		}}},
	}
	text, err := content.EncodePod(pod)
	must.Succeed(t, err)
	read, err := content.DecodePod(string(text))
	if diff := cmp.Diff(pod, read); err != nil || diff != "" {
		t.Errorf("%v %s", err, diff)
	}
}
