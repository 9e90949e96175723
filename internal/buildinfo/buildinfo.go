// Package buildinfo reads the versions that the Go toolchain records in a binary.
package buildinfo

import "runtime/debug"

const unknown = "devel"

// release is set by the linker in a release build, and never at run time.
var release string

// Version returns the release, git tag or pseudo-version that Wicket was built from.
func Version() string {
	if release != "" {
		return release
	}
	info, ok := debug.ReadBuildInfo()
	if !ok || info.Main.Version == "" || info.Main.Version == "(devel)" {
		return unknown
	}
	return info.Main.Version
}

// Dependency returns the version of a module that is linked in.
func Dependency(path string) string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range info.Deps {
			if module.Path == path {
				return module.Version
			}
		}
	}
	return unknown
}
