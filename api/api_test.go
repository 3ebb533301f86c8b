package api_test

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/keelson-project/keelson/api"
)

func ExampleScope() {
	for _, scope := range []api.Scope{"", "vip"} {
		fmt.Println(scope.RevisionStatus(3), scope.Copy("config", 3), scope.InstallerPod(3, 1, "a"), scope.PrunerPod(3, "a"))
	}
	// Output:
	// revision-status-3 config-3 installer-3-retry-1-a revision-pruner-3-a
	// vip-revision-status-3 vip-config-3 vip-installer-3-retry-1-a vip-revision-pruner-3-a
}

func TestTheLongestNodeNamesGiveValidDistinctPodNames(t *testing.T) {
	stem := strings.Repeat("a.", 126)
	first, second := api.Scope("").InstallerPod(12, 0, stem+"a"), api.Scope("").InstallerPod(12, 0, stem+"b")
	if revision, _ := api.Scope("").ParseInstallerPod(first); first == second || revision != 12 || len(validation.IsDNS1123Subdomain(first)) > 0 {
		t.Errorf("the names are %s and %s", first, second)
	}
}

func TestIntentNamesWhatItDoesNotKnow(t *testing.T) {
	if intent, err := api.DecodeIntent("\ufeff---\r\n# why\r\npaused: true\r\n"); err != nil || !intent.Paused {
		t.Errorf("%+v, %v", intent, err)
	}
	for text, cause := range map[string]string{"pasued: true": "pasued", "requests: {a: Reboot}": "Reboot"} {
		if _, err := api.DecodeIntent(text); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: %v", text, err)
		}
	}
}

// A name is a revision's only if that revision would be given it, or pruning could take another's directory.
func FuzzParseNumbered(f *testing.F) {
	for _, seed := range []string{"x-pod-3", "x-pod-03", "x-pod-+3", "x-pod-3.bak", "x-pod-old", "x-pod-0", "x-pod-4294967297"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if revision, ok := api.ParseNumbered("x-pod", name); ok && (revision < 1 || api.Numbered("x-pod", revision) != name) {
			t.Errorf("%q is read as revision %d", name, revision)
		}
	})
}
