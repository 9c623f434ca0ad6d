// Package build says which ahub this is.
package build

import "runtime/debug"

// version is set for a release, with -ldflags "-X ahub/cmd/ahub/internal/build.version=v1.2.3".
var version string

// Version returns the release's name, or else the one that Go derived from the checkout.
func Version() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
