package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ahub/protocol/control"
	"ahub/protocol/record"
	"ahub/scenarios/hubtest"
)

func TestOnlyPermitAnswersAnApproval(t *testing.T) {
	t.Parallel()
	p := hubtest.New(t, "")
	bin := t.TempDir()
	must(t, os.WriteFile(filepath.Join(bin, "notify-send"), []byte("#!/bin/sh\necho \"$@\" > \"$0.out\"\n"), 0o700))
	p.Env = append(p.Env, "PATH="+bin+":"+os.Getenv("PATH"))
	p.Up()
	kimi := attachAs(t, p, "kimi", record.KindACP)
	kimi.send(control.AskApproval{Key: "1", Tool: "bash", Payload: "rm -r secret\x1b[2K\r\nls", Always: true})
	id := p.AwaitApproval().ID

	p.Run("say", "@kimi", "yes")
	for range 25 {
		p.Run("say", "[FYI] filler")
	}
	shown := []string{`| rm -r secret\x1b[2K\r`, "ahub permit " + id + " allow|always|deny"}
	contains(t, p.Run("status"), shown...)
	tail := p.Start(p.Command("tail"))
	tail.Await(shown[1])
	contains(t, tail.Output(), shown...)
	contains(t, p.Refused("permit", id, "sure"), "allow, always or deny")

	asAgent := func(args ...string) hubtest.Result {
		cmd := p.Command(args...)
		cmd.Env = append(cmd.Env, "AGENTHUB_PEER_ID=kimi")
		return p.Wait(cmd)
	}
	contains(t, asAgent("permit", id, "allow").Stderr, "for the person at the console")
	lacks(t, asAgent("status", "--json").Stdout, "secret")

	contains(t, p.Run("permit", id, "Allow"), "kimi may use bash")
	equal(t, "the choice", resultOf[control.Decision](kimi).Choice, record.AllowOnce)
	contains(t, p.Refused("permit", id, "deny"), "no open approval")
	var desktop []byte
	hubtest.Eventually(t, "the desktop is told", func() bool {
		desktop, _ = os.ReadFile(filepath.Join(bin, "notify-send.out"))
		return strings.Contains(string(desktop), id)
	})
	lacks(t, string(desktop)+p.Run("logs")+p.Run("export"), "secret")
}

func TestALongPayloadMustBeReadAndCannotBeAllowedForGood(t *testing.T) {
	p := running(t)
	kimi := attachAs(t, p, "kimi", record.KindACP)
	kimi.send(control.AskApproval{Key: "1", Tool: "bash", Payload: "ls" + strings.Repeat("\n", 700) + "rm -r src", Always: true})
	id := p.AwaitApproval().ID
	contains(t, p.Run("permit"), "That is not all")
	lacks(t, p.Run("permit"), "allow")
	contains(t, p.Run("permit", id), "| rm -r src", id+" allow|deny")
	contains(t, p.Refused("permit", id, "always"), "no option")
	p.Run("permit", id, "deny")
	equal(t, "the choice", resultOf[control.Decision](kimi).Choice, record.RejectOnce)
}

func TestAnUnattendedHubAllowsOnce(t *testing.T) {
	t.Parallel()
	p := hubtest.New(t, "")
	contains(t, p.Try("up", "--unattended").Stderr, "without asking")
	equal(t, "the choice", do(attachAs(t, p, "kimi", record.KindACP), control.AskApproval{Key: "1", Tool: "bash", Always: true}).Choice, record.AllowOnce)
	contains(t, p.Run("status"), "unattended")
}

func TestTheNameOfAWorkerWithPIIGoesToNoOtherKind(t *testing.T) {
	p := running(t)
	remote, _ := tryAttach(t, p, control.Hello{Peer: "remote", Kind: record.KindLocal})
	contains(t, p.Refused("task", "propose", "Fix 900101-1234567", "--owner", "remote"), "neither loopback nor declared")
	do(remote, control.Leave{})
	local, _ := tryAttach(t, p, control.Hello{Peer: "local", Kind: record.KindLocal, OnPremises: true})
	contains(t, p.Run("task", "propose", "Fix 900101-1234567"), "owner local")
	lacks(t, p.Connect("other").Call("hub_task_show", args{"id": 1}), "900101")
	do(local, control.Leave{})
	for _, hello := range []control.Hello{{Peer: "local", Kind: record.KindLocal}, {Peer: "local", Kind: record.KindMCP, OnPremises: true}} {
		if _, refusal := tryAttach(t, p, hello); refusal == nil || !strings.Contains(refusal.Message, "PII") {
			t.Errorf("%+v: got %v", hello, refusal)
		}
	}
}
