package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"ahub/protocol/codec"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
	"ahub/protocol/tool"
)

const (
	finishedTasks = 10_000
	openTasks     = 200
	boardRounds   = 300
	historyTarget = 1.5
)

// team is a hub with an owner and a reviewer, who both read their mail.
type team struct {
	*hub
	owner, reviewer *connection
	proposed        int
	current         envelope.TaskID
}

func startTeam(ctx context.Context, finished int) *team {
	t := &team{hub: startHub(ctx)}
	t.owner, t.reviewer = t.attach(ctx, "owner"), t.attach(ctx, "reviewer")
	console := t.attach(ctx, "")
	for i := range openTasks {
		for range finished / openTasks { // in between, so that the open tasks lie among the finished
			t.propose()
			t.finish()
			t.approve()
		}
		t.proposed++
		console.do(proposal(t.proposed, []envelope.PeerID{"owner", "reviewer"}[i%2]))
	}
	t.readMail()
	return t
}

func proposal(part int, owner envelope.PeerID) control.Propose {
	dir := fmt.Sprintf("src/part%d", part)
	return control.Propose{
		Title: "Validate the input of " + dir, Detail: "Reject empty and oversized values, and name the field in the error.",
		Owner: owner, Plan: record.Plan{Paths: []string{dir + "/input.go", dir + "/input_test.go"}, Symbols: []string{dir + ".Validate"}},
	}
}

func (t *team) propose() {
	t.proposed++
	t.current = decode[control.TaskResult](t.reviewer.do(proposal(t.proposed, "owner"))).ID
}

func (t *team) finish() {
	t.owner.do(control.Finish{Task: t.current, Summary: fmt.Sprintf("Validated the input of part%d; its tests pass.", t.proposed)})
}

func (t *team) approve() {
	t.readMail()
	t.reviewer.do(control.Review{Task: t.current, Verdict: "approved", Note: "It covers both cases."})
}

func (t *team) readMail() {
	t.owner.readMail()
	t.reviewer.readMail()
}

func benchBoard(ctx context.Context) {
	old := startTeam(ctx, finishedTasks)
	defer old.close(ctx)
	fresh := startTeam(ctx, 0)
	defer fresh.close(ctx)
	compare := func(what string, none, many time.Duration) {
		ratio := float64(many) / float64(none)
		report(fmt.Sprintf("%s, %d finished tasks", what, finishedTasks), fmt.Sprintf("%.2f ms, %.2fx the %.2f ms with none", ms(many), ratio, ms(none)),
			fmt.Sprintf("%gx", historyTarget), ratio <= historyTarget)
	}
	ready := func(t *team) func() {
		return func() {
			if rows := strings.Count(string(t.run(ctx, "board", "--ready")), "\n#"); rows != openTasks {
				check(fmt.Errorf("board --ready lists %d tasks", rows))
			}
		}
	}
	listed := alternate(boardRounds/3, ready(fresh), ready(old))
	compare("ahub board --ready", listed[0], listed[1])
	changed := alternate(boardRounds, fresh.propose, fresh.finish, fresh.approve, old.propose, old.finish, old.approve)
	compare("propose", changed[0], changed[3])
	compare("done", changed[1], changed[4])
}

// benchPrompt reports what every session pays for in tokens.
func benchPrompt(ctx context.Context) {
	h := startHub(ctx)
	defer h.close(ctx)
	h.run(ctx, "init")
	client := h.startMCP(ctx, "reader")
	must(fmt.Fprintln(client.in, `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`))
	var listed struct {
		Result struct {
			Tools codec.Raw `json:"tools"`
		} `json:"result"`
	}
	check(codec.Unmarshal(must(client.out.ReadBytes('\n')), &listed))
	report("standing instructions", fmt.Sprintf("%d bytes", len(tool.Instructions)), "", true)
	report("tool list", fmt.Sprintf("%d bytes, %d tools", len(listed.Result.Tools), len(tool.All())), "", true)
	report("AGENTS.md block", fmt.Sprintf("%d bytes", len(must(os.ReadFile(filepath.Join(h.root, "AGENTS.md"))))), "", true)
}
