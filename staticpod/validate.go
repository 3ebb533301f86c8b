package staticpod

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/keelson-project/keelson/api"
)

// problems collects what is wrong with a set-up, each under the call that would put it right.
type problems []error

func (p *problems) add(wrong bool, format string, args ...any) {
	if wrong {
		*p = append(*p, fmt.Errorf(format, args...))
	}
}

func (p *problems) name(what, name string, faults []string) {
	p.add(len(faults) > 0, "%s %q is invalid: %s", what, name, strings.Join(faults, "; "))
}

func (p *problems) resources(call, kind string, resources []api.Resource) {
	seen := map[string]bool{}
	for _, resource := range resources {
		p.name(call+": "+kind+" name", resource.Name, validation.IsDNS1123Subdomain(resource.Name))
		p.add(seen[resource.Name], "%s: %s %q is listed twice", call, kind, resource.Name)
		seen[resource.Name] = true
	}
}

func (b *builder) validate(image string) error {
	var p problems
	p.add(b.operatorClient == nil, "NewBuilder: the operator client is nil")
	p.add(b.kubeClient == nil, "NewBuilder: the Kubernetes client is nil")
	p.add(b.namespaceInformers == nil, "NewBuilder: the namespace informers are nil")
	p.add(b.clusterInformers == nil, "NewBuilder: the cluster informers are nil")
	p.add(b.clock == nil, "NewBuilder: the clock is nil")
	p.add(image == "", "$%s must name the image that holds the installer command", envOperatorImage)
	p.add(len(b.installer.Command) == 0, "WithInstaller or WithCustomInstaller is required, with a command")
	b.validateRevisions(&p)
	b.validateCerts(&p)

	policy := b.installer.Policy
	p.add(policy.MinReady != nil && *policy.MinReady < 0, "WithMinReadyDuration: the duration is negative")
	p.add(policy.MinAvailable != nil && *policy.MinAvailable < 0, "WithMinAvailable: the number is negative")
	p.add(b.extraNodeSelector != nil && b.extraNodeSelector.Empty(),
		"WithExtraNodeSelector: an empty selector would add every node")
	if scope := string(b.operand.Scope); scope != "" {
		p.name("WithScope: scope", scope, validation.IsDNS1123Label(scope))
	}
	noSelector := b.podSelector == nil || b.podSelector.Empty()
	p.add(noSelector && b.installer.StartupMonitor != nil, "WithStartupMonitor needs WithOperandPodLabelSelector, with a selector that is not empty")
	if b.guard.enabled() {
		p.add(noSelector, "WithPodDisruptionBudgetGuard needs WithOperandPodLabelSelector, with a selector that is not empty")
		_, err := b.guardConfig()
		p.add(err != nil, "WithPodDisruptionBudgetGuard: %w", err)
	}
	return errors.Join(p...)
}

func (b *builder) validateRevisions(p *problems) {
	const call = "WithRevisionedResources"
	o := &b.operand
	if o.Namespace == "" && o.Pod == "" && len(o.Inputs.ConfigMaps) == 0 {
		p.add(true, "%s is required", call)
		return
	}
	p.name(call+": namespace", o.Namespace, validation.IsDNS1123Label(o.Namespace))
	p.name(call+": static pod name", o.Pod, validation.IsDNS1123Subdomain(o.Pod))
	p.add(b.namespaceInformers != nil && o.Namespace != "" && b.namespaceInformers.InformersFor(o.Namespace) == nil,
		"NewBuilder: the namespace informers do not cover %q", o.Namespace)
	p.resources(call, "ConfigMap", o.Inputs.ConfigMaps)
	p.resources(call, "Secret", o.Inputs.Secrets)
	if len(o.Inputs.ConfigMaps) == 0 {
		p.add(true, "%s: there must be a ConfigMap, to hold the pod", call)
		return
	}
	p.add(o.Inputs.ConfigMaps[0].Optional, "%s: the first ConfigMap holds the pod, and cannot be optional", call)
	p.add(len(b.pruning.Command) > 0 && b.pruning.Prefix != o.PodConfigMap(),
		"WithPruning: the prefix is %q, but revisions are kept under the first ConfigMap's name, %q", b.pruning.Prefix, o.PodConfigMap())
}

func (b *builder) validateCerts(p *problems) {
	const call = "WithUnrevisionedCerts"
	dir := b.installer.CertDir
	if dir == "" {
		return
	}
	p.add(!filepath.IsLocal(dir) || filepath.Clean(dir) == ".", "%s: %q must be a directory inside %s", call, dir, api.ResourceDir)
	p.resources(call, "ConfigMap", b.installer.Certs.ConfigMaps)
	p.resources(call, "Secret", b.installer.Certs.Secrets)
}
