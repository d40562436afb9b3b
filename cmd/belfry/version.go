package main

import "runtime/debug"

// release is set by the linker for a release archive.
var release string

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && release == "" {
		return info.Main.Version
	}
	return release
}
