package sets

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/test/cluster"
)

// A Shell runs commands in the running cluster's hub, as its administrator.
type Shell struct {
	// Bin is a directory that comes first on PATH, such as the plugin's.
	Bin string
	// Dir is the working directory, or "" for the caller's.
	Dir string
}

// A Result is how a command ended.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Command prepares a command. Of the caller's environment it gets only PATH.
func (s Shell) Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, cluster.HubScript, append([]string{name}, args...)...)
	cmd.Dir, cmd.Env = s.Dir, []string{"PATH=" + s.Bin + ":" + os.Getenv("PATH"), "HOME=" + cluster.Dir}
	return cmd
}

// Try runs a command that may fail.
func (s Shell) Try(t testing.TB, name string, args ...string) Result {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd := s.Command(t.Context(), name, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		must.Succeed(t, err)
	}
	return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Kubectl runs kubectl, which must succeed, and returns its standard output. The plugin is its subcommand "staticpod".
func (s Shell) Kubectl(t testing.TB, args ...string) string {
	t.Helper()
	result := s.Try(t, "kubectl", args...)
	if result.Code != 0 {
		t.Fatalf("kubectl %s: exit status %d\n%s%s", strings.Join(args, " "), result.Code, result.Stdout, result.Stderr)
	}
	return result.Stdout
}

// Dump logs the state of the sets, if the test has failed. Call it from t.Cleanup.
func (s Shell) Dump(t testing.TB) {
	t.Helper()
	if !t.Failed() {
		return
	}
	const statuses = `{range .items[*]}{.metadata.name} generation={.metadata.generation} {.status.nodes}{"\n"}` +
		`{range .status.conditions[?(@.message!="")]}  {.type}={.status} {.reason}: {.message}{"\n"}{end}{end}`
	for _, args := range [][]string{
		{"get", "staticpodsets", "--output=jsonpath=" + statuses},
		{"get", "pods", "--all-namespaces", "--label-columns=revision"},
		{"get", "events", "--all-namespaces", "--field-selector=type=Warning"},
	} {
		out, _ := s.Command(context.Background(), "kubectl", append(args, "--request-timeout=5s")...).CombinedOutput()
		t.Logf("%s:\n%s", args[1], out)
	}
}
