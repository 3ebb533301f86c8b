package content_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/content"
)

const manifest = `apiVersion: v1
kind: Pod
metadata:
  name: etcd
  uid: fixed
  labels: {revision: REVISION}
spec:
  containers:
  - name: etcd
    args: [--name=NODE_NAME, --ip=$NODE_NODE_ENVVAR_NAME_IP]
`

var tokens = content.Tokens{Revision: 7, Node: "a-1.example"}

func render(text string) ([]content.Manifest, error) {
	return content.Manifests(content.Object{Kind: content.ConfigMaps, Name: "etcd-pod", Text: map[string]string{api.PodKey: text}}, tokens, "d")
}

func TestAManifestIsTheSameHoweverItWasSaved(t *testing.T) {
	want, err := render(manifest)
	if err != nil {
		t.Fatal(err)
	}
	pod := want[0].Pod
	if args := strings.Join(pod.Spec.Containers[0].Args, " "); args != "--name=a-1.example --ip=$NODE_a_1_example_IP" ||
		content.Revision(pod) != 7 || pod.UID != "" || want[0].File != "etcd-pod.yaml" {
		t.Fatalf("rendered %+v", want[0])
	}
	json := `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"etcd","labels":{"revision":"REVISION"}},` +
		"\n\t" + `"spec":{"containers":[{"name":"etcd","args":["--name=NODE_NAME","--ip=$NODE_NODE_ENVVAR_NAME_IP"]}]}}`
	for name, text := range map[string]string{
		"JSON":           json,
		"JSON, BOM":      "\ufeff" + json,
		"CRLF":           strings.ReplaceAll(manifest, "\n", "\r\n"),
		"BOM and marker": "\ufeff---\n" + manifest,
		"comments":       "# etcd\n---\n" + manifest + "---\n# the end\n",
		"no last line":   strings.TrimSpace(manifest),
	} {
		got, err := render(text)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v %s", name, err, diff)
		}
	}
}

func TestJSONKeepsItsOwnEscapes(t *testing.T) {
	pod, err := content.DecodePod(`{"apiVersion":"v1","kind":"Pod","metadata":{"annotations":{"a":"\ud83d\ude00\/"}}}`)
	if err != nil || pod.Annotations["a"] != "\U0001F600/" {
		t.Errorf("%v, %v", pod, err)
	}
}

func TestWhatIsNotOnePodIsRefusedWithItsCause(t *testing.T) {
	for cause, text := range map[string]string{
		`"Deployment"`:                    strings.Replace(manifest, "Pod", "Deployment", 1),
		`"spec.containers[0].arg"`:        strings.Replace(manifest, "args", "arg", 1),
		`"spec.Containers"`:               strings.Replace(manifest, "containers", "Containers", 1),
		"spec.containers.args":            strings.Replace(manifest, "[--name=NODE_NAME, --ip=$NODE_NODE_ENVVAR_NAME_IP]", "x", 1),
		"found 2 documents":               manifest + "---\n" + manifest,
		"found 0 documents":               "",
		"not a Kubernetes object":         "words",
		"did not find expected ',' or ']": "a: [b",
	} {
		if _, err := render(text); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("want an error with %s, got %v", cause, err)
		}
	}
}

func TestTokensAreReplacedOnlyInAConfigMapsText(t *testing.T) {
	const text = "REVISION NODE_NAME"
	object := content.Object{Name: "a", Text: map[string]string{"text": text}, Binary: map[string][]byte{"binary": []byte(text)}}
	for literal, want := range map[bool]string{false: "7 a-1.example", true: text} {
		object.Literal = literal
		if files, err := object.Files(tokens); err != nil || string(files["text"]) != want || string(files["binary"]) != text {
			t.Errorf("literal %t: %q, %v", literal, files, err)
		}
	}
}

func TestKeysCannotLeaveTheirDirectory(t *testing.T) {
	for _, name := range []string{"..", "../a", "a/b", "/a", "", ".", "a\x00"} {
		for _, object := range []content.Object{{Name: name}, {Name: "a", Binary: map[string][]byte{name: nil}}} {
			if _, err := object.Files(tokens); err == nil {
				t.Errorf("%q was accepted in %#v", name, object)
			}
		}
	}
}

// Revisions in the API and on nodes hold digests, so the function can never change.
func TestDigestsTellContentApartAndNeverChange(t *testing.T) {
	text := func(key, value string) content.Object {
		return content.Object{Kind: content.ConfigMaps, Name: "a", Text: map[string]string{key: value}}
	}
	secret := content.Object{Kind: content.Secrets, Name: "a", Binary: map[string][]byte{"k": []byte("v")}}
	literal := text("k", "v")
	literal.Literal = true
	seen := map[string]bool{}
	for _, set := range []content.Set{
		{text("k", "v")}, {text("kv", "")}, {text("k", "w")}, {literal}, {secret}, {text("k", "v"), secret},
		{{Kind: content.ConfigMaps, Name: "a", Binary: secret.Binary}}, {text("k", "v"), {Kind: content.Secrets, Name: "empty"}},
	} {
		if seen[set.Digest()] {
			t.Errorf("%v has the digest of another", set)
		}
		seen[set.Digest()] = true
	}
	const want = "5ca1c76237b92e7decd8c05f9f657872b3c08b9fed03a56075afd3cc3c2e8695"
	if a, b := (content.Set{text("k", "v"), secret}).Digest(), (content.Set{secret, text("k", "v")}).Digest(); a != want || b != want {
		t.Errorf("the digest is %s, or reordered %s", a, b)
	}
}

// What the operator accepts, a node must read back as the same pod.
func FuzzManifest(f *testing.F) {
	for _, seed := range []string{manifest, "\ufeff---\n" + manifest, `{"apiVersion":"v1","kind":"Pod"}`, "a: &a [*a]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		manifests, err := render(text)
		if err != nil {
			return
		}
		written, err := manifests[0].Bytes()
		if err != nil {
			t.Fatal(err)
		}
		pod, err := content.DecodePod(string(written))
		if err != nil {
			t.Fatalf("%s: %v", written, err)
		}
		if again, _ := (content.Manifest{Pod: pod}).Bytes(); string(again) != string(written) {
			t.Errorf("%s is read back as %s", written, again)
		}
	})
}
