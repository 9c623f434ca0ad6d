//go:build clients

package dashboard_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"ahub/protocol/control"
	"ahub/protocol/record"
	"ahub/scenarios/hubtest"
)

// response is a line of a Claude transcript, with 1,000 tokens.
func response(n int, stopReason, block string) string {
	return fmt.Sprintf(`{"type":"assistant","timestamp":%q,"sessionId":"s","message":{"id":"msg_%d","model":"claude-test","stop_reason":%q,"content":[%s],`+
		`"usage":{"input_tokens":900,"cache_creation_input_tokens":0,"cache_read_input_tokens":0,"output_tokens":100}}}`+"\n",
		time.Now().UTC().Format(time.RFC3339Nano), n, stopReason, block)
}

func uses(n int, tool, key, value string) string {
	return response(n, "tool_use", fmt.Sprintf(`{"type":"tool_use","name":%q,"input":{%q:%q}}`, tool, key, value))
}

func TestATasksAgentsAndTheirStepsAppearAsTheyAreWritten(t *testing.T) {
	p := running(t)
	claude, pi := attach(t, p, "claude", record.KindClaude), attach(t, p, "pi", record.KindPi)
	p.Write(".agenthub/state/seats/1.json", fmt.Sprintf(
		`{"peer":"claude","kind":"claude","session":%q,"dir":%q,"startedAt":1,"visits":[{"path":"%[2]s/session.jsonl","since":1}]}`, claude.Session(), p.Dir))
	hubtest.Do(claude, control.TurnStarted{})
	hubtest.Do(pi, control.Propose{Title: "Document the new limits", Owner: "pi"})
	hubtest.Do(claude, control.Propose{Title: "Rate-limit the <b>checkout</b> API", Owner: "claude"})
	pg := open(t, p)
	pg.shows("#crew-1", "pi", "idle", "not observed")
	pg.shows("#crew-2", "<b>checkout</b>", "running", "No activity")

	// No commit follows these.
	transcript := uses(1, "Edit", "file_path", "api/limit.go") + uses(2, "Bash", "command", "go test ./canary") + uses(3, "Agent", "prompt", "canary")
	p.Write("session.jsonl", transcript)
	for id, agent := range map[string]struct{ meta, row string }{
		"a": {`{"spawnDepth":1}`, uses(4, "Grep", "pattern", "rate limit")},
		"b": {`{"spawnDepth":2,"parentAgentId":"a"}`, response(5, "end_turn", `{"type":"text","text":"The limiter has no tests yet."}`)},
	} {
		p.Write("session/subagents/agent-"+id+".meta.json", agent.meta)
		p.Write("session/subagents/agent-"+id+".jsonl", agent.row)
	}
	pg.shows(`#crew-2 [data-depth="0"]`, "claude-test", "3k tokens", "Used Agent")
	pg.shows(`#crew-2 [data-depth="1"]`, "running", "Grep rate limit")
	pg.shows(`#crew-2 [data-depth="2"]`, "succeeded", "The limiter has no tests yet.")
	pg.click(`#crew-2 [data-depth="0"] summary`)
	pg.shows("#crew-2", "Bash go test", "Edit api/limit.go")
	equal(t, "the page has an argument or a prompt", strings.Contains(pg.eval("document.body.innerHTML"), "canary"), false)
	pg.photograph("agents")

	hubtest.Do(claude, control.Finish{Task: 2, Summary: "Done."})
	p.Write("session.jsonl", transcript+response(6, "end_turn", `{"type":"text","text":"It is done."}`))
	pg.shows(`#crew-2 [data-depth="0"]`, "succeeded", "4k tokens", "It is done.")
	p.Run("task", "cancel", "1")
	pg.click("#ended-crews > summary")
	pg.shows("#ended-crews #crew-1", "pi")
}
