package cli_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
	"ahub/protocol/tool"
	"ahub/scenarios/hubtest"
)

func TestSayAddressesPeersHoweverTheShellSplitsIt(t *testing.T) {
	p := running(t)
	equal(t, "with no peers", p.Run("say", "anyone?"), "recorded for the console and the log only; no peer was sent it\n")
	ann, bob := p.Connect("ann"), p.Connect("bob")
	matches(t, p.Run("say", "hello", "all"), "^sent to: ann, bob(;|$)")
	p.Run("say", "@Ann: mail me @home")
	p.Run("say", "@ann", "@bob", "never", "--force")
	p.Run("say", "--", "--help")
	p.Run("say", "[FYI]", "only for the log")
	bodies := func(agent *hubtest.Agent) (all string) {
		for _, m := range drain(agent) {
			all += m.body + ";"
		}
		return all
	}
	equal(t, "ann's mail", bodies(ann), "hello all;mail me @home;never --force;--help;")
	equal(t, "bob's mail", bodies(bob), "hello all;never --force;--help;")
}

func TestPauseHoldsMailAcrossARestart(t *testing.T) {
	p := running(t)
	ann := p.Connect("ann")
	contains(t, p.Run("pause", "@ann"), "ann is paused")
	p.Run("say", "@ann", "held")
	p.Crash()
	p.Up()
	contains(t, ann.Call(tool.Inbox, nil), emptyInbox)
	matches(t, p.Run("status"), `^ann +mcp +paused +1 +1 important, oldest queued`)
	contains(t, p.Run("resume", "ann"), "ann is resumed")
	contains(t, ann.Call(tool.Inbox, nil), "held")
	contains(t, p.Refused("stop", "ann"), "--headless")
}

func TestStatusLeadsWithWhatNeedsAPerson(t *testing.T) {
	t.Parallel()
	p := hubtest.New(t, `{"limits": {"important_per_hour": 1}}`).Up()
	matches(t, p.Run("status"), `\AHub for `+regexp.QuoteMeta(p.Dir)+fmt.Sprintf(`: .*pid %d`, p.Status().PID))
	row := uncertainRow(t, p, "ann", "deploy")
	p.Crash()
	p.Up()
	bob := p.Connect("bob")
	bob.Call(tool.Send, args{"text": "[IMPORTANT] one", "to": "ann"})
	matches(t, bob.Refused(tool.Send, args{"text": "[IMPORTANT] two", "to": "ann"}), `^not sent: .*important_per_hour.*wait \d+ s`)

	attention, _, _ := strings.Cut(p.Run("status"), "Hub for")
	contains(t, attention, "Needs attention", "crashed", "ahub queue show "+row.ID, "bob hit a limit")
	command := regexp.MustCompile(`ahub queue resolve .*`).FindString(attention)
	contains(t, p.Wait(p.Program("sh", "-c", command)).Stdout, "is queued again")
	contains(t, p.Connect("ann").Call(tool.Inbox, nil), "deploy")
}

func TestQueueListsShowsAndResolves(t *testing.T) {
	p := running(t)
	equal(t, "empty table", p.Run("queue"), "No deliveries.\n")
	equal(t, "empty JSON", p.Run("queue", "--json"), "[]\n")
	handled, dropped := uncertainRow(t, p, "ann", "one"), uncertainRow(t, p, "bob", "two")
	matches(t, p.Run("queue"), `^`+handled.ID+` +ann +needs_review +\d+ +\S+ +1 from user`)
	lacks(t, p.Run("queue", "--peer", "bob"), handled.ID)
	contains(t, p.Run("queue", "show", handled.ID), "needs_review", "  | one\n", "ahub queue resolve "+handled.ID)

	resolve := []string{"queue", "resolve", handled.ID, "--action", "completed", "--reason", "saw it"}
	equal(t, "resolution", p.Run(resolve...), handled.ID+" is completed\n")
	equal(t, "the same again", p.Run(resolve...), handled.ID+" is completed\n")
	equal(t, "audit", hubtest.JSON[control.Row](p, "queue", "show", handled.ID).Resolution.Reason, "saw it")
	equal(t, "state", hubtest.JSON[control.Resolved](p, "queue", "resolve", dropped.ID, "--action", "discard", "--reason", "old").State, record.Discarded)
	equal(t, "open rows", len(p.Queue("--open")), 0)

	ann := p.Connect("ann")
	for i := range 20 {
		p.Run("say", "@ann", fmt.Sprint(i))
		drain(ann)
	}
	contains(t, p.Run("queue"), "Not shown: 2 older settled rows")
	contains(t, p.Run("queue", "--all"), handled.ID)
}

func TestRefusedResolutionChangesNothing(t *testing.T) {
	p := running(t)
	row := uncertainRow(t, p, "ann", "deploy")
	p.Run("pause", "ann")
	p.Run("say", "@ann", "waiting")
	queued := awaitRow(t, p, "ann", record.Queued)
	snapshot := func() string { return p.Run("queue", "--json") + p.Run("status", "--json") }
	before := snapshot()

	resolve := func(id, reason string, flags ...string) string {
		return p.Refused(append([]string{"queue", "resolve", id, "--action", "retry", "--reason", reason}, flags...)...)
	}
	contains(t, resolve(row.ID, "again", "--revision", fmt.Sprint(row.Revision-1)), "stale revision")
	contains(t, resolve(row.ID, " "), "reason")
	contains(t, resolve(row.ID, strings.Repeat("x", 2001)), "2000")
	contains(t, resolve(queued.ID, "again"), "still queued")
	contains(t, resolve("absent", "again"), "absent")
	equal(t, "journal and status", snapshot(), before)
}

func TestTailFollowsAcrossARestartAndEndsOnInterrupt(t *testing.T) {
	p := running(t)
	p.Run("say", "before")
	tail, lines := p.Start(p.Command("tail")), p.Start(p.Command("tail", "--json"))
	tail.Await("user -> all [important]\n  | before\n")
	lines.Await(`"body":"before"`)
	p.Crash()
	p.Up()
	p.Connect("ann").Call(tool.Send, args{"text": "after", "to": "user"})
	tail.Await("ann -> user [status]\n  | after\n")
	contains(t, tail.Output(), "the hub restarted")
	equal(t, "copies", strings.Count(tail.Output(), "before"), 1)
	_ = tail.Cmd.Process.Signal(os.Interrupt)
	equal(t, "exit status", tail.ExitStatus(), 0)
}

func TestAgentTextCannotSteerTheTerminalOrForgeALine(t *testing.T) {
	const hostile = "start\x1b[2J\u009b1A\u202e\rover\nFORGED user -> all\x07 end"
	p := running(t)
	ann := p.Connect("ann")
	p.Connect("bob")
	tail := p.Start(p.Command("tail"))
	ann.Call(tool.TaskPropose, args{"title": hostile, "detail": hostile, "owner": "ann", "refs": args{"paths": hostile}})
	ann.Call(tool.TaskDone, args{"id": 1, "summary": hostile})
	ann.Call(tool.Send, args{"text": hostile + " last", "to": "bob"})
	tail.Await("end last")
	rows := p.Queue()
	for _, output := range []string{
		tail.Output(), p.Run("board"), p.Run("task", "show", "1"), p.Run("task", "show", "1", "--json"), p.Run("logs"),
		p.Run("queue", "show", rows[len(rows)-1].ID), p.Refused("pause", hostile),
	} {
		contains(t, output, "start")
		equal(t, "output made printable", envelope.Printable(output), output)
		lacks(t, output, "\nFORGED")
	}
	contains(t, hubtest.JSON[control.Task](p, "task", "show", "1").Detail, "\u202e")
}

func TestProjectFlagAndSubdirectoriesFindTheHub(t *testing.T) {
	p := running(t)
	p.Write("deep/down/file", "")
	elsewhere := hubtest.New(t, "")
	equal(t, "root", hubtest.JSON[control.Status](elsewhere, "--project", p.Dir+"/deep/down", "status").Root, p.Dir)
}
