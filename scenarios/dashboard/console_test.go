//go:build clients

package dashboard_test

import (
	"strings"
	"testing"

	"ahub/protocol/control"
	"ahub/protocol/record"
	"ahub/scenarios/clients"
	"ahub/scenarios/hubtest"
)

func console(t *testing.T, p *hubtest.Project) *clients.Terminal {
	t.Helper()
	p.Env = append(p.Env, "LANG=C.UTF-8")
	terminal := clients.NewTerminal(t, p, hubtest.Binary(), "console")
	terminal.Shows("● live")
	return terminal
}

func TestTheConsoleShowsTheTeamAndOutlivesTheHub(t *testing.T) {
	tm := atWork(t)
	terminal := console(t, tm.Project)
	for _, text := range []string{"3 waiting on you", "Rate-limit the", "quota not read", "42%", "held back from claude"} {
		terminal.Shows(text)
	}
	t.Log("\n" + terminal.Screen())
	terminal.Submit("@pi leave go.mod alone")
	terminal.Shows("sent to: pi")
	terminal.Resize(80, 24)
	terminal.Shows("more under Waiting")
	t.Log("\n" + terminal.Screen())

	tm.Crash()
	terminal.Shows("the hub is away")
	tm.Up().Run("say", "[FYI] back \x1b[2J again")
	terminal.Shows(`back \x1b[2J again`)
	terminal.Shows("● live")
	terminal.Press("C-c")
	terminal.Shows(clients.Exited + " 0")
}

func TestTheConsoleAllowsOnlyWhatWasReadAndChosen(t *testing.T) {
	p := running(t)
	kimi, terminal := attach(t, p, "kimi", record.KindACP), console(t, p)
	ask(t, p, kimi, "ls"+strings.Repeat("\n", 70)+"rm -r src")
	terminal.Shows("kimi asks to use bash")
	terminal.Press("C-r")
	terminal.Shows("read to the end")
	terminal.Press("Right", "Right")
	terminal.Shows("[Deny]")
	equal(t, "Allow is offered", strings.Contains(terminal.Screen(), "Allow"), false)
	terminal.Press("PageDown", "Right", "Right")
	terminal.Shows("rm -r src")
	terminal.Shows("[Allow]")
	t.Log("\n" + terminal.Screen())
	terminal.Press("yes allow", "Enter")
	terminal.Shows("Overview")
	equal(t, "open requests", len(p.Status().Approvals), 1)

	terminal.Press("C-r", "PageDown", "Right", "Right", "Enter")
	equal(t, "the choice", hubtest.ResultOf[control.Decision](kimi).Choice, record.AllowOnce)
}

func TestTheConsoleIsForAPersonAtATerminal(t *testing.T) {
	p := running(t)
	hubtest.Contains(t, p.Refused("console"), "needs a terminal")
	kimi := attach(t, p, "kimi", record.KindACP)
	kimi.Send(control.GetOverview{})
	equal(t, "an agent's overview", kimi.Reply().Error.Code, control.CodeForbidden)
	asAgent := p.Command("console")
	asAgent.Env = append(asAgent.Env, "AGENTHUB_PEER_ID=kimi")
	hubtest.Contains(t, p.Wait(asAgent).Stderr, "is for a person")
}
