package board

import (
	"fmt"
	"slices"
	"strings"

	"ahub/protocol/config"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

var contracts = map[config.Role]string{
	config.Planner:     "planner (split work into tasks)",
	config.Implementer: "implementer (claim or accept with a plan, and report evidence)",
	config.Verifier:    "verifier (run the checks)",
	config.Reviewer:    "reviewer (give verdicts)",
}

// briefing returns what a fresh context of a peer is told beyond the standing instructions.
func (a *Actor) briefing(peer envelope.PeerID) []string {
	var roles, lines []string
	for _, role := range a.Config.Roles[peer] {
		roles = append(roles, contracts[role])
	}
	if len(roles) > 0 {
		lines = []string{"Your roles: " + strings.Join(roles, "; ") + "."}
	}
	return slices.Concat(lines, a.duties(peer), a.recall(peer))
}

// duties lists the tasks that wait for a peer, oldest first.
func (a *Actor) duties(peer envelope.PeerID) (lines []string) {
	const maxTitleChars = 100
	count := 0
	for _, c := range a.live {
		duty := "You own"
		if c.State == record.InReview && c.Reviewer == peer {
			duty = "You review"
		} else if !c.State.Open() || c.Owner != peer {
			continue
		}
		if count++; count <= maxNamedTasks {
			title := "[pii]"
			if !c.PII {
				title = envelope.Clip(a.Policy.Screen(c.Title), maxTitleChars)
			}
			lines = append(lines, fmt.Sprintf("%s task #%d (%s): %q", duty, c.ID, c.State, title))
		}
	}
	if count > maxNamedTasks {
		lines = append(lines, fmt.Sprintf("…and %d more; see hub_task_list.", count-maxNamedTasks))
	}
	return lines
}
