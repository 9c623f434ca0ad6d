// Package replay plays pairs of gold patches through a real hub with scripted agents, and has an
// oracle judge what the hub told them.
package replay

import (
	"fmt"
	"hash/fnv"
	"math/rand/v2"

	"ahub/protocol/config"
)

// pace says when the turn passes from one agent to the other.
type pace int

const (
	whenFinished pace = iota
	everyCall
	anyCall
	anyMoment // also between a tool's hooks and its work
)

// planning says what the agents declare as they accept.
type planning int

const (
	planFiles planning = iota
	planNothing
	planAnyhow // each its files, their directories or nothing
)

// Interleaving is a way for two agents to share a work tree.
type Interleaving struct {
	Name  string
	pace  pace
	plans planning
	stale bool // one write is of the whole file, from a copy without the other's changes
	shell bool // some writes are a shell command's
}

// Interleavings lists them all.
var Interleavings = []Interleaving{
	{Name: "sequential", pace: whenFinished, plans: planFiles},
	{Name: "alternating", pace: everyCall, plans: planNothing},
	{Name: "stale", pace: anyCall, plans: planAnyhow, stale: true},
	{Name: "concurrent", pace: anyMoment, plans: planAnyhow, stale: true, shell: true},
}

// Modes lists the hub's modes.
var Modes = []config.Coordination{config.Advisory, config.TurnFree}

// Case is one play. It decides all that the agents do, and in which order.
type Case struct {
	Task         string              `json:"task"`
	Pair         [2]int              `json:"pair"`
	Mode         config.Coordination `json:"mode"`
	Interleaving string              `json:"interleaving"`
	Seed         uint64              `json:"seed"`
}

// Flags returns what picks this case alone on the command line.
func (c Case) Flags() []string {
	return []string{
		"--task", c.Task, "--pair", fmt.Sprintf("%d,%d", c.Pair[0], c.Pair[1]),
		"--mode", string(c.Mode), "--interleaving", c.Interleaving, "--seed", fmt.Sprint(c.Seed),
	}
}

// random leaves the mode out, so that both modes meet the same edits in the same order.
func (c Case) random() *rand.Rand {
	sum := fnv.New64a()
	fmt.Fprint(sum, c.Task, c.Pair, c.Interleaving)
	return rand.New(rand.NewPCG(c.Seed, sum.Sum64()))
}
