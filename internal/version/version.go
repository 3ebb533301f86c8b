// Package version says which build of Keelson is running.
package version

import "runtime/debug"

// Version is set by the linker's -X flag, or else is the one that the go command recorded.
var Version string

func init() {
	if Version == "" {
		info, _ := debug.ReadBuildInfo()
		Version = recorded(info)
	}
}

func recorded(info *debug.BuildInfo) string {
	if info == nil || info.Main.Version == "" || info.Main.Version == "(devel)" {
		return "devel"
	}
	return info.Main.Version
}
