// Package buildinfo reads the versions that the Go toolchain records in a binary.
package buildinfo

import "runtime/debug"

const unknown = "devel"

// Version returns the git tag or pseudo-version that Wicket was built from.
func Version() string {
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
