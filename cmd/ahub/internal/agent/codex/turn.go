package codex

import (
	"slices"
	"time"

	"ahub/protocol/control"
	"ahub/protocol/envelope"
)

// workingInterval thins out the signs of life, which come with every streamed token.
const workingInterval = time.Second

// runningTurn is the turn in progress on the peer's thread.
type runningTurn struct {
	id         string
	answer     string
	concluded  bool // nothing but facts has followed answer
	prolonged  bool // such a fact makes the model speak again, which must not displace answer
	tools      []string
	reportedAt time.Time
}

func (t *runningTurn) say(text string) {
	if t.prolonged {
		text = t.answer + "\n\n" + text
	}
	t.answer, t.concluded = text, true
}

func (a *adapter) runs(id string) bool { return a.turn != nil && a.turn.id == id }

// watchTurn takes a notification about the peer's thread.
func (a *adapter) watchTurn(method string, n notice) {
	switch method {
	case "turn/started":
		a.turnStarted(n.Turn.ID)
	case "turn/completed":
		a.turnEnded(n.Turn)
	case "item/started":
		if a.runs(n.TurnID) && n.Item.isTool() {
			a.turn.tools = append(a.turn.tools, n.Item.ID)
			a.turn.concluded, a.turn.prolonged = false, false
			a.progress(control.ToolStarted, n.Item.ID)
			a.hub.Report(control.Boundary{Phase: control.BeforeTool, Tool: n.Item.ID})
		}
	case "item/completed":
		a.itemCompleted(n.TurnID, n.Item)
	}
	if a.runs(n.TurnID) && len(a.prompts) == 0 && time.Since(a.turn.reportedAt) >= workingInterval {
		a.progress(control.Working, "")
	}
}

func (a *adapter) turnStarted(id string) {
	if a.runs(id) || id == a.lastEnded.ID {
		return
	}
	a.forgetTurn()
	a.turn = &runningTurn{id: id, reportedAt: time.Now()}
	a.hub.Report(control.TurnStarted{Turn: id})
	if !slices.ContainsFunc(a.mail.unechoed, func(h *handOver) bool { return h.looked && (h.turn == "" && !h.doubted || h.turn == id) }) {
		a.boundary(control.Boundary{Phase: control.TurnBegins})
	}
}

func (a *adapter) itemCompleted(turnID string, done item) {
	switch {
	case done.Type == "userMessage":
		if a.runs(turnID) {
			a.turn.concluded = a.turn.concluded && a.offers[done.ClientID] != nil
			a.turn.prolonged = a.turn.concluded
		}
		a.echoed(done.ClientID, turnID)
		a.factsEchoed(done)
	case done.Type == "contextCompaction":
		a.hub.Report(control.SessionStarted{SameTurn: true})
	case !a.runs(turnID): // a command may outlive its turn
	case done.answers():
		a.turn.say(done.Text)
	case done.isTool():
		a.turn.tools = slices.DeleteFunc(a.turn.tools, func(id string) bool { return id == done.ID })
		a.boundary(done.effect()) // first, so that an alarm which it raises is in this boundary's mail
		a.progress(control.ToolEnded, done.ID, done.wrote()...)
	}
}

// progress reports a stage. Every stage closes the hub's prompt, so one that is still open follows.
func (a *adapter) progress(stage control.Stage, tool string, wrote ...string) {
	a.turn.reportedAt = time.Now()
	a.hub.Report(control.Progress{Turn: a.turn.id, Stage: stage, Tool: tool, Wrote: wrote})
	a.reportPrompt()
}

func (a *adapter) turnEnded(ended turn) {
	report := control.TurnEnded{Turn: ended.ID, Ending: control.EndCompleted}
	switch ended.Status {
	case "interrupted":
		report.Ending = control.EndInterrupted
	case "failed":
		report.Ending, report.Reason = control.EndFailed, ended.Error.Message
		switch string(ended.Error.Kind) {
		case `"usageLimitExceeded"`: // before the end, after which the hub would hand more over
			a.hub.Report(control.ReportQuota{Hard: true, MeasuredAt: envelope.At(time.Now())})
			fallthrough
		case `"rateLimitExceeded"`:
			report.Ending = control.EndQuota
		}
	}
	for _, said := range ended.Items {
		if said.answers() {
			report.Answer = said.Text
		}
	}
	if a.runs(ended.ID) {
		if report.Answer == "" || a.turn.prolonged {
			report.Answer = a.turn.answer
		}
		a.turn, a.prompts = nil, nil
	}
	a.lastEnded = turn{ID: ended.ID, Status: ended.Status}
	// The end goes first: a receipt that says "no turn" would close the turn without its answer.
	a.hub.Report(report)
	a.returnUnechoed()
	a.dropUnechoedFacts()
}

// forgetTurn drops a turn that is over although its end was never reported.
func (a *adapter) forgetTurn() {
	if a.turn != nil {
		a.doubtAllIn(a.turn.id, "Codex never reported the end of the turn that it was sent into")
		a.turn, a.prompts = nil, nil
	}
}

func (a *adapter) reportTurnAgain() {
	if a.turn == nil {
		return
	}
	a.hub.Report(control.TurnStarted{Turn: a.turn.id})
	for _, tool := range a.turn.tools {
		a.hub.Report(control.Progress{Turn: a.turn.id, Stage: control.ToolStarted, Tool: tool})
	}
	a.reportPrompt()
}
