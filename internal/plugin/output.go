package plugin

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"k8s.io/cli-runtime/pkg/printers"
	"sigs.k8s.io/yaml"

	"github.com/keelson-project/keelson/internal/plugin/view"
	"github.com/keelson-project/keelson/internal/terminal"
)

// A format is the value of --output.
type format string

const (
	formatText format = ""
	formatJSON format = "json"
	formatYAML format = "yaml"
)

func (f *format) String() string { return string(*f) }
func (f *format) Type() string   { return "format" }

func (f *format) Set(value string) error {
	if *f = format(value); *f != formatJSON && *f != formatYAML {
		return errors.New("want json or yaml")
	}
	return nil
}

func (f *format) addTo(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().VarP(f, "output", "o", "Print json or yaml in place of text")
	formats := cobra.FixedCompletions([]string{string(formatJSON), string(formatYAML)}, cobra.ShellCompDirectiveNoFileComp)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("output", formats))
	return cmd
}

// items is how a list is printed as JSON or YAML.
type items[T any] struct {
	Items []T `json:"items"`
}

// write prints a model in a format. Text is what stands for it in formatText.
func write[Model any](out io.Writer, f format, model Model, text string) error {
	switch f {
	case formatJSON:
		encoder := json.NewEncoder(out)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "    ")
		return encoder.Encode(model)
	case formatYAML:
		document, err := yaml.Marshal(model)
		if err != nil {
			return err
		}
		text = string(document)
	}
	_, err := io.WriteString(out, text)
	return err
}

// size returns zeros for anything but a terminal.
func size(out io.Writer) (width, height int) {
	if file, ok := out.(*os.File); ok {
		width, height, _ = term.GetSize(int(file.Fd()))
	}
	return width, height
}

func (p *plugin) style() view.Style {
	width, _ := size(p.Out)
	return view.Style{Color: printers.AllowsColorOutput(p.Out), Width: width, Now: time.Now()}
}

// say prints a result, and remark something beside one.
func (p *plugin) say(text string)    { fmt.Fprintln(p.Out, terminal.Clean(text)) }
func (p *plugin) remark(text string) { fmt.Fprintln(p.ErrOut, terminal.Clean(text)) }
