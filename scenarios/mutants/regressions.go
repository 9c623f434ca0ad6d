package main

import "ahub/sim"

// regressions are bugs that the hub once had, each with the scenario that keeps it out.
var regressions = []mutant{
	{
		name: "regression/request-expires-in-sleep", breaks: sim.NoUnsafeReplay, file: "engine/requests.go",
		scenario:    "retry-after-sleep",
		bug:         "request ids age by the wall clock",
		snippet:     "t.awakeMs += min(max(0, now.Sub(t.lastAt)), longestAwakeGap).Milliseconds()",
		replacement: "t.awakeMs = int64(now)",
	},
	{
		name: "regression/hand-over-stuck", breaks: sim.Drains, file: "engine/recover.go",
		scenario:    "ambiguous-hand-over",
		bug:         "a hand-over in a commit that reported an error is not taken back",
		snippet:     "again = append(again, *reply.Bounce)",
		replacement: "",
	},
	{
		name: "regression/check-stuck", breaks: sim.Drains, file: "engine/recover.go",
		scenario:    "ambiguous-check",
		bug:         "a job in a commit that reported an error is neither run nor failed",
		snippet:     `again = append(again, j.failure("the store failed before it could start"))`,
		replacement: "_ = j",
	},
	{
		name: "regression/retry-never-fits", breaks: sim.Drains, file: "peer/resolve.go",
		scenario:    "oversized-retry",
		bug:         "a retry needs room in the queue for all its messages",
		snippet:     "a.queue.load >= a.settings.QueueCap",
		replacement: "a.queue.load+len(e.Items) > a.settings.QueueCap",
	},
	{
		name: "regression/hop-cap-logged-twice", breaks: sim.NoUnsafeReplay, file: "engine/round.go",
		scenario:    "repeat-past-the-hop-cap",
		bug:         "a refusal that left a trace is not remembered",
		snippet:     " || a.refusal.Code == control.CodeRefused && len(out.changes)+len(out.events) > 0",
		replacement: "",
	},
	{
		name: "regression/late-hello-taken", breaks: sim.Drains, file: "peer/session.go",
		scenario:    "late-hello",
		bug:         "a hello is taken though its process has connected again",
		snippet:     "if a.overtaken(hello) {",
		replacement: "if false {",
	},
	{
		name: "regression/reload-forgets-dials", breaks: sim.Drains, file: "peer/session.go",
		scenario:    "late-hello",
		bug:         "a reload forgets each process's newest connection",
		snippet:     "if !m.Restart {",
		replacement: "if a.peer.Dials = nil; !m.Restart {",
	},
	{
		name: "regression/sweep-during-hand-over", breaks: sim.NoStaleNotice, file: "peer/take.go",
		scenario:    "task-returns-at-hand-over",
		bug:         "a hand-over runs in the same phase as the board's sweep",
		snippet:     "s.AtHandOver(msg.HandOver{})",
		replacement: "s.WhenQuiet(msg.HandOver{})",
	},
	{
		name: "regression/footprint-orphaned", breaks: sim.StoreIsWhole, file: "board/board.go",
		scenario:    "restart-after-tasks",
		bug:         "a footprint that looks empty outlives its task",
		snippet:     "s.Delete(c.footprint.Key())",
		replacement: "if len(c.footprint.Touched)+len(c.footprint.Overlaps) > 0 { s.Delete(c.footprint.Key()) }",
	},
	{
		name: "regression/push-not-repeated", breaks: sim.Drains, file: "peer/journal.go",
		scenario:    "ignored-push",
		bug:         "an ignored push is no longer one once its repeat is not sent",
		snippet:     "h.Route = h.Repeats",
		replacement: "",
	},
	{
		name: "regression/turn-missed-by-snapshot", breaks: sim.NoFalseCredit, file: "turns/turns.go",
		scenario:    "turn-inside-a-snapshot",
		bug:         "a turn that ends during another's first snapshot does not overlap it",
		snippet:     "c.missed = append(c.missed, turn)",
		replacement: "",
	},
	{
		name: "regression/stale-snapshot-taken", breaks: sim.NoFalseCredit, file: "turns/turns.go",
		scenario:    "snapshot-outlives-a-reload",
		bug:         "a snapshot from before a reload is taken for the one that was asked for after it",
		snippet:     "if c.preparing == m.Job.Round {",
		replacement: "if c.preparing != 0 {",
	},
	{
		name: "regression/passive-fills-queue", breaks: sim.Drains, file: "peer/resolve.go",
		scenario:    "passive-notices",
		bug:         "passive notices count toward the cap that a retry must fit under",
		snippet:     "a.queue.load >= a.settings.QueueCap",
		replacement: "a.queue.items >= a.settings.QueueCap",
	},
	{
		name: "regression/quiet-turn-not-steered", breaks: sim.Drains, file: "peer/turn.go",
		scenario:    "quiet-turn",
		bug:         "a turn that refused a steer gets no other, even once it is quiet",
		snippet:     "a.watch.noSteer = false",
		replacement: "",
	},
	{
		name: "regression/restored-lines-unchecked", breaks: sim.NoSilentOverwrite, file: "facts/alarm.go",
		scenario:    "restored-lines",
		bug:         "restored lines are looked for only once their file is seen to change",
		snippet:     "f.unchecked = true",
		replacement: "",
	},
	{
		name: "regression/coverage-note-dropped", breaks: sim.NoFactLost, file: "facts/watcher.go",
		scenario:    "coverage-note",
		bug:         "a second reset of a context drops the note of the first",
		snippet:     "len(w.views)+len(w.notes) > 0",
		replacement: "len(w.views) > 0",
	},
}
