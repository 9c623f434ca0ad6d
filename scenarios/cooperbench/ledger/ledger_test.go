package ledger

import (
	"fmt"
	"testing"

	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/event"
	"ahub/protocol/record"
	"ahub/scenarios/cooperbench/manifest"
	"ahub/scenarios/cooperbench/native"
	"ahub/scenarios/cooperbench/study"
)

func TestContributions(t *testing.T) {
	const base = "func old() {}\n"
	by := func(agent envelope.PeerID, write native.Write) authored {
		write.Path = "/tmp/repo/a.go"
		return authored{agent, write}
	}
	one := by("claude", native.Write{Old: base, New: base + "func one() { first }\n"})
	for name, c := range map[string]struct {
		writes []authored
		final  map[string]string
		want   string
	}{
		"kept":                 {[]authored{one}, map[string]string{"a.go": "  func one() { first }\n"}, "[{claude a.go 2 1 [] []}]"},
		"reverted to the base": {[]authored{one}, nil, "[{claude a.go 2 1 [first one] [func one() { first }]}]"},
		"overwritten under the same name": {
			[]authored{one, by("codex", native.Write{Old: "func one() { first }\n", New: "func one() { second }\n"})},
			map[string]string{"a.go": "func one() { second }\n"},
			"[{claude a.go 2 1 [first] [func one() { first }]} {codex a.go 1 1 [] []}]",
		},
		"taken back by its author": {[]authored{one, by("claude", native.Write{Old: one.New, New: base})}, nil, "[{claude a.go 0 0 [] []}]"},
		"a whole file takes no credit for what was there": {
			[]authored{one, by("codex", native.Write{New: one.New + "var two\n", Whole: true})},
			map[string]string{"a.go": one.New + "var two\n"},
			"[{claude a.go 2 1 [] []} {codex a.go 2 1 [] []}]",
		},
		"deleted by its author": {[]authored{one, by("claude", native.Write{Deleted: true})}, map[string]string{"a.go": ""}, "[{claude a.go 0 0 [] []}]"},
		"moved by the other": {
			[]authored{one, by("codex", native.Write{MovedTo: "/tmp/repo/b.go"})},
			map[string]string{"a.go": "", "b.go": one.New},
			"[{claude b.go 2 1 [] []} {codex b.go 0 0 [] []}]",
		},
		"outside the tree": {[]authored{{"claude", native.Write{Path: "/tmp/notes", New: "x\n"}}}, nil, "[]"},
	} {
		tally := newTally(func(string) string { return base })
		for _, write := range c.writes {
			tally.apply(write)
		}
		if got := fmt.Sprint(tally.against(c.final)); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

// Codex is done at 3 s, and a message of Claude's starts another turn that outlasts Claude's done at 6 s.
func lateTurn() *study.Evidence {
	done := func(at envelope.Millis, task envelope.TaskID) study.Timed[event.Task] {
		return study.Timed[event.Task]{At: at, Event: event.Task{ID: task, Event: record.TaskDone}}
	}
	return &study.Evidence{
		Planned: study.Planned{Key: study.Key{Arm: manifest.Advisory}},
		Record: &study.Record{StoppedAt: 10_500, Outcome: study.Outcome{
			StartedAt: 100, AssignedAt: 1000, EndedAt: 10_000,
			Assignments: []study.Assignment{{Owner: "codex", Task: 1}, {Owner: "claude", Task: 2}},
			Deliveries: []control.Row{{
				Peer: "codex", Route: record.RoutePrompt, CreatedAt: 5900, UpdatedAt: 9000,
				Originals: []envelope.Envelope{{From: "claude", Kind: envelope.KindChat, SentAt: 5000}},
			}},
		}},
		Events: &study.Events{Tasks: []study.Timed[event.Task]{done(4000, 1), done(7000, 2)}},
		Sessions: map[envelope.PeerID]*native.Session{
			"codex": {
				Turns: []native.Turn{{Start: 200, End: 900}, {Start: 1100, End: 4500}, {Start: 6000, End: 9000}},
				Usage: []native.Usage{{At: 800, Tokens: 1, Known: true}, {At: 2000, Tokens: 20, Known: true}, {At: 8000, Tokens: 300, Known: true}},
			},
			"claude": {Turns: []native.Turn{{Start: 1100}}, Usage: []native.Usage{{At: 2000}}},
		},
	}
}

func TestMeasuresKeepTheirWindowsAndUnknownIsNeverZero(t *testing.T) {
	s := newSubject(lateTurn())
	measured := s.measure()
	for name, want := range map[string]string{
		"first_candidate_s": "3", "both_done_s": "6", "active_s": "9", "stopped_s": "0.5", "all_done": "1",
		"codex_turns": "2", "codex_turns_in_task": "1", "codex_turns_after_done": "1", "codex_settled_s": "8",
		"codex_tokens": "320", "codex_tokens_in_task": "20", "codex_session_tokens": "321",
		"late_replies_next_turn": "1", "late_replies_steered": "0",
		"codex_requests": "unknown", "claude_tokens": "unknown", "claude_settled_s": "unknown", "lost_fragments": "unknown",
		"held_back_messages": "does not apply",
	} {
		got := "does not apply"
		if value, applies := measured[name]; value != nil {
			got = fmt.Sprint(*value)
		} else if applies {
			got = "unknown"
		}
		if got != want {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
	if causes := fmt.Sprint(s.details().LateTurns); causes != "map[codex:[chat from claude]]" {
		t.Errorf("the late turns are %s", causes)
	}
}

func TestASummaryKeepsItsPopulationsApart(t *testing.T) {
	attempt := func(end study.End, valid, paired bool, active *float64) *Attempt {
		return &Attempt{Key: study.Key{Arm: manifest.SoloCodex}, End: end, Valid: valid, Paired: paired, Unavailable: "why: detail", Measures: map[string]*float64{"active_s": active}}
	}
	l := &Ledger{Attempts: []*Attempt{
		attempt(study.Completed, true, true, new(10.0)), attempt(study.Completed, true, false, new(20.0)),
		attempt(study.WallTimeout, true, false, new(300.0)), attempt(study.Completed, false, false, nil),
		{Key: study.Key{Arm: manifest.SoloCodex}, Unavailable: "missing: it wrote no record"},
	}}
	l.Attempts[0].Passed, l.Attempts[0].Gold = &[2]bool{true, true}, study.Merge
	l.Attempts[2].Passed, l.Attempts[2].Gold = &[2]bool{true, false}, study.Clash
	s := l.summarize(manifest.SoloCodex)
	stat := s.Measures["active_s"]
	got := fmt.Sprint(*stat.Median, *stat.PairedMedian, *stat.Total, stat.Known, stat.Unknown, s.Timeouts, s.Score, s.ConflictingGold, s.Unavailable)
	if _, counted := s.Measures["claude_tokens"]; counted || got != "15 10 330 3 1 1 {2 1 3} {1 0 1} map[missing:1 why:2]" {
		t.Errorf("the summary is %s, and has Claude's tokens: %v", got, counted)
	}
}
