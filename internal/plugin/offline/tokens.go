package offline

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/content"
)

var (
	// settings are the fields that may get a token: no name, label, image or path, and not the program to run.
	settings = regexp.MustCompile(`^metadata\.annotations\.|^spec\.(hostname|hostAliases)|` +
		`ontainers\[\d+\]\.(.+\.)?(command\[[1-9]\d*\]|args\[\d+\]|value|host)$`)
	word = regexp.MustCompile(`\S+`)
	// hostOrPath matches as much as it can, so that no name is found within a longer one or in a path.
	hostOrPath = regexp.MustCompile(`://[\w.-]+|[\w./-]+`)
	// etcdMember matches an entry of --initial-cluster.
	etcdMember = regexp.MustCompile(`(^|[=,])[a-z0-9][\w.-]*=https?://`)
	separator  = regexp.MustCompile(`[^A-Za-z0-9]+`)
	network    = regexp.MustCompile(`/\d+$`)
)

// A tokenizer turns a node's name and address into tokens.
type tokenizer struct {
	name string
	ip   netip.Addr
	etcd bool
	// common says that the pod uses the node's name for something else too, as with a node called etcd.
	common bool
}

// withTokens returns the pod for any node, and says what it has replaced and what it has left.
func withTokens(pod *corev1.Pod, from node, say reporter) (*corev1.Pod, error) {
	object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(pod)
	if err != nil {
		return nil, err
	}
	t := tokenizer{name: from.name.value, etcd: runs(pod, "etcd")}
	t.ip, _ = netip.ParseAddr(from.ip.value)
	t.common = slices.ContainsFunc(ownNames(pod), t.holdsName)
	rewriteText(object, func(path, text string) string {
		if !settings.MatchString(path) {
			return text
		}
		return word.ReplaceAllStringFunc(text, t.replace)
	})
	t.report(object, from, say)
	result := &corev1.Pod{}
	return result, runtime.DefaultUnstructuredConverter.FromUnstructured(object, result)
}

func ownNames(pod *corev1.Pod) []string {
	names := []string{pod.Name, pod.Namespace, pod.Labels["component"], pod.Labels["tier"]}
	for _, container := range content.Containers(pod) {
		names = append(names, container.Name, container.Image)
	}
	return names
}

func (t tokenizer) replace(word string) string {
	if t.listsMembers(word) {
		return word
	}
	if t.name != "" && (!t.common || word == "--name="+t.name) {
		word = hostOrPath.ReplaceAllStringFunc(word, func(match string) string {
			if host := strings.TrimPrefix(match, "://"); host == t.name {
				return strings.TrimSuffix(match, host) + api.TokenNodeName
			}
			return match
		})
	}
	pattern := ipv6Word
	if t.ip.Is4() {
		pattern = ipv4Word
	}
	return pattern.ReplaceAllStringFunc(word, func(match string) string {
		if match == t.ip.String() {
			return api.TokenNodeIP
		}
		return match
	})
}

// listsMembers reports whether a word names the node as one of a group, which is the same group on every node.
// With a token in --initial-cluster, an etcd with no data would found a cluster of its own.
func (t tokenizer) listsMembers(word string) bool {
	peer := func(other netip.Addr) bool { return other != t.ip && other.BitLen() == t.ip.BitLen() }
	return t.etcd && etcdMember.MatchString(word) ||
		strings.Contains(word, ",") && t.holdsIP(word) && slices.ContainsFunc(addresses(word), peer)
}

func (t tokenizer) holdsIP(text string) bool { return slices.Contains(addresses(text), t.ip) }

// holdsName also finds the name as a part of a longer one.
func (t tokenizer) holdsName(text string) bool {
	parts := func(text string) string { return " " + separator.ReplaceAllString(text, " ") + " " }
	text = strings.NewReplacer(api.TokenNodeName, "", api.TokenNodeIP, "").Replace(text)
	return t.name != "" && strings.Contains(parts(text), parts(t.name))
}

func (t tokenizer) report(object fields, from node, say reporter) {
	// where lists the fields that have a word which matches.
	where := func(matches func(word string) bool) string {
		return strings.Join(find(object, func(text string) bool { return slices.ContainsFunc(strings.Fields(text), matches) }), ", ")
	}
	tell := func(value clue, token string, holds func(string) bool) {
		if paths := find(object, func(text string) bool { return strings.Contains(text, token) }); len(paths) > 0 {
			say.note("Replaced %s (from %s) with %s in:", value.value, value.source, token)
			for _, path := range paths {
				say.note("- %s", path)
			}
		}
		if paths := where(func(word string) bool { return holds(word) && !t.listsMembers(word) }); paths != "" {
			say.warn("%s stays in %s: if it differs from node to node there, write %s", value.value, paths, token)
		}
	}
	tell(from.name, api.TokenNodeName, func(word string) bool { return !t.common && t.holdsName(word) })
	tell(from.ip, api.TokenNodeIP, t.holdsIP)
	if t.common {
		say.warn("the pod uses %q for more than its node, so only --name gets %s", t.name, api.TokenNodeName)
	}
	if paths := where(func(word string) bool { return len(addresses(word)) > 0 && !network.MatchString(word) }); paths != "" && !t.ip.IsValid() {
		say.warn("there is an address in %s: if it is the node's own, pass --node-ip", paths)
	}
	if paths := where(t.listsMembers); paths != "" && t.etcd {
		say.warn("the members in %s stay as they are. kubeadm writes another --initial-cluster and --initial-cluster-state "+
			"on each node: make them the same in every node's file, or adoption stops there", paths)
	} else if paths != "" {
		say.warn("the list of addresses in %s stays as it is, and must be the same on every node", paths)
	}
}
