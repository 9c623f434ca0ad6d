package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"ahub/cmd/ahub/internal/console"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

var tabs = []struct {
	name    string
	lines   func(pane) []string
	fromEnd bool // it rests at its last line
}{
	{"Overview", pane.summary, false},
	{"Waiting", pane.waiting, false},
	{"Peers", pane.peers, false},
	{"Board", pane.board, false},
	{"Conversation", pane.conversation, true},
	{"Cohorts", pane.cohorts, false},
	{"Turns", pane.turns, true},
}

// pane turns an overview into lines for the body of the screen.
type pane struct {
	control.Overview
	width, height int
}

// summary has the start of what waits, the peers and the board, and the end of the conversation.
func (p pane) summary() (lines []string) {
	section := func(name string, body []string, room int) {
		if len(body) > room {
			body = append(body[:room-1], faint.Render("… more under "+name+" (tab)"))
		}
		lines = append(append(lines, body...), "")
	}
	room := max(3, (p.height-3)/4)
	section("Waiting", p.waiting(), room)
	section("Peers", p.peers(), room+2)
	section("Board", p.board(), room)
	said := p.conversation()
	return append(lines, said[max(0, len(said)-max(3, p.height-len(lines))):]...)
}

func (p pane) waiting() (lines []string) {
	for _, request := range p.Status.Approvals {
		asks := warning.Render(console.Line(fmt.Sprintf("? %s asks to use %s", request.Peer, request.Tool)))
		lines = append(lines, asks+" (ctrl+r)  "+faint.Render(console.Line(envelope.Clip(request.Payload, p.width))))
	}
	for _, alert := range slices.Concat(console.Decisions(p.Overview), console.Notices(p.Overview)) {
		lines = append(lines, wrap(warning.Render("! ")+alert, p.width)...)
	}
	if len(lines) == 0 {
		return []string{faint.Render("Nothing waits on you.")}
	}
	return lines
}

func (p pane) peers() (lines []string) {
	if len(p.Status.Peers) == 0 {
		return wrap("No peers yet. Start one with `ahub claude` or `ahub codex`.", p.width)
	}
	names := 0
	for _, peer := range p.Status.Peers {
		names = max(names, len(peer.ID))
	}
	for _, peer := range p.Status.Peers {
		state := faint
		switch peer.State {
		case record.Busy:
			state = good
		case record.Paused:
			state = warning
		}
		lines = append(lines, cell(bold.Render(string(peer.ID)), names+2)+cell(state.Render(string(peer.State)), 9)+
			cell(fmt.Sprintf("%d queued", peer.Queued), 12)+p.meters(peer))
	}
	return lines
}

func (p pane) meters(peer control.PeerStatus) string {
	const cells = 8
	var meters []string
	for _, meter := range p.Meters[peer.ID] {
		filled, note := min(max(0, int(meter.Used*cells+0.5)), cells), console.MeterNote(meter, p.At)
		gauge := strings.Repeat("█", filled) + faint.Render(strings.Repeat("░", cells-filled))
		switch {
		case meter.Stale:
			gauge, note = warning.Render("was"), warning.Render(note)
		case meter.AtGate:
			gauge = bad.Render(strings.Repeat("█", filled) + strings.Repeat("░", cells-filled))
		}
		meters = append(meters, fmt.Sprintf("%s %s %.0f%% %s", meter.ID, gauge, 100*meter.Used, faint.Render(note)))
	}
	return cmp.Or(strings.Join(meters, "   "), faint.Render(console.NoMeter(peer)))
}

func (p pane) board() []string {
	width, rows := p.width/len(p.Columns), 0
	for _, column := range p.Columns {
		rows = max(rows, min(column.Count, len(column.Cards)+1))
	}
	lines := make([]string, 1+rows)
	for _, column := range p.Columns {
		lines[0] += cell(bold.Render(column.Name)+faint.Render(fmt.Sprintf(" %d", column.Count)), width)
		for i := range rows {
			text := ""
			if i < len(column.Cards) {
				card := column.Cards[i]
				text = faint.Render(strings.TrimSpace(fmt.Sprintf("#%d %s", card.ID, card.Owner))) + " " + console.Line(card.Title)
				if marks := console.Marks(card); len(marks) > 0 {
					text += warning.Render(" " + strings.Join(marks, ", "))
				}
			} else if i == len(column.Cards) && i < column.Count {
				text = faint.Render(fmt.Sprintf("%d more: ahub board", column.Count-i))
			}
			lines[1+i] += cell(text, width)
		}
	}
	return lines
}

func (p pane) conversation() (lines []string) {
	if len(p.Messages) == 0 {
		return []string{faint.Render("No messages yet. Type one below.")}
	}
	for _, m := range p.Messages {
		heading := faint.Render(clock(m.SentAt)) + " " + bold.Render(string(m.From)) + faint.Render(" to "+console.Audience(m.To))
		for _, setback := range m.Setbacks {
			heading += warning.Render("  " + console.Setback(setback))
		}
		lines = append(lines, heading)
		if m.From == envelope.Hub { // the rest is instructions for a model
			m.Body, _, _ = strings.Cut(m.Body, "\n")
		}
		for _, text := range wrap(envelope.Printable(m.Body), p.width-4) {
			lines = append(lines, faint.Render("  │ ")+text) // so that no body can pass for a heading
		}
	}
	return lines
}

func (p pane) cohorts() []string { return wrap(console.Cohorts(p.Cohorts), p.width) }

func (p pane) turns() (lines []string) {
	if len(p.Turns) == 0 {
		return []string{faint.Render("No turns yet. Each appears here as it runs.")}
	}
	for _, turn := range p.Turns {
		lines = append(lines, faint.Render(clock(turn.StartedAt))+" "+cell(bold.Render(turn.Name), 22)+console.TurnStory(turn, p.At))
	}
	return lines
}

func clock(at envelope.Millis) string { return at.Time().Format(time.TimeOnly) }
