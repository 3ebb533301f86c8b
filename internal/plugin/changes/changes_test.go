package changes_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/internal/plugin/changes"
)

type (
	text    = map[string]string
	binary  = map[string][]byte
	objects = []content.Object
)

func configMap(t text, b binary) objects {
	return objects{{Kind: content.ConfigMaps, Name: "c", Text: t, Binary: b}}
}

func secret(b binary) objects { return objects{{Kind: content.Secrets, Name: "s", Binary: b}} }

func TestWhatIsShownOfAChange(t *testing.T) {
	header := func(key string) string {
		return "--- revision-1/configmaps/c/" + key + "\n+++ revision-2/configmaps/c/" + key + "\n"
	}
	for name, c := range map[string]struct {
		from, to objects
		want     string
	}{
		"text": {configMap(text{"k": "a\nb\n", "same": "x"}, nil), configMap(text{"k": "a\n\x1b[2J\n", "same": "x"}, nil),
			header("k") + "@@ -1,2 +1,2 @@\n a\n-b\n+\\x1b[2J\n"},
		"new object": {nil, configMap(text{"k": "a\n"}, nil), header("k") + "@@ -0,0 +1 @@\n+a\n"},
		"manifest": {configMap(text{"pod.yaml": `{"kind":"Pod","spec":{"args":["-v=2"]}}`}, nil), configMap(text{"pod.yaml": "spec: {args: [-v=4]}\nkind: Pod"}, nil),
			header("pod.yaml") + "@@ -1,4 +1,4 @@\n kind: Pod\n spec:\n   args:\n-  - -v=2\n+  - -v=4\n"},
		"manifest's layout": {configMap(text{"pod.yaml": `{"kind":"Pod"}`}, nil), configMap(text{"pod.yaml": "kind: Pod"}, nil),
			"configmaps/c/pod.yaml was changed (only its layout differs)\n"},
		"secret": {secret(binary{"a": {1}, "b": {2}, "same": {3}}), secret(binary{"b": {4}, "c": nil, "same": {3}}),
			"secrets/s/a was removed (the value is not shown)\nsecrets/s/b was changed (the value is not shown)\nsecrets/s/c was added (the value is not shown)\n"},
		"binary to text": {configMap(nil, binary{"k": []byte("a\n")}), configMap(text{"k": "a\nb\n"}, nil), "configmaps/c/k was changed (the value is not shown)\n"},
		"empty key":      {configMap(nil, nil), configMap(text{"k": ""}, nil), "configmaps/c/k was added (it is empty)\n"},
		"empty object":   {secret(nil), nil, "secrets/s was removed (it has no keys)\n"},
		"tokens": {configMap(nil, nil), objects{{Kind: content.ConfigMaps, Name: "c", Delimited: true}},
			"configmaps/c was changed (its annotation for tokens differs)\n"},
	} {
		got := changes.Between(changes.Content{Revision: 1, Objects: c.from}, changes.Content{Revision: 2, Objects: c.to})
		if diff := cmp.Diff(c.want, got.String()); diff != "" {
			t.Errorf("%s (-want +got)\n%s", name, diff)
		}
	}
}

func TestASecretThatMayNotBeReadIsNotCalledRemoved(t *testing.T) {
	diff := changes.Between(changes.Content{Objects: secret(binary{"a": {1}})}, changes.Content{SecretsHidden: true})
	if !diff.SecretsHidden || len(diff.Changes) > 0 {
		t.Errorf("got %+v", diff)
	}
}
