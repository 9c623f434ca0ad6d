//go:build clients

package dashboard_test

import (
	"strconv"
	"testing"
	"time"

	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/event"
	"ahub/protocol/record"
	"ahub/scenarios/hubtest"
)

const piiCanary = "900101-1234567"

// patientApprovals keeps a request from expiring on a slow machine.
const patientApprovals = `{"batch_ms": 0, "approvals": {"timeout_s": 600}}`

func running(t *testing.T) *hubtest.Project {
	t.Helper()
	return hubtest.New(t, patientApprovals).Up()
}

func attach(t *testing.T, p *hubtest.Project, name envelope.PeerID, kind record.PeerKind) *hubtest.Adapter {
	t.Helper()
	a, refusal := p.Attach(control.Hello{Peer: name, Kind: kind, OnPremises: kind == record.KindLocal})
	if refusal != nil {
		t.Fatal(refusal)
	}
	return a
}

// ask has a peer ask for an approval, and returns its id.
func ask(t *testing.T, p *hubtest.Project, a *hubtest.Adapter, payload string) (id string) {
	t.Helper()
	before := len(p.Status().Approvals)
	a.Send(control.AskApproval{Key: payload[:2], Tool: "bash", Payload: payload})
	hubtest.Eventually(t, "the request waits", func() bool {
		open := p.Status().Approvals
		if len(open) > before {
			id = open[before].ID
		}
		return id != ""
	})
	return id
}

// loseDelivery leaves a message to a peer in need of review.
func loseDelivery(p *hubtest.Project, a *hubtest.Adapter, name, text string) {
	p.Run("say", "@"+name, text)
	taken := hubtest.Do(a, control.Take{Route: record.RoutePrompt})
	hubtest.Do(a, control.Receipt{Delivery: taken.Delivery.ID, Outcome: control.Uncertain, Reason: "its connection broke during the turn"})
	hubtest.Do(a, control.TurnEnded{Ending: control.EndFailed})
}

// verify opens a turn, in which the hub learns that its context reaches the peer.
func verify(a *hubtest.Adapter) {
	taken := hubtest.Do(a, control.Take{Route: record.RoutePrompt})
	hubtest.Do(a, control.Receipt{Delivery: taken.Delivery.ID, Outcome: control.Received, Turn: "first"})
	hubtest.Do(a, control.TurnStarted{Turn: "first"})
	probe := hubtest.Do(a, control.Boundary{Phase: control.TurnBegins, Via: control.ViaResult})
	hubtest.Do(a, control.FactReceipt{Fact: probe.ID, Fate: control.FactReadBack})
}

// overwrite has a peer's edit tool write a whole file.
func overwrite(p *hubtest.Project, a *hubtest.Adapter, path, content string) {
	hubtest.Do(a, control.Boundary{Phase: control.BeforeTool, Tool: "write", Paths: []string{path}})
	p.Write(path, content)
	hubtest.Do(a, control.Boundary{Phase: control.AfterTool, Tool: "write", Edits: []control.Edit{{Path: path, Content: &content}}})
}

// spend reports a call of a model. Negative tokens are unknown.
func spend(a *hubtest.Adapter, minutesAgo int, tokens int64) {
	usage := event.Usage{Source: "test", ID: strconv.Itoa(minutesAgo), MeasuredAt: envelope.At(time.Now().Add(-time.Duration(minutesAgo) * time.Minute))}
	if tokens >= 0 {
		usage.TotalTokens = &tokens
	}
	hubtest.Do(a, control.ReportUsage{Usage: usage})
}

// team is a turn-free project at work: three tasks, two of them in a silent cohort, and something of most kinds waiting.
type team struct {
	*hubtest.Project
	claude, codex, kimi, pi *hubtest.Adapter
}

func atWork(t *testing.T) team {
	t.Helper()
	p := hubtest.New(t, "")
	p.Dir += "/storefront"
	p.Write(".agenthub/config.json", patientApprovals)
	p.Write("api/limit.go", "package api\n")
	equal(t, "git init", p.Wait(p.Program("git", "init", "--quiet")).Status, 0)
	p.Up("--turn-free")
	tm := team{p, attach(t, p, "claude", record.KindClaude), attach(t, p, "codex", record.KindCodex), attach(t, p, "kimi", record.KindACP), attach(t, p, "pi", record.KindPi)}
	loseDelivery(p, tm.kimi, "kimi", "Rename the billing webhooks before Friday's release.")
	verify(tm.claude)
	verify(tm.codex)
	verify(tm.pi)
	hubtest.Do(tm.claude, control.Propose{Title: "Rate-limit the checkout API", Owner: "claude", Plan: record.Plan{Paths: []string{"api/limit.go", "api/checkout.go"}}})
	hubtest.Do(tm.codex, control.Propose{Title: "Send Retry-After with every 429", Owner: "codex", Plan: record.Plan{Paths: []string{"api/limit.go", "api/errors.go"}}})
	hubtest.Do(tm.pi, control.Propose{Title: "Document the new limits", Owner: "pi", Plan: record.Plan{Paths: []string{"docs/limits.md"}}})
	hubtest.Do(tm.pi, control.Finish{Task: 3, Summary: "Added a table of limits by plan."})
	hubtest.Do(tm.pi, control.TurnEnded{Turn: "first", Ending: control.EndCompleted})
	overwrite(p, tm.claude, "api/limit.go", "package api\n\nconst requestsPerMinute = 600\n")
	overwrite(p, tm.codex, "api/limit.go", "package api\n\nfunc retryAfter() int { return 30 }\n")
	tm.codex.Send(control.Send{To: []envelope.PeerID{"claude"}, Text: "Are you done with limit.go? I need the window length."})
	equal(t, "held back", tm.codex.Reply().Error != nil, true)
	hubtest.Do(tm.claude, control.Send{To: []envelope.PeerID{"user"}, Text: "The limiter is a token bucket per API key. Guests share one per address."})

	in := func(d time.Duration) envelope.Millis { return envelope.At(time.Now().Add(d)) }
	hubtest.Do(tm.claude, control.ReportQuota{Windows: []record.Window{{ID: record.FiveHours, Used: 0.42, ResetsAt: in(150 * time.Minute)}, {ID: record.Week, Used: 0.18, ResetsAt: in(100 * time.Hour)}}})
	hubtest.Do(tm.codex, control.ReportQuota{Windows: []record.Window{{ID: record.FiveHours, Used: 0.71, ResetsAt: in(90 * time.Minute)}}})
	for ago := range 45 {
		spend(tm.claude, ago, int64(4000+ago*ago*7919%21000))
		if ago < 30 {
			spend(tm.codex, ago, int64(2000+ago*ago*6733%14000))
		}
	}
	spend(tm.pi, 3, -1)
	ask(t, p, tm.kimi, "go test ./api/... -run Limit\ngit commit -am 'Rename the webhooks'")
	return tm
}
