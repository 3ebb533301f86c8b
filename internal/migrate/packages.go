package migrate

import "strings"

const (
	libraryGo = "github.com/openshift/library-go/pkg/operator/"
	keelson   = "github.com/keelson-project/keelson/"
)

// A counterpart is the Keelson package that replaces one of library-go's.
type counterpart struct {
	path string
	// kept lists the identifiers that both packages export.
	kept []string
}

// counterparts is keyed by the path below libraryGo. Every package on either
// side is named after the last element of its path.
var counterparts = map[string]counterpart{
	"revisioncontroller":                   {"revision", []string{"PreconditionFunc", "ReadinessCheckFunc", "RevisionResource"}},
	"staticpod":                            {"staticpod", []string{"Builder", "NewBuilder", "WriteFileAtomic"}},
	"staticpod/certsyncpod":                {"node/certsyncpod", []string{"NewCertSyncControllerCommand"}},
	"staticpod/controller/common":          {"guard", []string{"NewIsSingleNodePlatformFn"}},
	"staticpod/controller/installer":       {"installer", []string{"InstallerPodMutationFunc", "UnrevisionedResource"}},
	"staticpod/controller/revision":        {"revision", []string{"RevisionResource"}},
	"staticpod/installerpod":               {"node/installerpod", []string{"NewInstaller"}},
	"staticpod/prune":                      {"node/prune", []string{"NewPrune"}},
	"staticpod/startupmonitor":             {"node/startupmonitor", []string{"GeneratePodTemplate", "NewCommand", "ReadinessChecker", "WantsNodeName", "WantsRestConfig"}},
	"staticpod/startupmonitor/annotations": {"api", []string{"FallbackForRevision", "FallbackMessage", "FallbackReason"}},
}

// Replaced reports whether an import path is in the part of library-go that Keelson replaces.
func Replaced(importPath string) bool {
	rest, ok := strings.CutPrefix(importPath, libraryGo)
	top, _, _ := strings.Cut(rest, "/")
	return ok && (top == "staticpod" || top == "revisioncontroller")
}

func counterpartOf(importPath string) (counterpart, bool) {
	found, ok := counterparts[strings.TrimPrefix(importPath, libraryGo)]
	return found, ok && Replaced(importPath)
}
