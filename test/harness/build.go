package harness

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/keelson-project/keelson/internal/atomicfile"
	"github.com/keelson-project/keelson/internal/migrate"
	"github.com/keelson-project/keelson/test/cluster"
)

// A Build is the name of a program made from test/operator.
type Build string

// The builds differ in their import lines.
const (
	Keelson   Build = "keelson-operator"
	LibraryGo Build = "library-go-operator"
)

// The images on every node.
const (
	// OperandImage holds the test operand and no shell.
	OperandImage = "localhost/operand:1"
	// OtherOperandImage is the same under another name.
	OtherOperandImage = "localhost/operand:2"
	// OperatorImage holds each Build and a shell. One image for both keeps a takeover from replacing the guards.
	OperatorImage = "localhost/operator:1"
	// BareOperatorImage holds each Build and no shell.
	BareOperatorImage = "localhost/operator-bare:1"
)

const testPackages = "github.com/keelson-project/keelson/test/"

// Each program is built once, so that all the tests of a run see the same code.
var (
	buildOperand = sync.OnceValues(func() (string, error) {
		return cluster.Build(context.Background(), "operand", testPackages+"operand/cmd")
	})
	buildOperator = map[Build]func() (string, error){
		LibraryGo: sync.OnceValues(func() (string, error) {
			return cluster.Build(context.Background(), string(LibraryGo), testPackages+"operator")
		}),
		Keelson: sync.OnceValues(func() (string, error) {
			overlay, err := writeOverlay(context.Background())
			if err != nil {
				return "", err
			}
			return cluster.Build(context.Background(), string(Keelson), testPackages+"operator", "-tags=keelson", "-overlay="+overlay)
		}),
	}
)

// writeOverlay migrates the test operator, into a file for `go build -overlay`.
func writeOverlay(ctx context.Context) (string, error) {
	listed, listErr := exec.CommandContext(ctx, "go", "list", "-find", "-f", "{{.Dir}}", testPackages+"operator").Output()
	cache, cacheErr := os.UserCacheDir()
	if err := errors.Join(listErr, cacheErr); err != nil {
		return "", fmt.Errorf("finding the test operator: %w", err)
	}
	source := strings.TrimSpace(string(listed))
	plan, err := migrate.Scan(source)
	if err != nil {
		return "", err
	}
	if len(plan.Problems) > 0 {
		return "", fmt.Errorf("migrating the test operator: %v", plan.Problems)
	}
	dir := filepath.Join(cache, "keelson", fmt.Sprintf("overlay-%.8x", sha256.Sum256(listed)))
	err = os.MkdirAll(dir, 0o755)
	overlay := struct{ Replace map[string]string }{map[string]string{}}
	for _, edit := range plan.Edits {
		migrated := filepath.Join(dir, filepath.Base(edit.File))
		overlay.Replace[edit.File] = migrated
		err = errors.Join(err, atomicfile.Write(migrated, edit.Source, 0o600))
	}
	text, encodeErr := json.Marshal(overlay)
	path := filepath.Join(dir, "overlay.json")
	return path, errors.Join(err, encodeErr, atomicfile.Write(path, text, 0o600))
}

func images(builds []Build) ([]cluster.Image, error) {
	operand, err := buildOperand()
	var operators []string
	for _, build := range builds {
		program, buildErr := buildOperator[build]()
		operators, err = append(operators, program), errors.Join(err, buildErr)
	}
	return []cluster.Image{
		{Ref: OperandImage, Programs: []string{operand}},
		{Ref: OtherOperandImage, Programs: []string{operand}},
		{Ref: OperatorImage, Programs: operators, Shell: true},
		{Ref: BareOperatorImage, Programs: operators},
	}, err
}
