package transcript

import (
	"slices"

	"ahub/cmd/ahub/internal/project"
	"ahub/cmd/ahub/internal/seat"
)

// Session is a conversation that one of a project's peers has been in.
type Session struct {
	*Log                // not read yet
	Seat    seat.Record // the latest launch that was in it
	Written bool        // a launcher has seen its file
}

// OfProject returns the sessions of p's Claude and Codex peers, past ones too, each once and the
// latest first. A session that has had no prompt may have no file.
func OfProject(p project.Project) (sessions []Session, err error) {
	seats, err := seat.NewShelf(p).List()
	seen := map[string]bool{}
	for _, launched := range slices.Backward(seats) {
		for _, visit := range slices.Backward(launched.Visits) {
			if !seen[visit.Path] {
				seen[visit.Path] = true
				sessions = append(sessions, Session{Log: Open(launched.Kind, visit.Path), Seat: launched, Written: visit.Written})
			}
		}
	}
	return sessions, err
}
