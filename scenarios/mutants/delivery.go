package main

import "ahub/sim"

// deliveryMutants are the bugs of the engine, the bus and the peers.
var deliveryMutants = []mutant{
	{
		name: "engine/mend-skips-events", breaks: sim.NoAckedMessageLost, file: "engine/recover.go",
		bug:         "the events of a commit that failed but was stored never reach the event file",
		snippet:     "e.load(e.down)",
		replacement: "e.load(false)",
	},
	{
		name: "engine/request-id-not-stored", breaks: sim.NoUnsafeReplay, file: "engine/requests.go",
		bug:         "request ids are remembered only in memory",
		snippet:     "return append(changes, change{key: request.Key(), record: request})",
		replacement: "return changes",
	},
	{
		name: "engine/refused-calls-still-wait", breaks: sim.OneReply, file: "engine/recover.go",
		bug:         "calls that a reload has refused are left waiting",
		snippet:     "clear(e.waiting)",
		replacement: "",
	},
	{
		name: "engine/backlog-keeps-call", breaks: sim.OneReply, file: "engine/recover.go",
		bug:         "a report that was refused while the store failed is answered again when it is replayed",
		snippet:     "append(e.backlog, in.unanswered())",
		replacement: "append(e.backlog, in)",
	},
	{
		name: "engine/failed-job-start-untold", breaks: sim.Drains, file: "engine/writer.go",
		bug:         "a job that cannot start is never reported to its owner",
		snippet:     "w.host.StartTimer(0, j.failure(err.Error()))",
		replacement: "continue",
	},
	{
		name: "bus/notice-unscreened", breaks: sim.PIIContained, file: "bus/publish.go",
		bug:         "the hub screens its private notices for PII instead of its public ones",
		snippet:     "if !m.Private {",
		replacement: "if m.Private {",
	},
	{
		name: "bus/held-chat-not-stored", breaks: sim.NoHeldMessageLost, file: "bus/publish.go",
		bug:         "a message that silence holds back from all its recipients is not stored",
		snippet:     "if len(sent.To)+len(held) > 0 {",
		replacement: "if len(sent.To) > 0 {",
	},
	{
		name: "bus/settled-member-silenced", breaks: sim.SettlementIsFinal, file: "bus/silence.go",
		bug:         "a member that has settled is still silenced",
		snippet:     "m.Owner == from && !m.Settled",
		replacement: "m.Owner == from",
	},
	{
		name: "bus/silence-ignores-sender", breaks: sim.WorkflowNeverHeld, file: "bus/publish.go",
		bug:         "silence depends on the recipient alone, so it holds back the console too",
		snippet:     "a.silences(from, id)",
		replacement: "a.silences(id, id)",
	},
	{
		name: "peer/uncertain-is-resent", breaks: sim.NoUnsafeReplay, file: "peer/journal.go",
		bug:         "a delivery that may have arrived is queued again",
		snippet:     "a.doubt(s, reason, func(other *entry) bool { return other == e })",
		replacement: "a.unsent(s, e, reason)",
	},
	{
		name: "peer/last-delivery-off-by-one", breaks: sim.NoUnsafeReplay, file: "peer/session.go",
		bug:         "a reconnection queues again the last delivery that the client did read",
		snippet:     "e.HandOver.Seq > hello.LastDelivery",
		replacement: "e.HandOver.Seq >= hello.LastDelivery",
	},
	{
		name: "peer/turn-end-completes-unread", breaks: sim.NoAckedMessageLost, file: "peer/turn.go",
		bug:         "a turn's end completes deliveries with no evidence that they arrived",
		snippet:     "h.Received || end.Ending.Failed() && a.inTurn(e)",
		replacement: "h.Received || a.inTurn(e)",
	},
	{
		name: "peer/replaced-session-keeps-tools", breaks: sim.NoStaleGeneration, file: "peer/session.go",
		bug:         "the tools of a session that was replaced are still served",
		snippet:     `caller.Session != "" && caller.Session != a.peer.Session`,
		replacement: "caller.Role == control.RolePeer && caller.Session != a.peer.Session",
	},
	{
		name: "peer/late-end-closes-next-turn", breaks: sim.NoStaleGeneration, file: "peer/turn.go",
		bug:         "the end of an earlier turn closes the running one",
		snippet:     "turn == nil || turn.Native != end.Turn || ",
		replacement: "turn == nil || ",
	},
	{
		name: "peer/standing-cached", breaks: sim.NoStaleNotice, file: "peer/stale.go",
		bug:         "a notice is judged by what its task said in an earlier round",
		snippet:     "if st.round != s.Round() {",
		replacement: "if st.known == nil {",
	},
	{
		name: "peer/settled-row-stays-open", breaks: sim.StoreIsWhole, file: "peer/journal.go",
		bug:         "a settled row is also left among the open ones, and comes back at a restart",
		snippet:     "s.Delete(e.Key())",
		replacement: "",
	},
	{
		name: "peer/rest-never-ends", breaks: sim.Drains, file: "peer/journal.go",
		bug:         "no timer ends the rest after a rejected delivery",
		snippet:     "s.After(retryRest, msg.RetryDue{})",
		replacement: "",
	},
}
