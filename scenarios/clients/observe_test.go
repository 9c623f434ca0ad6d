//go:build clients

package clients

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"ahub/protocol/observation/agents"
	"ahub/protocol/observation/governance"
	"ahub/protocol/observation/run"
	"ahub/protocol/observation/tree"
	"ahub/protocol/observation/usage"
	"ahub/protocol/record"
	"ahub/scenarios/hubtest"
	"ahub/scenarios/mockmodel"
)

const (
	canary        = "canary"
	tokensPerCall = mockmodel.InputTokens + mockmodel.OutputTokens
)

// lineage is an agent of the run below: its task, its ancestors from the root on, and its model calls.
type lineage struct {
	task  int64
	depth int
	calls int64
}

// Claude has task 1, with a subagent that has its own. Codex has task 2 in code mode, where a child
// starts with a copy of its parent's history, and task 3 with direct tools.
var workedAs = []lineage{{1, 0, 5}, {1, 1, 3}, {1, 2, 2}, {2, 0, 6}, {2, 1, 2}, {3, 0, 4}, {3, 1, 1}}

func workWithSubagents(t *testing.T) *Rig {
	t.Helper()
	r := New(t, `{"roles": {"claude": ["implementer"], "codex": ["implementer"], "direct": ["implementer"]}}`)
	r.Write("notes.txt", "The "+canary+" of a tool's output.\n")
	outside := filepath.Join(r.Home, canary+"-dir", canary+".txt")
	r.WriteHome(canary+"-dir/"+canary+".txt", "Elsewhere.\n")
	r.Run("claude", "--headless", "--unattended", "--", "--effort", "high")
	r.Run("codex", "--headless", "--unattended")
	r.Run("codex", "--headless", "--unattended", "--as", "direct", "--", "-m", string(DirectTools))

	delegate := func(name string, steps ...mockmodel.Step) mockmodel.Step {
		return mockmodel.Use("Agent", hubtest.Args{
			"description": "The " + canary, "run_in_background": false, "prompt": "The " + canary + " of a prompt. " + r.Claude.Script(name, steps...),
		})
	}
	read := mockmodel.Use("Read", hubtest.Args{"file_path": filepath.Join(r.Dir, "notes.txt")})
	read.Text = "I will read the notes. Then the " + canary + "."
	spawn := func(namespace string, args hubtest.Args) mockmodel.Step {
		return mockmodel.Step{Call: &mockmodel.Call{Namespace: namespace, Name: "spawn_agent", Input: args}}
	}
	metered := CodeMode.Shell("git status " + canary + "; cat notes.txt")
	metered.Header = http.Header{
		"X-Codex-Primary-Used-Percent": {"42"}, "X-Codex-Primary-Window-Minutes": {"300"},
		"X-Codex-Primary-Reset-At": {strconv.FormatInt(time.Now().Add(time.Hour).Unix(), 10)},
	}
	// A Codex parent's turn would be prolonged by a child that reports during its last call.
	afterChild := func(step mockmodel.Step, name string) mockmodel.Step {
		release := make(chan struct{})
		step.Hold = release
		go func() {
			defer close(release)
			for t.Context().Err() == nil && !strings.Contains(r.rollouts(), `"last_agent_message":"`+name) {
				time.Sleep(20 * time.Millisecond)
			}
		}()
		return step
	}
	for _, task := range []struct{ owner, script string }{
		{"claude", r.Claude.Script("lead", read, mockmodel.Use("Read", hubtest.Args{"file_path": outside}),
			delegate("helper", claudeRuns("cat notes.txt"), delegate("inner", claudeRuns("echo "+canary))),
			mockmodel.Use("mcp__agent-hub__hub_task_done", hubtest.Args{"id": 1, "summary": "The " + canary}), mockmodel.Say("It is done."))},
		{"codex", r.Codex.Script("coded", metered, CodeMode.AddFile("greeting.txt", canary),
			spawn("collaboration", hubtest.Args{"task_name": canary, "message": r.Codex.Script("fork", CodeMode.Shell("ls"), mockmodel.Say("The fork is done."))}),
			afterChild(CodeMode.Shell("true"), "The fork"),
			CodeMode.Hub("hub_task_done", hubtest.Args{"id": 2, "summary": "The " + canary}), mockmodel.Say("It is done."))},
		{"direct", r.Codex.Script("direct",
			spawn("multi_agent_v1", hubtest.Args{"message": canary + " " + r.Codex.Script("child", mockmodel.Say("The child is done."))}),
			afterChild(DirectTools.Shell("true"), "The child"),
			DirectTools.Hub("hub_task_done", hubtest.Args{"id": 3, "summary": "The " + canary}), mockmodel.Say("It is done."))},
	} {
		r.Run("task", "propose", "implement", "Feed the "+canary, "--detail", "The "+canary+" of a prompt. "+task.script, "--owner", task.owner)
		hubtest.Eventually(t, task.owner+" has handed its task in", func() bool {
			board := r.Board()
			return !board[len(board)-1].State.Open()
		})
		r.AwaitSettled()
	}
	return r
}

func (r *Rig) rolloutFiles() []string {
	files, _ := filepath.Glob(filepath.Join(r.Home, ".codex/sessions/*/*/*/*.jsonl"))
	return files
}

func (r *Rig) rollouts() string {
	var all strings.Builder
	for _, file := range r.rolloutFiles() {
		content, _ := os.ReadFile(file)
		all.Write(content)
	}
	return all.String()
}

// observed returns a complete document that its reader accepts, and that holds nothing private.
func observed[T any](r *Rig, read func([]byte) (T, error), args ...string) T {
	r.t.Helper()
	printed := r.Run(append([]string{"observe"}, args...)...)
	private := []string{canary, r.Dir, r.Home, "made-up", "PLAY:"}
	_ = filepath.WalkDir(r.Home, func(path string, _ os.DirEntry, _ error) error {
		if name, is := strings.CutSuffix(filepath.Base(path), ".jsonl"); is && len(name) > 16 && args[0] != "run" {
			private = append(private, name[len(name)-12:]) // the end of a native id
		}
		return nil
	})
	for _, text := range private {
		if strings.Contains(strings.ToLower(printed), strings.ToLower(text)) {
			r.t.Errorf("ahub observe %s shows %q:\n%s", args[0], text, printed)
		}
	}
	document, err := read([]byte(printed))
	if err != nil {
		r.t.Fatalf("ahub observe %s: %v\n%s", args[0], err, printed)
	}
	return document
}

func lineagesOf(t *testing.T, rows []agents.Observation) (found []lineage) {
	t.Helper()
	for _, row := range rows {
		tokens := row.Cost.RunTokens.Measurement
		if tokens == nil || *tokens.Input*mockmodel.OutputTokens != *tokens.Output*mockmodel.InputTokens {
			t.Fatalf("the tokens of an agent of task %d: %+v", row.IssueNumber, row.Cost.RunTokens)
		}
		agent := lineage{task: row.IssueNumber, calls: *tokens.Input / mockmodel.InputTokens}
		for parent := row.Parent.Value; parent != nil; agent.depth++ {
			parent = rows[slices.IndexFunc(rows, func(o agents.Observation) bool { return o.AgentID == *parent })].Parent.Value
		}
		found = append(found, agent)
	}
	return found
}

func checkTree(t *testing.T, snapshot tree.Snapshot) {
	t.Helper()
	var all []tree.Agent
	for _, issue := range snapshot.Issues {
		all = append(all, issue.Dispatches[0].Agents...)
	}
	if len(all) != len(workedAs) {
		t.Fatalf("the tree has %d agents, want %d", len(all), len(workedAs))
	}
	var did []string
	for i, agent := range all {
		want := workedAs[i]
		if !agents.Is(agent.TokenUsage.UsedTokens, want.calls*tokensPerCall) || len(agent.ResourceHistory.Tokens.Points) != int(want.calls) ||
			want.depth > 0 && !agents.Is(agent.NativeDepth.Value, int64(want.depth)) || !agents.Is(agent.TerminalOutcome.Value, tree.Succeeded) {
			t.Errorf("%+v has the history %+v, the depth %+v and the liveness %+v", want, agent.ResourceHistory.Tokens, agent.NativeDepth, agent.Liveness)
		}
		did = append(did, fmt.Sprint(*agent.Harness.Value, " on ", *agent.Model.Value))
		for _, step := range agent.Activity.Steps {
			if did = append(did, string(*step.Summary)); step.FilePath != nil {
				did = append(did, string(*step.FilePath))
			} else if step.CommandHead != nil {
				did = append(did, string(*step.CommandHead))
			}
		}
	}
	hubtest.Contains(t, strings.Join(did, "\n"), "claude on claude-", "codex on "+string(CodeMode), "codex on "+string(DirectTools),
		"I will read the notes.", "Used Read\nnotes.txt", "Used Bash\ncat", "Used hub_task_done", "Used apply_patch\ngreeting.txt", "git status", "Used spawn_agent")
}

func checkUsage(t *testing.T, envelope usage.Envelope, requests int) {
	t.Helper()
	var got, want []int64
	for _, session := range envelope.Sessions {
		processed, _ := session.Processed()
		got = append(got, processed)
	}
	for _, agent := range workedAs {
		want, requests = append(want, agent.calls*tokensPerCall), requests-int(agent.calls)
	}
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) || requests != 0 {
		t.Errorf("the sessions have %v tokens, want %v; the models had %d more requests than that", got, want, requests)
	}
	if !slices.ContainsFunc(envelope.Quota, func(q usage.Quota) bool { return q.Vendor == usage.Codex && agents.Is(q.UsedPercent, 42) }) {
		t.Errorf("the quota is %+v", envelope.Quota)
	}
}

func TestObservedDocumentsTellOfARealRunAndKeepItsSecrets(t *testing.T) {
	r := workWithSubagents(t)
	hubtest.Eventually(t, "the transcripts have caught up", func() bool {
		return strings.Count(r.Try("observe", "tree").Stdout, `"native-complete"`) == len(workedAs)
	})
	checkTree(t, observed(r, tree.Read, "tree"))
	if got := lineagesOf(t, observed(r, agents.Read, "agents").Agents); !slices.Equal(got, workedAs) {
		t.Errorf("the agents are %+v, want %+v", got, workedAs)
	}

	checkUsage(t, observed(r, usage.Read, "usage"), len(r.Claude.Requests())+len(r.Codex.Requests()))
	rollout := observed(r, run.Read, "run", "codex").Run
	if !agents.Is(rollout.Usage.InputTokens, 6*mockmodel.InputTokens) || !agents.Is(rollout.Usage.OutputTokens, 6*mockmodel.OutputTokens) ||
		!strings.Contains(r.rollouts(), `"parent_thread_id":"`+string(rollout.NativeID)) {
		t.Errorf("the run is %+v, with the usage %+v", rollout, rollout.Usage)
	}
	observed(r, governance.Read, "governance")
	hubtest.Contains(t, r.Run("observe", "governance"), `"usedPercent":42`)

	// The evidence is in files, so it outlasts the peers.
	for _, peer := range r.Status().Peers {
		r.Run("stop", string(peer.ID))
		r.AwaitState(peer.ID, record.Offline)
	}
	checkTree(t, observed(r, tree.Read, "tree"))
}
