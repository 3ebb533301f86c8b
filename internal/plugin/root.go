// Package plugin is kubectl staticpod, which shows and steers the rollouts of
// any operator that is built on Keelson. It only reads reports and writes intent.
package plugin

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/keelson-project/keelson/internal/plugin/offline"
	"github.com/keelson-project/keelson/internal/plugin/remote"
	"github.com/keelson-project/keelson/internal/plugin/view"
	"github.com/keelson-project/keelson/internal/terminal"
)

// completer is the program that kubectl runs to complete this plugin's arguments.
const completer = "kubectl_complete-staticpod"

type plugin struct {
	genericiooptions.IOStreams
	flags   *genericclioptions.ConfigFlags
	connect func() (*remote.Client, error)
}

// Run runs the command line, whose first word is the program, and returns the exit status.
func Run(ctx context.Context, commandLine []string, streams genericiooptions.IOStreams) int {
	flags := genericclioptions.NewConfigFlags(true)
	flags.CacheDir = nil // nothing is cached
	p := &plugin{IOStreams: streams, flags: flags, connect: func() (*remote.Client, error) { return remote.New(flags.ToRawKubeConfigLoader()) }}
	return p.run(ctx, commandLine)
}

func (p *plugin) run(ctx context.Context, commandLine []string) int {
	args := commandLine[1:]
	if strings.TrimSuffix(filepath.Base(commandLine[0]), ".exe") == completer {
		args = append([]string{cobra.ShellCompRequestCmd}, args...)
	}
	root := p.root()
	root.SetArgs(args)
	if err := root.ExecuteContext(ctx); err != nil {
		fmt.Fprintln(p.ErrOut, "error:", terminal.Clean(strings.TrimSpace(err.Error()))+advice(err))
		return 1
	}
	return 0
}

func (p *plugin) root() *cobra.Command {
	root := &cobra.Command{
		Use:         "kubectl-staticpod",
		Annotations: map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl staticpod"},
		Short:       "Show and steer the rollouts of static pods",
		Long: `Show and steer the rollouts of static pods that Keelson manages.

NAME is the static pod's name, such as kube-scheduler. Without -n it is looked
for in the context's namespace, and then in all others.`,
		SilenceErrors: true, SilenceUsage: true,
	}
	root.SetIn(p.In)
	root.SetOut(p.Out)
	root.SetErr(p.ErrOut)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	p.addConnectionFlags(root)
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = title
		}
		root.AddCommand(commands...)
	}
	group("Look:", p.list(), p.status(), p.history(), p.diff())
	group("Steer a rollout:", p.pause(), p.resume(), p.canary(), p.restart(), p.undo())
	group("Steer a node:", p.hold(), p.release(), p.repair())
	group("Work on a file, with no cluster:", offline.NewImport(p.IOStreams), offline.NewValidate(p.IOStreams))
	root.AddCommand(p.version())
	return root
}

// addConnectionFlags keeps kubectl's many flags from burying each command's own in its help.
func (p *plugin) addConnectionFlags(root *cobra.Command) {
	p.flags.AddFlags(root.PersistentFlags())
	cobra.CheckErr(root.RegisterFlagCompletionFunc("namespace", p.completeNamespace))
	cobra.CheckErr(root.RegisterFlagCompletionFunc("context", p.completeContext))
	root.SetUsageTemplate(strings.Replace(root.UsageTemplate(), "{{.InheritedFlags.FlagUsages | trimTrailingWhitespaces}}",
		"  -n, --kubeconfig, --context and the others that `kubectl staticpod --help` lists", 1))
}

// takes checks the count of arguments, and shows the usage if it is wrong.
func takes(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least {
			return fmt.Errorf("too few arguments; usage: %s", cmd.UseLine())
		} else if len(args) > most {
			return fmt.Errorf("too many arguments; usage: %s", cmd.UseLine())
		}
		return nil
	}
}

func advice(err error) string {
	switch {
	case apierrors.IsForbidden(err):
		return "\nName the static pod's namespace with -n, or ask for the rights that Keelson's docs/plugin.md lists."
	case apierrors.IsUnauthorized(err):
		return "\nLog in again, or choose other credentials with --context."
	case errors.As(err, new(*url.Error)):
		return "\nCheck --kubeconfig and --context. If the API server is down, `keelson node status` works on a node without it."
	}
	return ""
}

// load finds a static pod and reads all about it.
func (p *plugin) load(ctx context.Context, name string) (*remote.Client, view.Snapshot, error) {
	client, err := p.connect()
	if err != nil {
		return nil, view.Snapshot{}, err
	}
	target, err := client.Find(ctx, name)
	if err != nil {
		return nil, view.Snapshot{}, err
	}
	snapshot, err := client.Load(ctx, target)
	return client, snapshot, err
}

// suggest writes a command for the user to run on the same static pod, in the same cluster.
func (p *plugin) suggest(verb string, target view.Target, args ...string) string {
	words := append([]string{"kubectl staticpod", verb, target.Name}, args...)
	if *p.flags.Namespace != "" {
		words = append(words, "-n", target.Namespace)
	}
	if *p.flags.Context != "" {
		words = append(words, "--context", *p.flags.Context)
	}
	if *p.flags.KubeConfig != "" {
		words = append(words, "--kubeconfig", *p.flags.KubeConfig)
	}
	return "`" + strings.Join(words, " ") + "`"
}
