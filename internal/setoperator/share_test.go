package setoperator

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/must"
)

func TestCopiesShareOnlyWhatIsEqual(t *testing.T) {
	const scope = api.Scope("web")
	s := newSharer()
	cached := func(revision int32, changing string) map[string][]byte {
		secret := &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Name: scope.Copy("key", revision), Labels: scope.RevisionLabels(revision)},
			Data:       map[string][]byte{"steady": []byte("same"), "changing": []byte(changing), changing: nil},
		}
		_, err := s.transform(secret)
		must.Succeed(t, err)
		return secret.Data
	}
	first, second := cached(9, "one"), cached(10, "two")
	if &first["steady"][0] != &second["steady"][0] || string(second["changing"]) != "two" || len(second) != 3 {
		t.Errorf("after %q came %q, at %p and %p", first, second, first["steady"], second["steady"])
	}
}
