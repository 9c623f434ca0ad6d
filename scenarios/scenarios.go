// Package scenarios holds the simulator's named scenarios.
package scenarios

import "embed"

// Suffix ends the name of a scenario file.
const Suffix = ".scenario"

// Files holds the scenarios, each under its name and Suffix.
//
//go:embed *.scenario
var Files embed.FS
