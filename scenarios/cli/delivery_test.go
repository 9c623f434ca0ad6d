package cli_test

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"ahub/protocol/envelope"
	"ahub/protocol/record"
	"ahub/protocol/tool"
	"ahub/scenarios/hubtest"
)

func TestIgnoredPushStaysPendingAndTheInboxReturnsIt(t *testing.T) {
	p := running(t)
	ann := startRaw(t, p, "--peer", "ann", "--channel")
	contains(t, string(ann.read().Result.Capabilities), `"claude/channel"`)
	p.Run("say", "@ann", "pushed")

	push := ann.read()
	equal(t, "method", push.Method, "notifications/claude/channel")
	meta := push.Params.Meta
	equal(t, "meta", fmt.Sprint(meta["source"], meta["sources"], meta["kind"], meta["priority"]), "useruserchatimportant")
	equal(t, "message", messagesIn(push.Params.Content)[0], message{id: meta["message_id"], body: "pushed"})
	equal(t, "row", awaitRow(t, p, "ann", record.Dispatching).ID, meta["delivery_id"])
	status := p.Run("status")
	contains(t, status, "1 hand-over unconfirmed")
	lacks(t, status, "delivered")

	contains(t, ann.call(tool.Inbox, nil), "pushed")
	equal(t, "inbox", ann.call(tool.Inbox, nil), emptyInbox)
	equal(t, "row", awaitRow(t, p, "ann", record.Completed).ID, meta["delivery_id"])
}

func TestDeliveryDoneCompletesOnlyWhatThisConnectionWasHanded(t *testing.T) {
	p := running(t)
	ann, bob := connectRaw(t, p, "--peer", "ann", "--channel"), connectRaw(t, p, "--peer", "bob", "--channel")
	p.Run("say", "first")
	first, bobs := ann.read().Params.Meta, bob.read().Params.Meta
	p.Run("say", "@ann", "second")
	second := ann.read().Params.Meta
	done := func(c *rawClient, delivery, generation map[string]string) string {
		return c.call(tool.DeliveryDone, args{"delivery_id": delivery["delivery_id"], "delivery_generation": generation["delivery_generation"]})
	}

	before := p.Run("queue", "--json")
	matches(t, done(bob, first, first), "^error: ")
	matches(t, done(bob, first, bobs), "^error: ")
	matches(t, done(ann, first, bobs), "^error: .*generation")
	matches(t, done(ann, map[string]string{"delivery_id": first["message_id"]}, first), "^error: ")
	equal(t, "journal", p.Run("queue", "--json"), before)

	equal(t, "result", done(ann, first, first), "delivery "+first["delivery_id"]+" completed")
	equal(t, "completed row", awaitRow(t, p, "ann", record.Completed).ID, first["delivery_id"])
	equal(t, "open row", awaitRow(t, p, "ann", record.Dispatching).ID, second["delivery_id"])

	p.Crash()
	p.Up()
	matches(t, done(ann, second, second), "^error: .*generation")
	equal(t, "uncertain row", awaitRow(t, p, "ann", record.NeedsReview).ID, second["delivery_id"])
}

func TestRecipientDiesBeforeItAcknowledges(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			p := running(t)
			ann := connectRaw(t, p, "--peer", "ann")
			p.Run("say", "@ann", "deploy")
			id := envelope.DeliveriesIn(ann.call(tool.Inbox, nil))[0]
			_ = ann.Cmd.Process.Signal(signal)

			row := awaitRow(t, p, "ann", record.NeedsReview)
			equal(t, "id", row.ID, id)
			equal(t, "body", row.Originals[0].Body, "deploy")

			again := p.Connect("ann")
			p.Run("say", "@ann", "later")
			next := again.Call(tool.Inbox, nil)
			contains(t, next, "later", id)
			lacks(t, next, "deploy")
		})
	}
}

func TestNextCallOrCleanExitIsTheReceipt(t *testing.T) {
	p := running(t)
	ann := p.Connect("ann")
	p.Run("say", "@ann", "one")
	ann.Call(tool.Inbox, nil)
	awaitRow(t, p, "ann", record.Accepted)
	ann.Call(tool.TaskList, nil)
	equal(t, "open rows after the next call", len(p.Queue("--open")), 0)

	p.Run("say", "@ann", "two")
	contains(t, ann.Call(tool.Inbox, nil), "two")
	ann.Close()
	equal(t, "open rows after the exit", len(p.Queue("--open")), 0)
	equal(t, "state", p.Peer("ann").State, record.Offline)
}

func TestReportArrivesWhenItsSenderStopsInTheSameInstant(t *testing.T) {
	p := running(t)
	lead := p.Connect("lead")
	const workers = 10
	for i := range workers {
		worker := startRaw(t, p, "--peer", fmt.Sprint("worker-", i))
		if i%2 == 1 {
			_ = worker.stdout.Close()
		}
		worker.begin(tool.Inbox, args{"wait_s": 3600})
		worker.begin(tool.Send, args{"text": fmt.Sprint("report ", i), "to": "lead"})
		_ = worker.stdin.Close()
		equal(t, "exit status", worker.ExitStatus(), 0)
	}
	equal(t, "reports", len(drain(lead)), workers)
}

func TestResultThatCannotBeWrittenIsQueuedAgain(t *testing.T) {
	p := running(t)
	ann := connectRaw(t, p, "--peer", "ann")
	p.Run("say", "@ann", "keep me")
	_ = ann.stdout.Close()
	ann.begin(tool.Inbox, nil)
	awaitRow(t, p, "ann", record.Failed)
	_ = ann.stdin.Close()
	ann.ExitStatus()
	contains(t, p.Connect("ann").Call(tool.Inbox, nil), "keep me")
}

func TestCancelledWaitTakesNothing(t *testing.T) {
	p := running(t)
	ann := connectRaw(t, p, "--peer", "ann")
	for _, text := range []string{"after the first call", "after a later one"} { // the server runs them in different ways
		ann.begin(tool.Inbox, args{"wait_s": 3600})
		ann.cancel()
		equal(t, "the id of the next answer", ann.read().ID, ann.lastID)
		p.Run("say", "@ann", text)
		contains(t, ann.call(tool.Inbox, args{"wait_s": 30}), text)
	}
}

func TestCancellationThatCrossesTheResultNeedsReview(t *testing.T) {
	p := running(t)
	ann := connectRaw(t, p, "--peer", "ann")
	p.Run("say", "@ann", "perhaps dropped")
	ann.call(tool.Inbox, nil)
	ann.cancel()
	ann.call(tool.TaskList, nil)
	contains(t, awaitRow(t, p, "ann", record.NeedsReview).Reason, "cancelled")
}

func TestSenderHearsWhyARecipientCannotBeReached(t *testing.T) {
	p := running(t)
	p.Connect("gone").Close()
	ann, held := p.Connect("ann"), p.Connect("held")
	p.Run("pause", "held")
	sent := ann.Call(tool.Send, args{"text": "hello", "to": []string{"gone", "held"}})
	matches(t, sent, `^sent to: gone, held; queued for gone: .*offline.*; queued for held: .*paused`)
	contains(t, p.Connect("gone").Call(tool.Inbox, nil), "hello")
	contains(t, held.Call(tool.Inbox, nil), emptyInbox, "paused")
}

func TestEndlessExchangeStopsAtTheHopCap(t *testing.T) {
	p := running(t)
	speaker, listener := p.Connect("ann"), p.Connect("bob")
	speaker.Call(tool.Send, args{"text": "ping", "to": "bob"})
	const maxHops = 8
	for hop := 1; hop <= maxHops; hop++ {
		listener.Call(tool.Send, args{"text": "pong", "reply_to": drain(listener)[0].id})
		speaker, listener = listener, speaker
	}
	matches(t, listener.Refused(tool.Send, args{"text": "pong", "reply_to": drain(listener)[0].id}), `^not sent: .*hop cap of 8`)
	equal(t, "inbox", speaker.Call(tool.Inbox, nil), emptyInbox)
}

func TestLongBacklogComesInBoundedDeliveries(t *testing.T) {
	p := running(t)
	ann, bob := p.Connect("ann"), p.Connect("bob")
	const backlog = 200
	for i := range backlog {
		ann.Call(tool.Send, args{"text": fmt.Sprintf("%d\n%s", i, strings.Repeat("x", 7900)), "to": "bob"})
	}
	first := bob.Call(tool.Inbox, nil)
	if len(first) > 32_000 {
		t.Errorf("a delivery of %d bytes", len(first))
	}
	contains(t, first, fmt.Sprint(backlog-len(messagesIn(first)), " more"), tool.Inbox)
	all := append(messagesIn(first), drain(bob)...)
	equal(t, "messages", len(all), backlog)
	for i, m := range all {
		equal(t, "order", m.body, fmt.Sprint(i))
	}
}

func TestLiveServerRidesOutARestart(t *testing.T) {
	p := running(t)
	ann, bob := p.Connect("ann"), connectRaw(t, p, "--peer", "bob")
	bob.begin(tool.Inbox, args{"wait_s": 3600})
	p.Crash()
	p.Up()
	ann.Call(tool.Send, args{"text": "back again", "to": "bob"})
	contains(t, bob.read().Result.Content[0].Text, "back again")

	p.Stop()
	matches(t, ann.Refused(tool.Send, args{"text": "anyone?"}), "^not sent: the hub is not running")
	p.Up()
	equal(t, "inbox", bob.call(tool.Inbox, nil), emptyInbox)
	hubtest.Eventually(t, "the receipt settles the row", func() bool { return len(p.Queue("--open")) == 0 })
}
