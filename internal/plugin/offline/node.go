package offline

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// A clue is a value, and where it was found.
type clue struct{ value, source string }

// A node is the one that a manifest is from. Either value may be unknown.
type node struct{ name, ip clue }

func findNode(pod *corev1.Pod, options importOptions, say reporter) node {
	names := []clue{{options.nodeName, "--node-name"}, {pod.Spec.NodeName, "spec.nodeName"}}
	if runs(pod, "etcd") {
		names = append(names, clue{flagValue(pod, "--name"), "etcd's --name"})
	}
	advertised := firstAddress(
		clue{pod.Annotations["kubeadm.kubernetes.io/kube-apiserver.advertise-address.endpoint"], "kubeadm's annotation"},
		clue{pod.Annotations["kubeadm.kubernetes.io/etcd.advertise-client-urls"], "kubeadm's annotation"},
		clue{flagValue(pod, "--advertise-address"), "--advertise-address"},
	)
	found := node{ip: firstAddress(clue{options.nodeIP, "--node-ip"}, clue{pod.Status.HostIP, "status.hostIP"}, advertised)}
	if i := slices.IndexFunc(names, func(c clue) bool { return c.value != "" && !strings.Contains(c.value, "$") }); i >= 0 {
		found.name = names[i]
	}
	if advertised.value != "" && advertised.value != found.ip.value {
		say.warn("the pod advertises %s, which is not the node's %s, and so stays the same on every node", advertised.value, found.ip.value)
	}
	return found
}

func flagValue(pod *corev1.Pod, flag string) string {
	for _, container := range pod.Spec.Containers {
		words := strings.Fields(strings.Join(slices.Concat(container.Command, container.Args), " "))
		for i, word := range words {
			if value, found := strings.CutPrefix(word, flag+"="); found {
				return value
			}
			if word == flag && i+1 < len(words) {
				return words[i+1]
			}
		}
	}
	return ""
}

func firstAddress(clues ...clue) clue {
	for _, c := range clues {
		if found := addresses(c.value); len(found) > 0 {
			return clue{found[0].String(), c.source}
		}
	}
	return clue{}
}

// These match as much as they can, so that no address is found within a longer one.
var (
	ipv4Word = regexp.MustCompile(`\w+(\.\w+)*`)
	ipv6Word = regexp.MustCompile(`[\w:]+(\.\w+)*`)
)

// addresses returns those in a text that a node could have, so none such as 127.0.0.1 or 0.0.0.0.
func addresses(text string) []netip.Addr {
	var found []netip.Addr
	for _, word := range slices.Concat(ipv4Word.FindAllString(text, -1), ipv6Word.FindAllString(text, -1)) {
		if address, _ := netip.ParseAddr(word); address.IsGlobalUnicast() && !slices.Contains(found, address) {
			found = append(found, address)
		}
	}
	return found
}
