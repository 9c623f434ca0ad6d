package cli_test

import (
	"testing"

	"ahub/protocol/record"
	"ahub/protocol/tool"
	"ahub/scenarios/hubtest"
)

func TestNotesReachPrefacesBriefsAndSearches(t *testing.T) {
	p := running(t)
	ann, bob := p.Connect("ann"), p.Connect("bob")
	contains(t, ann.Call(tool.Remember, args{"text": "Timestamps are stored in UTC", "kind": "decision"}), "saved as note 1")
	equal(t, "a note wakes nobody", mail(bob), "")
	p.Run("say", "hello")
	contains(t, mail(bob), "note from ann [decision]: Timestamps are stored in UTC")
	lacks(t, mail(ann), "note from ann")

	claim(ann, "ann")
	p.Run("remember", "--kind", "fail", "--title", "Caching", "--task", "1", "It hid stale\x1b[2J", "timestamps")
	ann.Call(tool.TaskDone, args{"id": 1, "summary": "Rewrote the lexer"})
	contains(t, p.Refused("remember", "--kind", "rumour", "x"), "decision")
	contains(t, p.Refused("remember", "--task", "9", "x"), "#9")

	p.Crash()
	p.Up()
	found := decode[[]record.Note](t, bob.Call(tool.Recall, args{"query": "utc TIMESTAMPS"}))
	equal(t, "hits", len(found), 2)
	equal(t, "best hit", found[0].Kind, record.NoteDecision)
	equal(t, "outcome", hubtest.JSON[[]record.Note](p, "recall", "lexer")[0].Kind, record.NoteOutcome)
	newest := p.Run("recall", "--limit", "1")
	contains(t, newest, "fail by user, on task #1\n  | Caching: It hid stale")
	lacks(t, newest, "\x1b")
	lacks(t, newest, "UTC")
	contains(t, p.Run("recall", "xyz"), "No notes found")

	cy := p.Connect("cy")
	p.Run("task", "propose", "Speed up the lexer", "--owner", "cy")
	contains(t, mail(cy), "Timestamps are stored in UTC", "Rewrote the lexer")
}
