// Package oracle judges a play from what its two agents did and were told. It shares no logic with
// the hub: its rules are those of docs/turn-free.md and docs/tasks.md, and docs/replay.md lists them.
package oracle

import (
	"ahub/protocol/control"
	"ahub/protocol/envelope"
)

// Agent is one of the two. It owns the task of its own number.
type Agent int

// The agents.
const (
	First Agent = iota
	Second
)

// Agents lists both.
var Agents = [2]Agent{First, Second}

// Other returns the agent that a is not.
func (a Agent) Other() Agent { return 1 - a }

// Peer returns its name in the hub.
func (a Agent) Peer() envelope.PeerID { return [2]envelope.PeerID{"ada", "bob"}[a] }

// Task returns its task.
func (a Agent) Task() envelope.TaskID { return envelope.TaskID(a + 1) }

// Tool is a tool's name in Claude Code.
type Tool string

// The tools that can touch a file.
const (
	Read  Tool = "Read"
	Edit  Tool = "Edit"
	Write Tool = "Write"
	Shell Tool = "Bash"
)

func (t Tool) edits() bool { return t == Edit || t == Write }

// Act is what an Entry is about.
type Act string

// The acts, each with the fields that it has beyond Agent.
const (
	Plans      Act = "plans"       // Paths
	IsWoken    Act = "is woken"    // Told: the mail with which the hub starts a turn
	BeginsCall Act = "begins"      // Tool, Path, Told
	Reads      Act = "reads"       // Path, After: the text that it got, Whole
	Writes     Act = "writes with" // Tool, Path, Before, After
	Chats      Act = "chats"       // Told: the hub's answer
	Finishes   Act = "finishes"    // its done was accepted
	Hears      Act = "hears"       // Told
	EndsCall   Act = "ends"        // Tool, Path, Told
)

// Entry is one thing that an agent did or was told.
type Entry struct {
	Agent         Agent
	Act           Act
	Tool          Tool
	Path          string
	Paths         []string
	Before, After string
	Whole         bool
	Told          string
}

// Record is a whole play. Its entries are in the order in which they happened.
type Record struct {
	TurnFree bool
	Entries  []Entry
	Overlaps int                // the hub's overlap events
	Lost     []control.LostEdit // what `ahub lost` lists in the end
}
