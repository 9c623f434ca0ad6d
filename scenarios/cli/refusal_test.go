package cli_test

import (
	"bufio"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/tool"
	"ahub/scenarios/hubtest"
)

// withMailQueued runs mishap on a hub where one message waits for ann, and checks that ann then
// gets that message and no other.
func withMailQueued(t *testing.T, mishap func(p *hubtest.Project, ann *hubtest.Agent)) {
	t.Helper()
	p := running(t)
	ann := p.Connect("ann")
	sent := decode[control.Sent](t, p.Run("say", "--json", "@ann", "precious"))
	mishap(p, ann)
	if got := drain(ann); !slices.Equal(got, []message{{id: sent.ID, body: "precious"}}) {
		t.Fatalf("ann got %v", got)
	}
}

func TestUnknownPeerIsRefused(t *testing.T) {
	withMailQueued(t, func(p *hubtest.Project, ann *hubtest.Agent) {
		contains(t, p.Refused("say", "@ann", "@nobody", "hello"), "nobody", "ann")
		matches(t, ann.Refused(tool.Send, args{"text": "hello", "to": "nobody"}), "^not sent: .*nobody")
		for _, command := range []string{"pause", "resume", "stop"} {
			contains(t, p.Refused(command, "nobody"), "nobody")
		}
		contains(t, p.Refused("task", "propose", "work", "--owner", "nobody"), "nobody")
		equal(t, "tasks", len(p.Board()), 0)
	})
}

func TestOversizedBodyIsRefused(t *testing.T) {
	withMailQueued(t, func(p *hubtest.Project, _ *hubtest.Agent) {
		bob, longest := p.Connect("bob"), strings.Repeat("é", envelope.MaxBodyChars)
		contains(t, p.Refused("say", "@ann", longest+"é"), "8001", "8000")
		matches(t, bob.Refused(tool.Send, args{"text": longest + "é"}), "^not sent: .*8000")
		matches(t, bob.Refused(tool.Send, args{"text": strings.Repeat("x", 2*control.MaxRequestBytes)}), "^not sent: .*limit")
		p.Run("say", "@bob", longest)
		contains(t, bob.Call(tool.Inbox, nil), longest)
	})
}

func TestMalformedFrameGetsAnError(t *testing.T) {
	withMailQueued(t, func(p *hubtest.Project, _ *hubtest.Agent) {
		path, err := os.Readlink(filepath.Join(p.Dir, ".agenthub/state/hub.sock"))
		if err != nil {
			t.Fatal(err)
		}
		for frame, want := range map[string]control.Code{
			"not json":                control.CodeMalformed,
			"\x00\xff\xfe":            control.CodeMalformed,
			`{"n":1,"op":"teleport"}`: control.CodeMalformed,
			`{"n":1,"op":"hello","args":{"version":"one"}}`:              control.CodeMalformed,
			`{"n":1,"op":"hello","args":{"version":0,"role":"console"}}`: control.CodeVersion,
			strings.Repeat("x", control.MaxRequestBytes+1):               control.CodeMalformed,
		} {
			socket, err := new(net.Dialer).DialContext(t.Context(), "unix", path)
			if err != nil {
				t.Fatal(err)
			}
			_ = socket.SetDeadline(time.Now().Add(hubtest.Patience))
			_, _ = io.WriteString(socket, frame+"\n") // the hub may hang up on a long one
			line, _ := bufio.NewReader(socket).ReadString('\n')
			_ = socket.Close()
			if reply := decode[control.Reply](t, line); reply.Error == nil || reply.Error.Code != want || reply.Error.Message == "" {
				t.Errorf("%.40q got %s", frame, line)
			}
		}
	})
}

func TestBrokenConfigStopsTheStartAndNamesTheLine(t *testing.T) {
	withMailQueued(t, func(p *hubtest.Project, _ *hubtest.Agent) {
		p.Write(".agenthub/config.local.json", "{\n  \"batch_ms\": \"soon\"\n}")
		p.Stop()
		contains(t, p.Refused("up"), "config.local.json, line 2", "batch_ms", "whole number")
		p.Write(".agenthub/config.local.json", "\ufeff{\r\n\"Max_Hops\": 2, // fewer\r\n\"bacth_ms\": 5,\r\n}")
		up := p.Try("up")
		equal(t, "exit status", up.Status, 0)
		contains(t, up.Stdout+up.Stderr, `line 3: unknown key "bacth_ms"`, "batch_ms")
	})
}

func TestSecondUpLeavesTheFirstHubServing(t *testing.T) {
	withMailQueued(t, func(p *hubtest.Project, _ *hubtest.Agent) {
		pid := p.Status().PID
		contains(t, p.Run("up"), "already running")
		contains(t, p.Refused("up", "--foreground"), "already running")
		equal(t, "pid", p.Status().PID, pid)
	})
}

func TestCommandsNameTheWayToStartAMissingHub(t *testing.T) {
	t.Parallel()
	p := hubtest.New(t, "")
	for _, command := range []string{"status", "say hello", "tail", "queue", "board", "pause ann", "task show 1"} {
		contains(t, p.Refused(strings.Fields(command)...), "ahub up")
	}
}

func TestMisuseNamesTheCauseAndTheHelp(t *testing.T) {
	t.Parallel()
	p := hubtest.New(t, "")
	for command, want := range map[string]string{
		"stauts":                 `did you mean "status"`,
		"help stauts":            `did you mean "status"`,
		"task show three":        `"three" is not a task's number`,
		"queue resolve x":        "see `ahub help queue resolve`",
		"say @ann":               "nothing to say",
		"export --since never":   "7d, 24h or 90m",
		"mcp --peer user":        "reserved",
		"mcp --peer Ann!":        "lower-case letters",
		"--project absent board": "no project there",
	} {
		contains(t, p.Refused(strings.Fields(command)...), want)
	}
}

func TestAnAgentsShellHasOnlyThatAgentsRights(t *testing.T) {
	p := running(t)
	p.Connect("ann")
	bob := p.Connect("bob")
	shell := *p
	shell.Env = append(slices.Clone(p.Env), "AGENTHUB_PEER_ID=ann")

	shell.Run("say", "@bob", "from the shell")
	contains(t, bob.Call(tool.Inbox, nil), `message from "ann"`)
	contains(t, shell.Run("task", "propose", "mine", "--owner", "ann"), "task #1: in_progress, owner ann")
	contains(t, shell.Run("board"), "mine")
	for _, command := range []string{"logs", "tail", "export", "report", "init", "demo"} {
		contains(t, shell.Refused(command), "for a person")
	}
	for _, command := range []string{"pause bob", "task cancel 1", "kill", "queue resolve x --revision 1 --action discard --reason r"} {
		shell.Refused(strings.Fields(command)...)
	}
	equal(t, "paused", p.Peer("bob").Paused, false)
}
