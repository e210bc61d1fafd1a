// Package version says which release of Natron this is.
package version

import (
	"runtime"
	"runtime/debug"
	"strings"
)

// number is a variable only so that `make dist VERSION=...` can have the linker set it.
var number = "0.1.0"

// Number returns the release's number.
func Number() string { return number }

// Build says what the program was built from, with what and for what.
func Build() string {
	parts := []string{runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}
	if info, ok := debug.ReadBuildInfo(); ok {
		parts = append(source(info), parts...)
	}
	return strings.Join(parts, ", ")
}

// source names the commit of a checkout, or else the version of a module that was fetched.
func source(info *debug.BuildInfo) (parts []string) {
	for _, setting := range info.Settings {
		switch {
		case setting.Key == "vcs.revision":
			parts = append(parts, "commit "+setting.Value[:min(12, len(setting.Value))])
		case setting.Key == "vcs.modified" && setting.Value == "true":
			parts = append(parts, "modified")
		}
	}
	if parts == nil && strings.HasPrefix(info.Main.Version, "v") {
		return []string{"module " + info.Main.Version}
	}
	return parts
}
