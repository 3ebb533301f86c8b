package plugin

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/plugin/view"
)

// A steering changes an intent, and returns what to tell the user. It may be called several times.
type steering func(s view.Snapshot, intent *api.Intent) (string, error)

func (p *plugin) steer(ctx context.Context, name string, change steering) error {
	client, snapshot, err := p.load(ctx, name)
	if err != nil {
		return err
	}
	var outcome string
	err = client.EditIntent(ctx, snapshot.Target, func(intent *api.Intent) (err error) {
		outcome, err = change(snapshot, intent)
		return err
	})
	if err == nil {
		p.say(snapshot.Target.Name + ": " + outcome)
	}
	return err
}

func (p *plugin) pause() *cobra.Command {
	return &cobra.Command{
		Use: "pause NAME", Short: "Let a swap under way finish, and start no other",
		Args: takes(1, 1), ValidArgsFunction: p.completeName(),
		RunE: func(cmd *cobra.Command, args []string) error {
			return p.steer(cmd.Context(), args[0], func(s view.Snapshot, intent *api.Intent) (string, error) {
				if intent.Paused {
					return "already paused", nil
				}
				intent.Paused = true
				return "paused until " + p.suggest("resume", s.Target), nil
			})
		},
	}
}

func (p *plugin) resume() *cobra.Command {
	return &cobra.Command{
		Use: "resume NAME", Short: "End a pause or a canary", SuggestFor: []string{"promote", "continue"},
		Args: takes(1, 1), ValidArgsFunction: p.completeName(),
		RunE: func(cmd *cobra.Command, args []string) error {
			return p.steer(cmd.Context(), args[0], func(s view.Snapshot, intent *api.Intent) (string, error) {
				outcome := "resumed"
				if !intent.Paused && intent.Canary == 0 {
					outcome = "not paused"
				}
				intent.Paused, intent.Canary = false, 0
				return outcome + p.obstacles(s.Target, *intent), nil
			})
		},
	}
}

func (p *plugin) canary() *cobra.Command {
	return &cobra.Command{
		Use: "canary NAME K", Short: "Roll K nodes, and then pause",
		Long: `Let the latest revision reach K nodes, and then pause. This ends a pause, and
applies to each later revision too, until resume clears it.`,
		Args: takes(2, 2), ValidArgsFunction: p.completeName(),
		RunE: func(cmd *cobra.Command, args []string) error {
			count, err := strconv.Atoi(args[1])
			if err != nil || count < 1 {
				return fmt.Errorf("%q is no count of nodes: want a number from 1 up (pause stops at once, and resume clears a canary)", args[1])
			}
			return p.steer(cmd.Context(), args[0], func(s view.Snapshot, intent *api.Intent) (string, error) {
				if total := len(s.Report.Nodes); total > 0 && count >= total {
					return "", fmt.Errorf("%s has %s, so a canary of %d would stop nothing; choose fewer, or use %s", s.Target.Name, nodeCount(total), count, p.suggest("resume", s.Target))
				}
				intent.Paused, intent.Canary = false, count
				return fmt.Sprintf("rollouts stop after %s, until %s", nodeCount(count), p.suggest("resume", s.Target)), nil
			})
		},
	}
}

func nodeCount(count int) string {
	if count == 1 {
		return "1 node"
	}
	return fmt.Sprintf("%d nodes", count)
}

func (p *plugin) restart() *cobra.Command {
	return &cobra.Command{
		Use: "restart NAME", Short: "Roll out a new revision with the same content",
		Args: takes(1, 1), ValidArgsFunction: p.completeName(),
		RunE: func(cmd *cobra.Command, args []string) error {
			return p.steer(cmd.Context(), args[0], func(s view.Snapshot, intent *api.Intent) (string, error) {
				if err := makesRevisionsOnRequest(s); err != nil {
					return "", err
				}
				if refusal := s.Report.Rollout.Inputs.Refusal; refusal != "" {
					return "", fmt.Errorf("no revision can be made until the inputs are corrected: %s", refusal)
				}
				intent.Restart = s.Latest()
				return fmt.Sprintf("revision %d will restart each node in turn", s.Latest()+1) + p.obstacles(s.Target, *intent) + p.watchHint(s.Target), nil
			})
		},
	}
}

// makesRevisionsOnRequest keeps a field from an older operator, which would stop on an intent that it cannot read.
func makesRevisionsOnRequest(s view.Snapshot) error {
	if s.Legacy() {
		return fmt.Errorf("the operator of %s is built on a Keelson that has no restart or undo; upgrade it, or edit the inputs", s.Target.Name)
	}
	if s.Latest() == 0 {
		return errors.New(s.Target.Name + " has no revision yet")
	}
	return nil
}

// obstacles has a line for each thing in an intent that keeps a revision from some node.
func (p *plugin) obstacles(target view.Target, intent api.Intent) (lines string) {
	if intent.Paused {
		lines += "\nThe rollout is paused, so no node changes until " + p.suggest("resume", target) + "."
	} else if intent.Canary > 0 {
		lines += fmt.Sprintf("\nA canary is set, so the rollout stops after %s until %s.", nodeCount(intent.Canary), p.suggest("resume", target))
	}
	if len(intent.Held) > 0 {
		lines += "\nHeld nodes do not change until " + p.suggest("release", target, intent.Held...) + "."
	}
	return lines
}

func (p *plugin) watchHint(target view.Target) string {
	return "\nFollow it with " + p.suggest("status", target, "--watch") + "."
}

// nodeCommand makes a command that takes nodes. Known lists those that it accepts.
func (p *plugin) nodeCommand(verb, short string, known func(view.Snapshot) []string, change func(nodes []string) steering) *cobra.Command {
	return &cobra.Command{
		Use: verb + " NAME NODE...", Short: short,
		Args: takes(2, math.MaxInt), ValidArgsFunction: p.complete(known, math.MaxInt),
		RunE: func(cmd *cobra.Command, args []string) error {
			return p.steer(cmd.Context(), args[0], func(s view.Snapshot, intent *api.Intent) (string, error) {
				for _, node := range args[1:] {
					if !slices.Contains(known(s), node) {
						return "", fmt.Errorf("%s has no node %q; its nodes are: %s", s.Target.Name, node, view.Few(s.NodeNames()))
					}
				}
				return change(args[1:])(s, intent)
			})
		},
	}
}

func (p *plugin) hold() *cobra.Command {
	return p.nodeCommand("hold", "Keep rollouts and repairs off a node", view.Snapshot.NodeNames, func(nodes []string) steering {
		return func(s view.Snapshot, intent *api.Intent) (string, error) {
			intent.Held = slices.Compact(slices.Sorted(slices.Values(slices.Concat(intent.Held, nodes))))
			return strings.Join(nodes, ", ") + " held until " + p.suggest("release", s.Target, nodes...), nil
		}
	})
}

func (p *plugin) release() *cobra.Command {
	// A node may have left while it was held.
	known := func(s view.Snapshot) []string { return slices.Concat(s.Intent.Held, s.NodeNames()) }
	cmd := p.nodeCommand("release", "End a hold", known, func(nodes []string) steering {
		return func(s view.Snapshot, intent *api.Intent) (string, error) {
			outcomes := make([]string, len(nodes))
			for i, node := range nodes {
				outcomes[i] = node + " was not held"
				if slices.Contains(intent.Held, node) {
					outcomes[i] = node + " released"
				}
			}
			intent.Held = slices.DeleteFunc(intent.Held, func(node string) bool { return slices.Contains(nodes, node) })
			return strings.Join(outcomes, ", ") + p.obstacles(s.Target, *intent), nil
		}
	})
	cmd.ValidArgsFunction = p.complete(func(s view.Snapshot) []string { return s.Intent.Held }, math.MaxInt)
	return cmd
}

func (p *plugin) repair() *cobra.Command {
	var checkOnly bool
	cmd := p.nodeCommand("repair", "Restore a node's lost or altered files", view.Snapshot.NodeNames, func(nodes []string) steering {
		return func(s view.Snapshot, intent *api.Intent) (string, error) {
			request, outcome := api.RequestRepair, "repair"
			if checkOnly {
				request, outcome = api.RequestCheck, "check"
			}
			if intent.Requests == nil {
				intent.Requests = map[string]api.Request{}
			}
			for _, node := range nodes {
				if slices.Contains(intent.Held, node) {
					return "", fmt.Errorf("%s is held; first run %s", node, p.suggest("release", s.Target, node))
				}
				intent.Requests[node] = request
			}
			return outcome + " requested on " + strings.Join(nodes, ", ") + p.watchHint(s.Target), nil
		}
	})
	cmd.Flags().BoolVar(&checkOnly, "check", false, "Only ask for the disk to be compared with its revision")
	return cmd
}
