package view

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"ahub/protocol/cockpit"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

const (
	maxAnomalies = 100
	liveSpan     = 15 * time.Minute
	recentSpan   = 24 * time.Hour
)

var lifecycle = func() (l cockpit.Lifecycle) {
	l.Prefix = "status"
	for _, state := range record.TaskStates {
		l.Phases = append(l.Phases, cockpit.Phase{Label: "status:" + string(state), Name: string(state), Terminal: state.Finished(), Queued: state == record.Proposed})
	}
	return l
}()

// sources holds the kinds of peer that protocol 1 has a word for.
var sources = map[record.PeerKind]cockpit.RunSource{record.KindClaude: cockpit.Claude, record.KindCodex: cockpit.Codex}

func timeOf(at envelope.Millis) cockpit.Time { return cockpit.At(at.Time()) }

func timeOrNull(at envelope.Millis) *cockpit.Time {
	if at == 0 {
		return nil
	}
	return new(timeOf(at))
}

func itemOrNull(task envelope.TaskID) *int {
	if task == 0 {
		return nil
	}
	return new(int(task))
}

func (m *Mirror) task(t *record.Task) cockpit.Task {
	shown := cockpit.Task{
		Number: int(t.ID), Title: "[pii]", Kind: cockpit.Issue, State: cockpit.Open, Bucket: bucketOf(t), Lane: new(string(t.Class)),
		Phase: &lifecycle.Phases[slices.Index(record.TaskStates, t.State)], CreatedAt: timeOf(t.Created), UpdatedAt: timeOf(t.Updated),
	}
	if !t.PII {
		shown.Title = m.Policy.Screen(t.Title)
	}
	if t.State.Finished() {
		shown.State = cockpit.Closed
	}
	if t.Urgent {
		shown.Priority = new("urgent")
	}
	if t.Owner != "" {
		shown.Assignees = []string{string(t.Owner)}
	}
	return shown
}

func bucketOf(t *record.Task) cockpit.Bucket {
	switch {
	case t.State == record.Approved:
		return cockpit.Shipped
	case t.State == record.Cancelled:
		return cockpit.Abandoned
	case t.Blocked || t.State == record.ChangesRequested:
		return cockpit.Blocked
	case t.State == record.Proposed:
		return cockpit.Queued
	default:
		return cockpit.InFlight
	}
}

// run shows a peer's running or latest turn under the peer's own name. A run for each turn would
// have to vanish some time, which the protocol can say only with a whole snapshot.
func (m *Mirror) run(peer *record.Peer, now envelope.Millis) (run cockpit.Run, runs bool) {
	turn := cmp.Or(peer.Turn, peer.LastTurn)
	if turn == nil || sources[peer.Kind] == "" {
		return run, false
	}
	seen := max(turn.StartedAt, turn.SpentAt)
	if outcomeOf(turn) != cockpit.UnknownOutcome { // an end that the hub inferred is no sign of life
		seen = max(seen, turn.EndedAt)
	}
	run = cockpit.Run{
		ID: string(peer.ID), Source: sources[peer.Kind], StartedAt: timeOf(turn.StartedAt), UpdatedAt: timeOf(max(seen, turn.EndedAt)),
		Identity: IdentityOf(peer.ID, peer.Kind), Outcome: outcomeOf(turn), Item: itemOrNull(turn.Task),
		Usage:    cockpit.Usage{InputTokens: counter(turn.Input), OutputTokens: counter(turn.Output)},
		Liveness: cockpit.Liveness{State: livenessOf(turn, now.Sub(seen)), Evidence: cockpit.ByTurn, At: new(timeOf(seen))},
	}
	if turn.Model != "" {
		run.Identity.Model = new(m.Policy.Screen(turn.Model))
	}
	if turn.Task != 0 {
		run.LinkedIssues = []cockpit.LinkedIssue{{Number: int(turn.Task), From: cockpit.FromProse}}
	}
	if live := m.readings(peer.ID, now); len(live) > 0 {
		fullest := record.Fullest(live)
		window := windowOf(fullest)
		run.Quota = &cockpit.Quota{
			Source: run.Source, ObservedAt: timeOf(fullest.At), LimitID: &window.Label,
			UsedPercent: &window.UsedPercent, WindowMinutes: &window.WindowMinutes, ResetsAt: window.ResetsAt,
		}
	}
	return run, true
}

// IdentityOf returns what the hub knows of a peer without asking its client.
func IdentityOf(peer envelope.PeerID, kind record.PeerKind) cockpit.Identity {
	return cockpit.Identity{Harness: new(string(kind)), Profile: new(string(peer))}
}

func counter(n *int64) *float64 {
	if n == nil {
		return nil
	}
	return new(float64(*n))
}

func outcomeOf(turn *record.Turn) cockpit.RunOutcome {
	switch ending := control.Ending(turn.Ending); {
	case turn.EndedAt == 0 && turn.Begun:
		return cockpit.Running
	case turn.EndedAt != 0 && ending == "":
		return cockpit.Complete
	case ending.Failed():
		return cockpit.Failed
	default:
		return cockpit.UnknownOutcome
	}
}

// livenessOf leaves a running turn to the watchdog, which sees signs of life that are not stored.
func livenessOf(turn *record.Turn, age time.Duration) cockpit.LivenessState {
	switch {
	case turn.EndedAt == 0 && turn.Quiet:
		return cockpit.Stalled
	case turn.EndedAt == 0 || age <= liveSpan && outcomeOf(turn) != cockpit.UnknownOutcome:
		return cockpit.LiveNow
	case age <= recentSpan:
		return cockpit.Recent
	default:
		return cockpit.Quiet
	}
}

func (m *Mirror) notes(peers []*record.Peer) (notes []string) {
	for _, peer := range peers {
		if sources[peer.Kind] == "" {
			notes = append(notes, fmt.Sprintf("the turns of %s are not among the runs: protocol 1 has no source for %s peers", peer.ID, peer.Kind))
		}
	}
	if len(m.finished) == maxFinishedShown {
		notes = append(notes, fmt.Sprintf("only the newest %d finished tasks are shown", maxFinishedShown))
	}
	return notes
}

func (m *Mirror) anomalies(peers []*record.Peer) (found []cockpit.Anomaly) {
	doubts := inKeyOrder(m.doubts)
	for _, row := range doubts[:min(len(doubts), maxAnomalies)] {
		found = append(found, cockpit.Anomaly{Kind: "delivery-needs-review", Detail: fmt.Sprintf("nobody knows whether %s handled delivery %s", row.Peer, row.ID)})
	}
	if more := len(doubts) - maxAnomalies; more > 0 {
		found = append(found, cockpit.Anomaly{Kind: "delivery-needs-review", Detail: fmt.Sprintf("and %d more", more)})
	}
	for _, lost := range inKeyOrder(m.losses) {
		if m.live[lost.Task] {
			found = append(found, cockpit.Anomaly{Kind: "lost-edit", Item: itemOrNull(lost.Task), Detail: fmt.Sprintf("lines of %s vanished; see case %d", lost.Owner, lost.ID)})
		}
	}
	for _, peer := range peers {
		if peer.Failing() {
			found = append(found, cockpit.Anomaly{Kind: "peer-failing", Detail: string(peer.ID) + " rejects its deliveries"})
		}
	}
	return found
}
