//go:build clients

package clients

import (
	"strings"
	"testing"

	"ahub/protocol/record"
	"ahub/scenarios/hubtest"
	"ahub/scenarios/mockmodel"
)

// permit waits for a request for approval, checks that it shows each of parts, and answers it.
func (r *Rig) permit(option string, parts ...string) {
	r.t.Helper()
	var open []record.Permission
	hubtest.Eventually(r.t, "a person is asked", func() bool {
		open = hubtest.JSON[[]record.Permission](r.Project, "permit")
		return len(open) > 0
	})
	hubtest.Contains(r.t, hubtest.JSON[record.Permission](r.Project, "permit", open[0].ID).Payload, parts...)
	r.Run("permit", open[0].ID, option)
}

func TestHeadlessClaudeRunsOnlyWhatAPersonApproves(t *testing.T) {
	r := New(t, "")
	r.Write("sub/keep", "")
	r.Run("claude", "--headless", "--", "--permission-mode", "manual")
	r.tellClaude("ask", claudeRuns("touch denied"), claudeRuns("cd sub"), claudeRuns("touch approved"), r.claudeWrites("note", "one\ntwo"))
	r.permit("deny", "command: touch denied\n", "cwd: "+r.Dir+"\n")
	r.permit("allow", "command: touch approved\n", "cwd: "+r.Dir+"/sub\n")
	r.permit("allow", "file_path: "+r.Dir+"/note\n", "content: one\n  two\n")
	r.AwaitSettled()
	r.Claude.Sees("a person denied it")
	if r.Exists("denied") || !r.Exists("sub/approved") || r.Read("note") != "one\ntwo" {
		t.Errorf("the denied command ran: %t; the approved one: %t", r.Exists("denied"), r.Exists("sub/approved"))
	}
}

func TestHeadlessCodexRunsOnlyWhatAPersonApproves(t *testing.T) {
	r := New(t, "")
	r.ConfigureCodex("") // so that it asks before an edit too
	r.Run("codex", "--headless")
	r.Run("say", "@codex", r.Codex.Script("ask",
		CodeMode.Escalate("touch denied"), CodeMode.Escalate("touch approved"), CodeMode.AddFile("note", "a line"), mockmodel.Say("done")))
	r.permit("deny", "touch denied", "cwd: "+r.Dir+"\n")
	r.permit("allow", "touch approved")
	r.permit("allow", "add: "+r.Dir+"/note\n", "a line")
	r.AwaitSettled()
	if r.Exists("denied") || !r.Exists("approved") || strings.TrimSpace(r.Read("note")) != "a line" {
		t.Errorf("the denied command ran: %t; the approved one: %t", r.Exists("denied"), r.Exists("approved"))
	}
}
