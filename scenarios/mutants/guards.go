package main

import "ahub/sim"

// guardMutants are the bugs of approvals, budgets, usage and PII turns.
var guardMutants = []mutant{
	{
		name: "approval/expiry-allows", breaks: sim.ApprovalIsExact, file: "approval/approval.go",
		bug:         "a request that nobody answers is allowed",
		snippet:     `a.end(s, r, "expired", control.Decision{`,
		replacement: `a.end(s, r, "expired", control.Decision{Choice: r.Options[0], `,
	},
	{
		name: "approval/answer-misplaced", breaks: sim.ApprovalIsExact, file: "approval/approval.go",
		bug:         "an answer goes to the oldest request, whichever it names",
		snippet:     "	r := a.open[at]\n",
		replacement: "	r := a.open[0]\n",
	},
	{
		name: "budget/use-not-stored", breaks: sim.BudgetNeverOverspent, file: "budget/execution.go",
		bug:         "a restart forgets what a budget has used",
		snippet:     "		b.Used[unit] += amount\n		saveBudget(s, b)\n",
		replacement: "		b.Used[unit] += amount\n",
	},
	{
		name: "peer/scope-misses-later-mail", breaks: sim.BudgetNeverOverspent, file: "peer/worker.go",
		bug:         "a task that joins a running turn is not charged",
		snippet:     "	if !p.Kind.Worker() {\n		return\n	}\n	for _, m",
		replacement: "	if !p.Kind.Worker() || !opens {\n		return\n	}\n	for _, m",
	},
	{
		name: "budget/usage-not-remembered", breaks: sim.UsageCountedOnce, file: "budget/usage.go",
		bug:         "a restart forgets which calls were counted",
		snippet:     "	s.Put(mark)\n",
		replacement: "",
	},
	{
		name: "peer/drain-ignored", breaks: sim.UpgradeKeepsAll, file: "peer/take.go",
		bug:         "a hub that waits for quiet goes on starting turns",
		snippet:     "a.draining && (a.opensTurn(route) || ",
		replacement: "a.draining && (",
	},
	{
		name: "peer/quota-pause-ignored", breaks: sim.QuotaHolds, file: "peer/take.go",
		bug:         "only a person's pause holds mail",
		snippet:     "	if a.peer.Held() {",
		replacement: "	if a.peer.Paused {",
	},
	{
		name: "budget/restart-never-resumes", breaks: sim.Drains, file: "budget/pause.go",
		bug:         "after a restart nothing watches for the reset",
		snippet:     "			a.awaitCheckpoint(s, q)\n		}\n	}\n	a.tickSoon(s)\n",
		replacement: "			a.awaitCheckpoint(s, q)\n		}\n	}\n",
	},
	{
		name: "budget/late-refusal-pauses", breaks: sim.Drains, file: "budget/quota.go",
		bug:         "a refusal that is reported after its reset pauses the peer for five hours",
		snippet:     "report.Hard && !over",
		replacement: "report.Hard || over && false",
	},
	{
		name: "board/pii-turn-finishes-any", breaks: sim.PIIContained, file: "board/board.go",
		bug:         "a PII turn may report on an ordinary task",
		snippet:     " && a.card(change.Target()).PII",
		replacement: "",
	},
	{
		name: "peer/pii-shares-a-batch", breaks: sim.PIIContained, file: "peer/queue.go",
		bug:         "PII travels in one delivery with other mail",
		snippet:     " || e.secret() != rows[0].secret()",
		replacement: "",
	},
}
