package cli

import (
	"runtime"
	"runtime/debug"
)

// versionLine names the version that Go stamped on the build: a tag, or else a commit.
func versionLine() string {
	version := "(devel)"
	if build, ok := debug.ReadBuildInfo(); ok {
		version = build.Main.Version
	}
	return "sluice " + version + " " + runtime.GOOS + "/" + runtime.GOARCH
}
