package poddiff_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/node/internal/poddiff"
)

func TestCompareNamesFieldsBriefly(t *testing.T) {
	pod := func(container string) *corev1.Pod {
		pod := &corev1.Pod{}
		must.Succeed(t, yaml.Unmarshal([]byte("spec: {containers: [{name: a, "+container+"}]}"), pod))
		return pod
	}
	long := strings.Repeat("x", 500)
	for _, c := range []struct{ file, set, want string }{
		{"image: a", "image: a", ""},
		{"image: a", "image: b", `.image: the file has "a", the set has "b"`},
		{"args: [--new, --a, --b]", "args: [--a, --b]", `.args: the file has "--new", the set has none`},
		{"args: [--a, --x=1]", "args: [--x=2, --a]", `.args: the file has "--x=1", the set has "--x=2"`},
		{"args: [--a, --a]", "args: [--a]", `.args: the file has "--a", the set has none`},
		{"args: [--a, --b]", "args: [--b, --a]", ".args: the order differs"},
		{"env: [{name: A}, {name: B, value: x}]", "env: [{name: A}, {name: B}]", `.env[1].value: the file has "x", the set has none`},
		{"image: a", "image: a, env: [{name: A}]", `.env: the file has none, the set has {"name":"A"}`},
		{"image: a, lifecycle: {}", "image: a", ".lifecycle: the file has {}, the set has none"},
		{`image: "\e[2J"`, "image: b", `.image: the file has "\x1b[2J", the set has "b"`},
		{"image: " + long + "1", "image: " + long + "2", `.image: the file has ...` + long[:30] + `1", the set has ...` + long[:30] + `2"`},
		{"image: " + long, "image: b", `.image: the file has "` + long[:119] + `..., the set has "b"`},
	} {
		if got := strings.Join(poddiff.Compare(pod(c.file), pod(c.set)), "\n"); strings.TrimPrefix(got, "spec.containers[0]") != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}
