package manifest

import (
	"slices"

	"ahub/protocol/envelope"
)

// Arm is one condition under which a case is attempted.
type Arm string

// The arms.
const (
	SoloCodex  Arm = "solo-codex"
	SoloClaude Arm = "solo-claude"
	Advisory   Arm = "hub-codex-claude"
	TurnFree   Arm = "hub-turnfree-codex-claude"
	// StaleDelivered is Advisory on a hub that hands over stale notices too.
	StaleDelivered Arm = "hub-codex-claude-stale-deliver"
)

// The agents' peer ids.
const (
	Claude envelope.PeerID = "claude"
	Codex  envelope.PeerID = "codex"
)

// Designs names the sets of arms that are shipped.
var Designs = map[string][]Arm{
	"3":        {SoloCodex, SoloClaude, Advisory},
	"4":        {SoloCodex, SoloClaude, Advisory, TurnFree},
	"ablation": {Advisory, StaleDelivered},
}

var arms = []Arm{SoloCodex, SoloClaude, Advisory, TurnFree, StaleDelivered}

// Agents lists who works in the arm.
func (a Arm) Agents() []envelope.PeerID {
	switch a {
	case SoloCodex:
		return []envelope.PeerID{Codex}
	case SoloClaude:
		return []envelope.PeerID{Claude}
	default:
		return []envelope.PeerID{Codex, Claude}
	}
}

// Has reports whether an agent works in the arm.
func (a Arm) Has(agent envelope.PeerID) bool { return slices.Contains(a.Agents(), agent) }

// Joint reports whether two agents do.
func (a Arm) Joint() bool { return len(a.Agents()) > 1 }

// Owner returns who gets a case's first (0) or second (1) feature. Two agents swap with each case.
func (a Arm) Owner(caseIndex, feature int) envelope.PeerID {
	agents := a.Agents()
	return agents[(caseIndex+feature)%len(agents)]
}

// Order returns the arms as row caseIndex+repeat of a Williams design has them: over its rows each
// arm runs right before each other equally often. An odd number of arms needs mirrored rows too.
func (m *Manifest) Order(caseIndex, repeat int) []Arm {
	n, row := len(m.Arms), caseIndex+repeat
	order := make([]Arm, n)
	for i := range order {
		first := (n - i/2) % n // the first row is 0, 1, n-1, 2, n-2, ...
		if i%2 == 1 {
			first = (i + 1) / 2
		}
		order[i] = m.Arms[(first+row)%n]
	}
	if n%2 == 1 && row/n%2 == 1 {
		slices.Reverse(order)
	}
	return order
}
