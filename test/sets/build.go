package sets

import (
	"context"
	"errors"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/test/cluster"
)

// The images of a Rig. Neither has a shell.
const (
	// Image holds the program keelson.
	Image = "localhost/keelson:dev"
	// OperandImage holds the test operand.
	OperandImage = "localhost/set-operand:1"
)

const module = "github.com/keelson-project/keelson"

// Programs are the paths of what this checkout builds.
type Programs struct{ Keelson, Plugin, Operand string }

// Build compiles the Programs, once for each process.
var Build = sync.OnceValues(func() (Programs, error) {
	ctx := context.Background()
	keelson, keelsonErr := cluster.Build(ctx, "keelson", module+"/cmd/keelson")
	plugin, pluginErr := cluster.Build(ctx, "kubectl-staticpod", module+"/cmd/kubectl-staticpod")
	operand, operandErr := cluster.Build(ctx, "operand", module+"/test/operand/cmd")
	return Programs{keelson, plugin, operand}, errors.Join(keelsonErr, pluginErr, operandErr)
})

// Images returns Image and OperandImage.
func (p Programs) Images() []cluster.Image {
	return []cluster.Image{{Ref: Image, Programs: []string{p.Keelson}}, {Ref: OperandImage, Programs: []string{p.Operand}}}
}

// Root returns the directory of Keelson's source.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Dir}}", module).Output()
	must.Succeed(t, err)
	return strings.TrimSpace(string(dir))
}
