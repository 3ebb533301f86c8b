// Package offline holds the plugin's commands that need no cluster.
package offline

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/cli-runtime/pkg/printers"

	"github.com/keelson-project/keelson/internal/terminal"
)

// NewImport returns the command that prints a StaticPodSet for a manifest.
func NewImport(streams genericiooptions.IOStreams) *cobra.Command {
	var options importOptions
	var format string
	command := &cobra.Command{
		Use:   "import FILE",
		Short: "Print a StaticPodSet that adopts an existing manifest",
		Long: `Print a StaticPodSet that adopts an existing manifest, with the node's own name and address turned into tokens.

FILE is a static pod's manifest or its mirror pod, in YAML or JSON, or - for standard input. No cluster is needed.`,
		Example: `  kubectl staticpod import /etc/kubernetes/manifests/kube-apiserver.yaml > kube-apiserver-set.yaml
  kubectl get pod -n kube-system kube-scheduler-n1 -o yaml | kubectl staticpod import -`,
		Args: oneFile,
		RunE: func(_ *cobra.Command, args []string) error {
			encode, known := encoders[format]
			if !known {
				return fmt.Errorf("--output is %q: want yaml or json", format)
			}
			if err := options.check(); err != nil {
				return err
			}
			options.source = args[0]
			say := reporter{streams.ErrOut}
			objects, err := read(args[0], streams.In)
			if err != nil {
				return err
			}
			set, err := importManifest(objects, options, say)
			if err != nil {
				return fmt.Errorf("%s: %w", displayName(args[0]), err)
			}
			text, err := encode(set)
			if err != nil {
				return err
			}
			if printers.IsTerminal(streams.Out) {
				text = []byte(terminal.Clean(string(text)))
			}
			_, err = streams.Out.Write(text)
			return err
		},
	}
	flags := command.Flags()
	flags.StringVarP(&format, "output", "o", "yaml", "Output format: yaml or json")
	flags.StringVar(&options.nodeName, "node-name", "", "The name of the node that FILE is from, if FILE does not show it")
	flags.StringVar(&options.nodeIP, "node-ip", "", "That node's first InternalIP, if FILE does not show it")
	flags.StringVar(&options.manifestFile, "manifest-file", "", "The manifest's file name on the nodes, if it is not the pod's name with .yaml")
	_ = command.RegisterFlagCompletionFunc("output", cobra.FixedCompletions([]string{"yaml", "json"}, cobra.ShellCompDirectiveNoFileComp))
	return command
}

// NewValidate returns the command that checks StaticPodSets and manifests.
func NewValidate(streams genericiooptions.IOStreams) *cobra.Command {
	return &cobra.Command{
		Use:   "validate FILE",
		Short: "Check a StaticPodSet or a manifest, with no cluster",
		Long: `Check each StaticPodSet and each static pod's manifest in FILE, with the ConfigMaps and Secrets beside them.

FILE is YAML or JSON, or - for standard input. A warning does not change the exit code.`,
		Example: `  kubectl staticpod validate haproxy.yaml
  kubectl kustomize . | kubectl staticpod validate -`,
		Args: oneFile,
		RunE: func(_ *cobra.Command, args []string) error {
			objects, err := read(args[0], streams.In)
			if err != nil {
				return err
			}
			valid, err := validateAll(objects, reporter{streams.ErrOut})
			for _, name := range valid {
				fmt.Fprintln(streams.Out, terminal.Line(name), "is valid")
			}
			if err != nil {
				return fmt.Errorf("%s: %w", displayName(args[0]), err)
			}
			return nil
		},
	}
}

func oneFile(_ *cobra.Command, args []string) error {
	if len(args) != 1 {
		return errors.New("want one FILE, or - for standard input")
	}
	return nil
}

// A reporter tells the user what is not the command's result.
type reporter struct{ out io.Writer }

func (r reporter) note(format string, args ...any) {
	fmt.Fprintln(r.out, terminal.Line(fmt.Sprintf(format, args...)))
}

func (r reporter) warn(format string, args ...any) { r.note("Warning: "+format, args...) }
