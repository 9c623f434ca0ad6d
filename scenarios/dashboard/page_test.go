//go:build clients

package dashboard_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
	"ahub/scenarios/hubtest"
)

func TestARequestIsReadWholeAndApproved(t *testing.T) {
	p := running(t)
	kimi, pg := attach(t, p, "kimi", record.KindACP), open(t, p)
	card := "#approval-" + ask(t, p, kimi, "ls\x1b[2K\r\u200b"+strings.Repeat("\n", 700)+"rm -r src")
	pg.shows(card, `ls\x1b[2K\r\u200b`, "rm -r src", "701 lines")
	pg.click(card + " [data-allows]")
	pg.shows("#outcome", "to the end of the request")
	equal(t, "open requests", len(p.Status().Approvals), 1)

	pg.eval(find(card+" pre") + ".scrollBy(0, 1e6)")
	pg.click(card + " [data-allows]")
	equal(t, "the choice", hubtest.ResultOf[control.Decision](kimi).Choice, record.AllowOnce)
}

func TestNoOtherAllowMovesUnderThePointer(t *testing.T) {
	p := running(t)
	ann, bob, pg := attach(t, p, "ann", record.KindACP), attach(t, p, "bob", record.KindACP), open(t, p)
	first, second := "#approval-"+ask(t, p, ann, "ls"), "#approval-"+ask(t, p, bob, "rm -r src")
	pg.shows(second, "rm -r src")
	place := find(second) + ".getBoundingClientRect().x"
	before := pg.eval(place)
	pg.click(first + " [data-allows]")
	pg.until(find(first) + ".inert")
	equal(t, "the place of the other request", pg.eval(place), before)

	// Once the pointer has left, the list closes up, and an Allow that has moved takes no click at first.
	pg.eval(fmt.Sprintf(`new MutationObserver((_, watch) => { watch.disconnect(); %s.click() }).observe(%s, {childList: true})`, find(second+" [data-allows]"), find("#decisions")))
	pg.do(chromedp.MouseClickXY(300, 10))
	pg.shows("#outcome", "only just appeared")
	pg.click(second + " [value=reject_once]")
	equal(t, "the choice", hubtest.ResultOf[control.Decision](bob).Choice, record.RejectOnce)
}

func TestADeliveryIsResolved(t *testing.T) {
	p := running(t)
	kimi := attach(t, p, "kimi", record.KindACP)
	loseDelivery(p, kimi, "kimi", "drop the old table")
	pg := open(t, p)
	pg.shows("#messages", "uncertain for kimi")
	pg.click("#decisions [data-opens]")
	pg.write("dialog textarea", "it never read this")
	pg.click("dialog [value=retry]")
	hubtest.Contains(t, hubtest.Do(kimi, control.Take{Route: record.RoutePrompt}).Delivery.Text, "drop the old table")
	hubtest.Contains(t, p.Run("queue", "list", "--json"), "it never read this")
	pg.until(`document.title === "ahub"`)
}

func TestATaskIsProposedAssignedAndReviewedWithItsTitleAsText(t *testing.T) {
	const title = `<img src=x onerror="document.title='run'"><b>bold</b>`
	p := running(t)
	attach(t, p, "ann", record.KindACP)
	bob, pg := attach(t, p, "bob", record.KindACP), open(t, p)
	pg.press("n" + title + "\r")
	pg.shows("#task-1", title, "ann")
	pg.click("#open-1")
	pg.shows("dialog", title)
	equal(t, "elements made of the title", pg.eval(`document.querySelectorAll("img[src=x], #board b, dialog b").length`), "0")
	pg.eval(find("dialog select") + `.value = "bob"`)
	pg.click("dialog .primary")
	pg.shows("#task-1", "bob")

	hubtest.Do(bob, control.Finish{Task: 1, Summary: "made it bold"})
	pg.click("#column-2 #open-1")
	pg.shows("dialog", "made it bold")
	pg.click("dialog [value=approved]")
	pg.shows("#column-3", title)
	equal(t, "the title", p.Board()[0].Title, title)
	equal(t, "the state", p.Board()[0].State, record.Approved)

	pg.click("#pause-ann")
	pg.shows("#peer-ann", "paused")
	pg.click("#pause-ann")
	pg.shows("#peer-ann", "idle")
}

func TestTypingSurvivesUpdatesRefusalsAndARestart(t *testing.T) {
	p := running(t)
	attach(t, p, "bob", record.KindACP)
	pg := open(t, p)
	pg.write("#say", "@nobody half a")
	pg.eval(find("#recipients") + `.value = "bob"`)
	attach(t, p, "ann", record.KindACP)
	pg.shows("#recipients", "ann")
	pg.press(" thought\r")
	pg.shows("#outcome", `peer "nobody"`)
	equal(t, "the message", pg.eval(find("#say")+".value"), "@nobody half a thought")
	equal(t, "its recipient", pg.eval(find("#recipients")+".value"), "bob")

	pg.click("#new-task")
	pg.press("Outlive")
	p.Crash()
	pg.shows("#link", "Stale")
	pg.shows("#outage", "The hub is away")
	pg.press(" the hub\r")
	pg.shows("#refusal", "did not answer")
	p.Up().Run("say", "[FYI] back again")
	pg.shows("#messages", "back again")
	pg.shows("#link", "Live")
	pg.press("\r")
	pg.shows("#task-1", "Outlive the hub")

	p.Run("ui", "--revoke")
	pg.shows("#outage", "run ahub ui")
}

func TestAMessageWhoseAnswerWasLostIsSentOnce(t *testing.T) {
	p := running(t)
	pg := open(t, p)
	pg.eval(`(real => window.fetch = async (...request) => { window.fetch = real; await real(...request); throw new TypeError() })(fetch)`)
	pg.write("#say", "only once\r")
	pg.shows("#outcome", "did not answer")
	p.Crash()
	p.Up().Run("say", "back again")
	pg.shows("#messages", "back again")
	pg.write("#say", "\r")
	pg.until(find("#say") + `.value === ""`)
	equal(t, "messages sent", strings.Count(p.Run("export"), `"type":"envelope"`), 2)
}

func TestNoPIIOrPromptIsPushed(t *testing.T) {
	p := running(t)
	local, kimi, pg := attach(t, p, "local", record.KindLocal), attach(t, p, "kimi", record.KindACP), open(t, p)
	pg.eval(`(window.pushed = "", new WebSocket("ws://" + location.host + "/ui/sections").onmessage = (m) => { pushed += m.data })`)
	post := func(path, body string) string {
		return pg.eval(fmt.Sprintf(`fetch(%q, {method: "POST", headers: {"Content-Type": "application/json"}, body: %q}).then((r) => r.text())`, path, body))
	}
	p.Run("task", "propose", "canary-title "+piiCanary, "--detail", "canary-detail", "--path", "canary-path")
	hubtest.Contains(t, hubtest.Do(local, control.Take{Route: record.RoutePrompt}).Delivery.Text, piiCanary)
	private := ask(t, p, local, "cat canary-payload")
	p.Run("task", "propose", "Plain work", "--owner", "kimi")
	hubtest.Contains(t, post("/api/dispatch", `{"item": 2, "lane": "implement", "prompt": "canary-prompt", "idempotencyKey": "k"}`), `"accepted":true`)
	loseDelivery(p, kimi, "kimi", "look up "+piiCanary)
	matching := ask(t, p, kimi, "grep "+piiCanary)

	for _, id := range []string{private, matching} {
		pg.shows("#approval-"+id, "ahub permit "+id)
		equal(t, "its Allow", pg.eval(find("#approval-"+id+" [data-allows]")), "null")
		hubtest.Contains(t, post("/ui/do", `{"op": "permit", "args": {"id": "`+id+`", "choice": "allow_once"}}`), "does not show this request")
	}
	hubtest.Contains(t, post("/ui/do", `{"op": "task_show", "args": {"task": 1}}`), "does not offer")
	pg.until(fmt.Sprintf("pushed.includes(%q)", matching))
	pushed := pg.eval("pushed")
	hubtest.Contains(t, pushed, "[pii]", "[the prompt of a dispatch]", "[withheld")
	equal(t, "what leaked", regexp.MustCompile(`canary-\w+|`+piiCanary).FindString(pushed), "")
	pg.click("#approval-" + private + " [value=reject_once]")
	equal(t, "the choice", hubtest.ResultOf[control.Decision](local).Choice, record.RejectOnce)
}

func TestATeamAtWork(t *testing.T) {
	tm := atWork(t)
	pg := open(t, tm.Project)
	pg.shows("#cohorts", "silent", "api/errors.go")
	pg.shows("#messages", "held back from claude")
	pg.shows("#peer-kimi", "not read")
	pg.shows("#usage", "not reported", "unknown\n")
	pg.shows("#turns", "1 turn")
	pg.shows("#waiting", "vanished from api/limit.go")
	equal(t, "the recipient at first", pg.eval(find("#recipients")+".value"), "")
	pg.photograph("3-tasks")

	tm.Write("api/limit.go", "package api\n")
	pg.click("#lost-1 button")
	pg.shows("#outcome", "lines are back")
	hubtest.Contains(t, tm.Read("api/limit.go"), "requestsPerMinute")

	hubtest.Do(tm.claude, control.Finish{Task: 1, Summary: "limited"})
	hubtest.Contains(t, hubtest.Do(tm.codex, control.Finish{Task: 2, Summary: "sent"}).Text, "integration requested")
	tm.Crash()
	tm.Up("--turn-free")
	pg.shows("#unresolved-2", "Retry-After")
}

func TestQuotasAndBudgetsThatStopAPeer(t *testing.T) {
	p := running(t)
	codex, claude, pg := attach(t, p, "codex", record.KindCodex), attach(t, p, "claude", record.KindClaude), open(t, p)
	pi := attach(t, p, "pi", record.KindPi)
	hubtest.Do(claude, control.ReportQuota{Windows: []record.Window{{ID: record.Week, Used: 0.1}}, MeasuredAt: envelope.At(time.Now().Add(-3 * time.Hour))})
	hubtest.Do(codex, control.ReportQuota{Windows: []record.Window{{ID: record.FiveHours, Used: 1, ResetsAt: envelope.At(time.Now().Add(time.Hour))}}, Hard: true})
	p.Write("budget.json", `{"id": "night", "kind": "run", "peers": ["pi"], "limits": {"model_calls": 1}}`)
	p.Run("budget", "execution", "configure", "budget.json")
	hubtest.Do(pi, control.Admit{Unit: record.ModelCalls})
	pg.shows("#peer-claude", "was 10%", "stale")
	pg.shows("#waiting", "codex is paused by its quota", "night stops pi")
	pg.photograph("stopped")
	pg.click("#quota-codex button")
	pg.shows("#peer-codex", "idle")
	pg.click("#budget-night button")
	pg.until(`document.title === "ahub"`)
}

func TestAStaleNoticeIsMarked(t *testing.T) {
	p := running(t)
	ann, bob := attach(t, p, "ann", record.KindMCP), attach(t, p, "bob", record.KindMCP)
	hubtest.Do(ann, control.Propose{Title: "one", Owner: "ann", Plan: record.Plan{Paths: []string{"a.go"}}})
	hubtest.Do(bob, control.Propose{Title: "two", Owner: "bob", Plan: record.Plan{Paths: []string{"a.go"}}})
	hubtest.Do(ann, control.Finish{Task: 1, Summary: "done"})
	hubtest.Do(bob, control.Finish{Task: 2, Summary: "done"})
	hubtest.Do(bob, control.Take{Route: record.RouteInbox})
	open(t, p).shows("#messages", "stale, dropped for bob")
}

func TestABoardFromEmptyTo300Tasks(t *testing.T) {
	p := running(t)
	pg := open(t, p)
	pg.shows("main", "Nothing waits on you", "No peers yet", "usage is unknown")
	pg.photograph("empty")
	names := []envelope.PeerID{"claude", "codex", "a-peer-with-a-rather-long-name"}
	peers := []*hubtest.Adapter{attach(t, p, names[0], record.KindClaude), attach(t, p, names[1], record.KindCodex), attach(t, p, names[2], record.KindACP)}
	for i := range 300 {
		owner, proposal := peers[i%3], control.Propose{Title: fmt.Sprintf("Move handler %d to the new router", i+1) + strings.Repeat(", and test it", i%7/5*6), Urgent: i%13 == 0}
		if i%5 > 1 {
			proposal.Owner = names[i%3]
		}
		id := hubtest.Do(owner, proposal).ID
		if i%5 > 2 {
			reviewer := hubtest.Do(owner, control.Finish{Task: id, Summary: "moved"}).Reviewer
			if i%5 > 3 {
				hubtest.Do(peers[slices.Index(names, reviewer)], control.Review{Task: id, Verdict: "approved"})
			}
		}
	}
	pg.shows("#column-3", "Finished 60", "#300", "Latest 50")
	equal(t, "cards", pg.eval(`document.querySelectorAll(".card").length`), "200")
	pg.photograph("300-tasks")

	messages := find("#messages")
	pg.until(fmt.Sprintf("%s.scrollHeight - %[1]s.scrollTop - %[1]s.clientHeight < 4", messages))
	list := find("#column-1 ul")
	pg.eval(list + ".scrollTop = 500")
	pg.eval(find("#open-288") + ".focus({preventScroll: true})")
	hubtest.Do(peers[287%3], control.Finish{Task: 288, Summary: "moved"})
	pg.shows("#column-2", "#288")
	equal(t, "the focus", pg.eval("document.activeElement.id"), "open-288")
	equal(t, "still scrolled", pg.eval(list+".scrollTop > 300"), "true")
	pg.press("\r")
	pg.shows("dialog", "Request changes")
	pg.photograph("review")

	pg.click("#close")
	pg.write("#find", "HANDLER #6")
	pg.press("\r")
	pg.shows("dialog", "Move handler 6 ")
	equal(t, "cards found", pg.eval(`document.querySelectorAll("dialog .card").length`), "1")
	pg.photograph("found")
	pg.click("dialog .card")
	pg.shows("dialog", "#6 Move handler 6", "Assign")
}

func TestTheDemoStaysOpenInTheDashboard(t *testing.T) {
	p, bin := hubtest.New(t, ""), t.TempDir()
	must(t, os.WriteFile(filepath.Join(bin, "xdg-open"), []byte("#!/bin/sh\n"), 0o700))
	p.Env = append(p.Env, "PATH="+bin+":"+os.Getenv("PATH"), "TMPDIR="+t.TempDir())
	demo := p.Start(p.Command("demo", "--ui"))
	demo.Await("stays open")
	link, _, _ := strings.Cut(demo.Output(), "\n")
	pg := visit(t, link)
	pg.shows("#column-3", "Take a name", "Take a greeting")
	pg.shows("#messages", "held back from agent-a")
	pg.shows("#peer-agent-a", "idle")
	pg.photograph("demo")
	must(t, demo.Cmd.Process.Signal(os.Interrupt))
	equal(t, "the exit status", demo.ExitStatus(), 0)
	pg.shows("#link", "Stale")
}
