package main

import "ahub/sim"

// coordinationMutants are the bugs of turns, cohorts and facts.
var coordinationMutants = []mutant{
	{
		name: "turns/overlap-one-sided", breaks: sim.NoFalseCredit, file: "turns/turns.go",
		bug:         "a running turn is not told of one that starts after it",
		snippet:     "meet(other, turn)",
		replacement: "",
	},
	{
		name: "turns/undo-takes-shared-file", breaks: sim.NoFalseCredit, file: "turns/undo.go",
		bug:         "an undo goes ahead though one of its files changed during another turn too",
		snippet:     "case len(shared) > 0:",
		replacement: "case len(shared) > 1:",
	},
	{
		name: "cohort/settles-mid-turn", breaks: sim.SettlementIsFinal, file: "cohort/cohort.go",
		bug:         "a member settles as its task closes, while its owner's turn still runs",
		snippet:     "inTurn || !heard {",
		replacement: "inTurn && m.Open || !heard {",
	},
	{
		name: "cohort/reload-forms-anew", breaks: sim.SettlementIsFinal, file: "cohort/cohort.go",
		bug:         "a stored cohort is formed anew by the next task to join, and so falls silent again",
		snippet:     "formed: len(stored.Members) > 0, ",
		replacement: "",
	},
	{
		name: "cohort/merge-drops-held", breaks: sim.NoHeldMessageLost, file: "cohort/cohort.go",
		bug:         "a cohort that merges into another leaves its held notices behind",
		snippet:     "msg.Join{Members: c.Members, Held: c.Held}",
		replacement: "msg.Join{Members: c.Members}",
	},
	{
		name: "cohort/untold-notice-ended", breaks: sim.NoHeldMessageLost, file: "cohort/integrate.go",
		bug:         "a done ends held notices that no integration request has carried",
		snippet:     "held.Task == m.Task && held.Carried",
		replacement: "held.Task == m.Task",
	},
	{
		name: "cohort/integrates-while-others-run", breaks: sim.IntegrationFenced, file: "cohort/integrate.go",
		bug:         "an integration counts while another owner is still in its turn",
		snippet:     " && len(f.running) == 0:",
		replacement: ":",
	},
	{
		name: "cohort/target-not-compared", breaks: sim.IntegrationFenced, file: "cohort/integrate.go",
		bug:         "an integration counts though the files changed after its request",
		snippet:     "i.Requests > 0 && same && ",
		replacement: "i.Requests > 0 && ",
	},
	{
		name: "facts/own-edit-skips-others", breaks: sim.NoFactLost, file: "facts/evidence.go",
		bug:         "a peer's own edit moves its view past changes that it was never shown",
		snippet:     "!change.Quotes(edit) || v.base.equals(t.before)",
		replacement: "!change.Quotes(edit) || t.seq > v.seq",
	},
	{
		name: "facts/unknown-writer-excused", breaks: sim.NoSilentOverwrite, file: "facts/alarm.go",
		bug:         "lines that vanish by an unknown hand are taken as removed on purpose",
		snippet:     "return s.lines\n",
		replacement: "return nil\n",
	},
	{
		name: "facts/owned-files-unwatched", breaks: sim.NoSilentOverwrite, file: "facts/observe.go",
		bug:         "a boundary looks only at its own files, and not at those with owners' lines",
		snippet:     "if at.linked == w.linked {",
		replacement: "if at.linked == w.linked && false {",
	},
	{
		name: "trees/conflict-across-trees", breaks: sim.TreesStayApart, file: "board/conflict.go",
		bug:         "a change to a file is an edit conflict for those who changed it in another work tree",
		snippet:     " || a.apart(other.Owner, turn.Peer)",
		replacement: "",
	},
	{
		name: "trees/silent-across-trees", breaks: sim.TreesStayApart, file: "board/cohort.go",
		bug:         "owners in different work trees are kept from writing to each other",
		snippet:     "if a.apart(id, owners[0]) {",
		replacement: "if false {",
	},
	{
		name: "trees/only-main-observed", breaks: sim.TreesStayApart, file: "facts/observe.go",
		bug:         "a peer in a linked worktree is shown the changes of the main one",
		snippet:     "Linked: l.linked, ",
		replacement: "",
	},
	{
		name: "facts/latest-change-credited", breaks: sim.NoFalseCredit, file: "facts/evidence.go",
		bug:         "an edit that explains no change is credited with the file's latest one",
		snippet:     "t := f.explainedBy(edit, call.seqs[f.path])",
		replacement: "t := f.explainedBy(edit, call.seqs[f.path])\nif n := len(f.transitions); t == nil && n > 0 { t = f.transitions[n-1] }",
	},
}
