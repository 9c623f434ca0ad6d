package cockpit_test

import (
	"fmt"
	"net"
	"reflect"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"ahub/protocol/cockpit"
	"ahub/protocol/control"
	"ahub/protocol/tool"
	"ahub/scenarios/hubtest"
)

func TestAClientFollowsTheBoardAcrossACrashUntilItIsRevoked(t *testing.T) {
	h := startHub(t)
	client, ended := h.follow()
	h.awaitTasks(client, 0)
	h.Run("task", "propose", "First")
	h.awaitTasks(client, 1)

	h.Crash()
	hubtest.Eventually(t, "the board is retained", func() bool { return client.Status() == cockpit.Retained })
	h.Up().Run("task", "propose", "Second")
	fetched, err := client.Snapshot(t.Context(), "manual")
	h.check(err)
	if folded := h.awaitTasks(client, 2); !reflect.DeepEqual(folded.Tasks, fetched.Tasks) {
		t.Fatalf("the fold has %+v and the hub %+v", folded.Tasks, fetched.Tasks)
	}

	h.Run("ui", "--revoke")
	hubtest.Eventually(t, "the client stops", func() bool { return len(ended) > 0 })
	if err := <-ended; codeOf(err) != cockpit.Unauthorized || client.Status() != cockpit.Retained {
		t.Fatalf("it ended with %v, and its board is %s", err, client.Status())
	}
	h.Stop()
	h.Up()
	contains(t, h.get("/metrics", h.bearer()), "status 401")
}

func TestADispatchTakesEffectOnceAcrossACrash(t *testing.T) {
	h := startHub(t)
	h.Run("task", "propose", "Tidy up")
	client, _ := h.follow()
	command := cockpit.DispatchCommand{Item: 1, Lane: "test", Prompt: "start with the parser", IdempotencyKey: "k"}
	dispatch := func() cockpit.DispatchAnswer {
		answer, err := client.Dispatch(t.Context(), command)
		h.check(err)
		return answer
	}
	if refused := dispatch(); refused.Accepted || refused.Reason != "no-peer" {
		t.Fatalf("with no peer: %+v", refused.Refused)
	}
	ann := h.Connect("ann")
	first := dispatch()
	contains(t, h.post(cockpit.SnapshotPath, "{}", h.bearer()), `"lane":"test"`, `"assignees":["ann"]`)

	h.Crash()
	h.Up()
	if again := dispatch(); !first.Accepted || *first.Identity.Profile != "ann" || !reflect.DeepEqual(again, first) {
		t.Fatalf("first %+v, then %+v", first.Admitted, again.Admitted)
	}
	h.Run("say", "@ann", "that is all")
	mail := ""
	hubtest.Eventually(t, "ann has read her mail", func() bool {
		mail += ann.Call(tool.Inbox, nil)
		return strings.Contains(mail, "that is all") && h.Peer("ann").Queued == 0
	})
	if told := strings.Count(mail, command.Prompt); told != 1 {
		t.Fatalf("ann was told %d times:\n%s", told, mail)
	}
	command.Prompt = "something else"
	if _, err := client.Dispatch(t.Context(), command); codeOf(err) != cockpit.Malformed {
		t.Fatalf("with the key of another dispatch: %v", err)
	}
}

func TestTheFirstVerdictStands(t *testing.T) {
	h := startHub(t)
	client, _ := h.follow()
	decision := h.askApproval("ls")
	id := h.awaitBoard(client, "an approval", func(b *cockpit.Snapshot) bool { return len(b.Governance.Pending) == 1 }).Governance.Pending[0].ID
	for i, verdict := range []cockpit.Verdict{cockpit.Deny, cockpit.Approve} {
		answer, err := client.Approve(t.Context(), cockpit.ApproveCommand{ID: id, Verdict: verdict, Reason: "not today", IdempotencyKey: fmt.Sprint(i)})
		if h.check(err); answer.Verdict != cockpit.Deny || answer.AlreadySettled != (i > 0) {
			t.Fatalf("answer %d: %+v", i, answer)
		}
	}
	contains(t, decision(), "reject_once", "not today")
	h.awaitBoard(client, "no approval", func(b *cockpit.Snapshot) bool { return len(b.Governance.Pending) == 0 })
}

func TestAClientThatDoesNotReadIsDroppedAndOthersGoOn(t *testing.T) {
	const tasks = 300
	h := startHub(t)
	var proposals []control.Command
	for i := range tasks {
		proposals = append(proposals, control.Propose{Title: fmt.Sprint(i, strings.Repeat(" word", 40))})
	}
	h.send(control.Hello{Role: control.RoleConsole}, proposals...)()
	client, _ := h.follow()
	h.awaitTasks(client, tasks)
	slow := h.dial()
	for range 200 {
		slow.resync(slow.generation)
	}
	h.Run("task", "propose", "One more")
	h.awaitTasks(client, tasks+1)
	hubtest.Eventually(t, "only the slow client is dropped", func() bool {
		metrics := h.get("/metrics", h.bearer())
		return strings.Contains(metrics, "ahub_cockpit_drops_total 1\n") && strings.Contains(metrics, "ahub_cockpit_connections 1\n")
	})
	h.check(client.Dropped())
	contains(t, h.get("/metrics", h.bearer()), `ahub_tasks{state="proposed"} 301`, "ahub_commit_seconds_count", "go_goroutines")
}

func TestAResyncOfAnotherGenerationClosesTheStream(t *testing.T) {
	s := startHub(t).dial()
	s.readUntil(`"snapshot"`)
	s.resync(s.generation + 1)
	if _, _, err := s.Read(t.Context()); websocket.CloseStatus(err) != websocket.StatusPolicyViolation {
		t.Fatal(err)
	}
}

func TestAHubWhosePortIsTakenMovesAndSaysSo(t *testing.T) {
	h := startHub(t)
	h.Stop()
	other, err := new(net.ListenConfig).Listen(t.Context(), "tcp", strings.TrimPrefix(h.Origin, "http://"))
	h.check(err)
	defer other.Close()
	warning := h.Try("up").Stderr
	h.Origin, _, _ = strings.Cut(h.Run("ui", "--no-open"), "/login")
	contains(t, warning, "is taken", h.Origin)
	contains(t, h.get("/metrics", h.bearer()), "status 200")
}
