package plugin

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/plugin/view"
	"github.com/keelson-project/keelson/internal/terminal"
)

// completionTimeout keeps a shell from hanging on a cluster that is down. Errors only mean no choices.
const completionTimeout = 3 * time.Second

// complete offers NAME, and then what further gives, up to most arguments in all.
func (p *plugin) complete(further func(view.Snapshot) []string, most int) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		switch {
		case len(args) == 0:
			return offer(p.fromTargets(cmd.Context(), func(t view.Target) string { return t.Name }), prefix)
		case len(args) < most:
			choices := p.fromSnapshot(cmd.Context(), args[0], further)
			return offer(slices.DeleteFunc(choices, func(choice string) bool { return slices.Contains(args[1:], choice) }), prefix)
		}
		return offer(nil, prefix)
	}
}

func (p *plugin) completeName() cobra.CompletionFunc { return p.complete(nil, 1) }

func (p *plugin) completeRevisionFlag(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	if len(args) == 0 {
		return offer(nil, prefix)
	}
	return offer(p.fromSnapshot(cmd.Context(), args[0], revisionNumbers), prefix)
}

func (p *plugin) completeNamespace(cmd *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
	return offer(p.fromTargets(cmd.Context(), func(t view.Target) string { return t.Namespace }), prefix)
}

func (p *plugin) completeContext(_ *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
	config, _ := p.flags.ToRawKubeConfigLoader().RawConfig()
	return offer(slices.Sorted(maps.Keys(config.Contexts)), prefix)
}

func revisionNumbers(s view.Snapshot) []string {
	var numbers []string
	for _, number := range slices.Backward(s.Numbers()) {
		numbers = append(numbers, api.FormatRevision(number))
	}
	return numbers
}

func (p *plugin) fromTargets(ctx context.Context, pick func(view.Target) string) []string {
	ctx, cancel := context.WithTimeout(ctx, completionTimeout)
	defer cancel()
	client, err := p.connect()
	if err != nil {
		return nil
	}
	directory, _ := client.Directory(ctx)
	var choices []string
	for _, target := range directory.Targets {
		choices = append(choices, pick(target))
	}
	slices.Sort(choices)
	return slices.Compact(choices)
}

func (p *plugin) fromSnapshot(ctx context.Context, name string, pick func(view.Snapshot) []string) []string {
	ctx, cancel := context.WithTimeout(ctx, completionTimeout)
	defer cancel()
	_, snapshot, _ := p.load(ctx, name)
	return pick(snapshot)
}

func offer(choices []string, prefix string) ([]string, cobra.ShellCompDirective) {
	return slices.DeleteFunc(choices, func(choice string) bool { return !strings.HasPrefix(choice, prefix) || choice != terminal.Line(choice) }),
		cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}
