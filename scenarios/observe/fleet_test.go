package observe_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"ahub/protocol/observation/tree"
	"ahub/scenarios/hubtest"
)

// fakeClaude stays in each turn until the file "idle" exists. The test writes its transcript.
const fakeClaude = `#!/bin/sh
echo $PPID > keeper.pid
echo '{"type":"control_response","response":{"subtype":"success","request_id":"initialize"}}'
while read -r line; do
	case $line in *'"type":"user"'*)
		printf '{"isReplay":true,%s\n' "${line#?}"
		until [ -e idle ]; do sleep 0.02; done
		echo '{"type":"result","subtype":"success","result":""}'
	esac
done
`

// fleet is a project with the headless peer claude.
type fleet struct {
	*hubtest.Project
	t          *testing.T
	transcript string
	calls      int
	lastRow    time.Time
}

func newFleet(t *testing.T) *fleet {
	t.Helper()
	t.Parallel()
	bin := t.TempDir()
	f := &fleet{Project: hubtest.New(t, `{"batch_ms": 0}`), t: t}
	if err := os.WriteFile(filepath.Join(bin, "claude"), []byte(fakeClaude), 0o700); err != nil {
		t.Fatal(err)
	}
	f.Env = append(f.Env, "PATH="+bin+":"+os.Getenv("PATH"))
	f.launch()
	return f
}

func (f *fleet) launch() {
	f.t.Helper()
	f.Run("claude", "--headless")
	f.startSession()
}

// startSession does what Claude's SessionStart hook does, and waits until the launcher has noted it.
func (f *fleet) startSession() {
	f.t.Helper()
	f.transcript = filepath.Join(f.t.TempDir(), "session.jsonl")
	f.append(filepath.Join(f.Dir, ".agenthub/state/claude-claude/hooks.jsonl"),
		fmt.Sprintf(`{"hook_event_name":"SessionStart","source":"startup","transcript_path":%q}`, f.transcript))
	hubtest.Eventually(f.t, "the launcher knows the transcript", func() bool {
		seats, _ := filepath.Glob(filepath.Join(f.Dir, ".agenthub/state/seats/*.json"))
		data, _ := os.ReadFile(seats[len(seats)-1])
		return strings.Contains(string(data), f.transcript)
	})
}

func (f *fleet) append(path, line string) {
	f.t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		f.t.Fatal(err)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err == nil {
		_, err = file.WriteString(line + "\n")
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		f.t.Fatal(err)
	}
}

// record gives each row a millisecond that nothing else has.
func (f *fleet) record(path string, rows ...string) {
	f.t.Helper()
	nextMillisecond := func() {
		f.lastRow = time.Now().Truncate(time.Millisecond)
		hubtest.Eventually(f.t, "the clock has moved", func() bool { return time.Since(f.lastRow) > time.Millisecond })
	}
	for _, fields := range rows {
		nextMillisecond()
		f.append(path, fmt.Sprintf(`{"timestamp":%q,"sessionId":"native-session",%s}`, time.Now().UTC().Format(time.RFC3339Nano), fields))
	}
	nextMillisecond()
}

const promptRow = `"type":"user","message":{"content":"Go on."}`

// tokensPerResponse counts the cached tokens, which Claude reports beside the input.
const tokensPerResponse = 100 + 20 + 30 + 7

func (f *fleet) response(stopReason, block string) string {
	f.calls++
	return fmt.Sprintf(`"type":"assistant","message":{"id":"msg_%d","model":"claude-test","stop_reason":%q,"content":[%s],`+
		`"usage":{"input_tokens":100,"cache_creation_input_tokens":20,"cache_read_input_tokens":30,"output_tokens":7}}`, f.calls, stopReason, block)
}

func (f *fleet) says(text string) string {
	return f.response("end_turn", fmt.Sprintf(`{"type":"text","text":%q}`, text))
}

func (f *fleet) uses(tool, key, value string) string {
	return f.response("tool_use", fmt.Sprintf(`{"type":"tool_use","name":%q,"input":{%q:%q}}`, tool, key, value))
}

// spawn writes a subagent's files. With no parent it is the root's.
func (f *fleet) spawn(id, parent string, depth int, rows ...string) {
	f.t.Helper()
	name := filepath.Join(strings.TrimSuffix(f.transcript, ".jsonl"), "subagents", "agent-"+id)
	f.append(name+".meta.json", fmt.Sprintf(`{"parentAgentId":%q,"spawnDepth":%d}`, parent, depth))
	f.record(name+".jsonl", rows...)
}

func (f *fleet) assign() {
	f.t.Helper()
	f.Run("task", "propose", "Some work", "--owner", "claude")
}

// tree returns a snapshot that the reader accepts, and whose exit status agrees with it.
func (f *fleet) tree(flags ...string) tree.Snapshot {
	f.t.Helper()
	result := f.Try(append([]string{"observe", "tree"}, flags...)...)
	snapshot, err := tree.Read([]byte(result.Stdout))
	if err != nil || snapshot.Complete != (result.Status == 0) || !snapshot.Complete && result.Status != 3 {
		f.t.Fatalf("%v, exit status %d\n%s%.2000s", err, result.Status, result.Stderr, result.Stdout)
	}
	return snapshot
}

// family returns the agents of a task's latest assignment.
func (f *fleet) family(task int64) []tree.Agent {
	f.t.Helper()
	snapshot := f.tree()
	for _, issue := range snapshot.Issues {
		if issue.IssueNumber == task && len(issue.Dispatches) > 0 {
			return issue.Dispatches[len(issue.Dispatches)-1].Agents
		}
	}
	f.t.Fatalf("task %d has no agents in %+v", task, snapshot)
	return nil
}

// awaitRoot returns a task's root once it is in the given state of liveness.
func (f *fleet) awaitRoot(task int64, state string) (root tree.Agent) {
	f.t.Helper()
	hubtest.Eventually(f.t, "the root is "+state, func() bool {
		root = f.family(task)[0]
		return root.Liveness.State == state
	})
	return root
}

func shown[V any](value *V) string {
	if value == nil {
		return "null"
	}
	return fmt.Sprint(*value)
}

// brief is an agent's liveness, outcome and number of responses, or why it has no count.
func brief(agent tree.Agent) string {
	used := shown(agent.TokenUsage.Reason)
	if n := agent.TokenUsage.UsedTokens; n != nil {
		used = fmt.Sprint(float64(*n) / tokensPerResponse)
	}
	return strings.Join([]string{agent.Liveness.State, shown(agent.TerminalOutcome.Value), used}, " ")
}

func (f *fleet) expect(task int64, want ...string) {
	f.t.Helper()
	var got []string
	for _, agent := range f.family(task) {
		got = append(got, brief(agent))
	}
	if strings.Join(got, ", ") != strings.Join(want, ", ") {
		f.t.Fatalf("task %d has %q, want %q", task, got, want)
	}
}
