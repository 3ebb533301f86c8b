package controllers

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/keelson-project/keelson/api"
)

func rule(verbs []string, resources ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{corev1.GroupName}, Resources: resources, Verbs: verbs}
}

func podRule() rbacv1.PolicyRule   { return rule([]string{"get", "list", "watch", "patch"}, "pods") }
func eventRule() rbacv1.PolicyRule { return rule([]string{"create"}, "events") }

// openRules suit a namespace that is the operand's own.
func openRules() []rbacv1.PolicyRule {
	return []rbacv1.PolicyRule{rule([]string{"get", "list"}, "configmaps", "secrets"), podRule(), eventRule()}
}

// needs are the objects that an operand's installers read and change.
type needs struct {
	scope                     api.Scope
	configMaps, secrets, pods map[string]bool
}

func newNeeds(scope api.Scope) needs {
	return needs{scope: scope, configMaps: map[string]bool{}, secrets: map[string]bool{}, pods: map[string]bool{}}
}

func (n needs) addRevision(number int32, inputs api.Inputs) {
	for _, input := range inputs.ConfigMaps {
		n.configMaps[n.scope.Copy(input.Name, number)] = true
	}
	for _, input := range inputs.Secrets {
		n.secrets[n.scope.Copy(input.Name, number)] = true
	}
}

// rules name each object. A live rule that names them all already is kept, which spares a write as each installer goes.
func (n needs) rules(live []rbacv1.PolicyRule) []rbacv1.PolicyRule {
	rules := []rbacv1.PolicyRule{eventRule()}
	add := func(r rbacv1.PolicyRule, names map[string]bool) {
		if len(names) == 0 {
			return // a rule with no name is one for every object
		}
		r.ResourceNames = slices.Sorted(maps.Keys(names))
		if at := len(rules); at < len(live) && slices.Equal(live[at].Resources, r.Resources) && namesAll(live[at], names) {
			r.ResourceNames = live[at].ResourceNames
		}
		rules = append(rules, r)
	}
	add(podRule(), n.pods)
	add(rule([]string{"get"}, "configmaps"), n.configMaps)
	add(rule([]string{"get"}, "secrets"), n.secrets)
	return rules
}

func namesAll(r rbacv1.PolicyRule, names map[string]bool) bool {
	lacking := maps.Clone(names)
	for _, name := range r.ResourceNames {
		delete(lacking, name)
	}
	return len(lacking) == 0
}
