// Package attempt is one arm of one case, as it is driven inside its sandbox: a hub, its agents and their two tasks.
package attempt

import (
	"ahub/protocol/envelope"
	"ahub/scenarios/cooperbench/gold"
	"ahub/scenarios/cooperbench/manifest"
	"ahub/scenarios/cooperbench/study"
)

// Paths inside the sandbox. They are the same in every arm, so none tells a model which it is in.
const (
	Tree = "/tmp/repo"
	Bin  = "/tmp/bin"
)

// InstructionsFile is in the fixture, and no part of the submission.
const InstructionsFile = "AGENTS.md"

// Job is the first line on the driver's input. The end of that input interrupts it.
type Job struct {
	Key      study.Key          `json:"key"`
	Manifest *manifest.Manifest `json:"manifest"`
	Models   study.Models       `json:"models"`
	Seed     uint64             `json:"seed"`
	Features [2]Feature         `json:"features"`
	Hidden   string             `json:"hidden"` // a file of hidden tests, for the probe
	// Sessions is the folder in which each client keeps its transcripts.
	Sessions map[envelope.PeerID]string `json:"sessions"`
}

// Feature has its gold changes only for a replayed model.
type Feature struct {
	ID     int           `json:"id"`
	Prompt string        `json:"prompt"`
	Gold   []gold.Change `json:"gold"`
}

// Progress is a line on the driver's output.
type Progress struct {
	Stage   string        `json:"stage"`
	Outcome study.Outcome `json:"outcome"`
}
