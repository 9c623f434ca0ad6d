package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ahub/protocol/codec"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
	"ahub/protocol/tool"
	"ahub/scenarios/hubtest"
)

const sharedText = "first\nsecond\nthird\nfourth\nfifth\nsixth\nseventh\neighth\n"

// coder does what Claude Code does towards the hub: hooks around every tool, and a transcript.
type coder struct {
	*hooked
	task       int
	transcript string
	calls      int
	deaf       bool // what its hooks print reaches no transcript
}

// team is two owners of tasks that name the same paths, each in a turn.
type team struct {
	*hubtest.Project
	t        *testing.T
	ann, bob *coder
}

// committed returns a project whose one commit has shared.txt, and whatever script adds.
func committed(t *testing.T, settings, script string) *team {
	t.Helper()
	t.Parallel()
	tm := &team{Project: hubtest.New(t, strings.Replace(hubtest.NoLimits, "{", "{"+settings, 1)), t: t}
	tm.Write("shared.txt", sharedText)
	tm.sh("git config user.name n; git config user.email n@example.com\n" + script + "\ngit add -A; git commit -qm first")
	return tm
}

func turnFreeTeam(t *testing.T, script string, paths ...string) *team {
	t.Helper()
	return committed(t, `"coordination": "turn-free",`, script).start(paths...)
}

// inBothModes runs a test on a team that shares shared.txt.
func inBothModes(t *testing.T, test func(*testing.T, *team)) {
	t.Helper()
	t.Parallel()
	for _, mode := range []string{"advisory", "turn-free"} {
		t.Run(mode, func(t *testing.T) {
			test(t, committed(t, fmt.Sprintf(`"coordination": %q,`, mode), "").start("shared.txt"))
		})
	}
}

func (tm *team) start(paths ...string) *team {
	tm.t.Helper()
	tm.Up()
	tm.ann, tm.bob = tm.join("ann", 1), tm.join("bob", 2)
	for _, c := range []*coder{tm.ann, tm.bob} {
		c.hub(tool.TaskPropose, args{"title": "the work of " + c.name, "owner": c.name, "plan": args{"paths": paths}})
	}
	tm.ann.catchUp()
	tm.bob.catchUp()
	equal(tm.t, "the cohort is silent", tm.cohort().Silent, tm.Status().Coordination == "turn-free")
	return tm
}

func (tm *team) join(name string, task int) *coder {
	tm.t.Helper()
	c := &coder{hooked: &hooked{Agent: tm.Connect(name), t: tm.t, p: tm.Project, name: name}, task: task}
	c.transcript = filepath.Join(tm.t.TempDir(), "transcript.jsonl")
	must(tm.t, os.WriteFile(c.transcript, nil, 0o600))
	c.hook("SessionStart", args{"source": "startup"})
	c.hook("UserPromptSubmit", args{})
	c.idle()
	return c
}

func (tm *team) sh(script string) {
	tm.t.Helper()
	result := tm.Wait(tm.Program("sh", "-ec", script))
	equal(tm.t, script+": "+result.Stderr, result.Status, 0)
}

func (tm *team) cohort() record.Cohort {
	tm.t.Helper()
	cohorts := hubtest.JSON[[]record.Cohort](tm.Project, "cohorts")
	equal(tm.t, "cohorts", len(cohorts), 1)
	return cohorts[0]
}

func (tm *team) lost() []control.LostEdit {
	return hubtest.JSON[[]control.LostEdit](tm.Project, "lost")
}

// restart kills the hub, and returns once both are attached to the next.
func (tm *team) restart(meanwhile string) {
	tm.t.Helper()
	tm.Crash()
	tm.sh(meanwhile)
	tm.Up()
	for _, id := range []envelope.PeerID{"ann", "bob"} {
		hubtest.Eventually(tm.t, string(id)+" is back", func() bool { return tm.Peer(id).State != record.Offline })
	}
}

func encode(t *testing.T, value args) string {
	t.Helper()
	encoded, err := codec.Marshal(value)
	must(t, err)
	return string(encoded)
}

// hook returns the context that a hook adds, and records it.
func (c *coder) hook(name string, input args) string {
	c.t.Helper()
	input["transcript_path"], input["cwd"] = c.transcript, c.p.Dir
	printed := c.fire(name, ","+strings.TrimSuffix(encode(c.t, input)[1:], "}"))
	if printed == "" {
		return ""
	}
	context := decode[struct {
		Output struct {
			Context string `json:"additionalContext"`
		} `json:"hookSpecificOutput"`
	}](c.t, printed).Output.Context
	if !c.deaf {
		file, err := os.OpenFile(c.transcript, os.O_WRONLY|os.O_APPEND, 0)
		must(c.t, err)
		defer file.Close()
		_, err = fmt.Fprintln(file, encode(c.t, args{"type": "attachment", "attachment": args{
			"type": "hook_additional_context", "content": []string{context}, "hookEvent": name, "toolUseID": input["tool_use_id"],
		}}))
		must(c.t, err)
	}
	return context + "\n"
}

// use runs work between a tool's hooks, and returns the context that they added.
func (c *coder) use(name string, input args, work func() (response args)) string {
	c.t.Helper()
	c.calls++
	call := args{"tool_name": name, "tool_use_id": fmt.Sprint("toolu_", c.calls), "tool_input": input}
	before := c.hook("PreToolUse", call)
	call["tool_response"] = work()
	return before + c.hook("PostToolUse", call)
}

func (c *coder) idle() string {
	c.t.Helper()
	return c.use("Glob", args{}, func() args { return nil })
}

// catchUp calls tools until the hooks have nothing to add, and returns all that they did.
func (c *coder) catchUp() (heard string) {
	c.t.Helper()
	hubtest.Eventually(c.t, c.name+" has heard everything", func() bool {
		added := c.idle()
		heard += added
		return added == ""
	})
	return heard
}

func (c *coder) shell(script string) string {
	c.t.Helper()
	return c.use("Bash", args{"command": script}, func() args {
		(&team{Project: c.p, t: c.t}).sh(script)
		return nil
	})
}

func (c *coder) read(file string) string {
	c.t.Helper()
	return c.use("Read", args{"file_path": file}, func() args {
		return args{"type": "text", "file": args{"content": c.p.Read(file)}}
	})
}

func (c *coder) write(file, content string) string {
	c.t.Helper()
	return c.use("Write", args{"file_path": file, "content": content}, func() args {
		c.p.Write(file, content)
		return nil
	})
}

// replace is an Edit. What follows happens after the file is written, and before the second hook.
func (c *coder) replace(file, old, fresh string, then ...func()) {
	c.t.Helper()
	c.use("Edit", args{"file_path": file, "old_string": old, "new_string": fresh}, func() args {
		contains(c.t, c.p.Read(file), old)
		c.p.Write(file, strings.Replace(c.p.Read(file), old, fresh, 1))
		for _, step := range then {
			step()
		}
		return nil
	})
}

// hub calls one of the hub's tools, and returns its text after the context of its hooks.
func (c *coder) hub(name string, input args) (text string) {
	c.t.Helper()
	added := c.use("mcp__agent-hub__"+name, input, func() args {
		text = c.Call(name, input)
		return nil
	})
	return added + text
}

func (c *coder) done() string {
	c.t.Helper()
	return c.hub(tool.TaskDone, args{"id": c.task, "summary": "finished by " + c.name})
}

// doneAfterRetries calls done until the answer is no longer a repeat of request n.
func (c *coder) doneAfterRetries(n int) (text string) {
	c.t.Helper()
	hubtest.Eventually(c.t, "the retry window has passed", func() bool {
		text = c.done()
		return !strings.Contains(text, fmt.Sprintf("(%d of 3)", n))
	})
	return text
}

func (c *coder) finish() {
	c.t.Helper()
	lacks(c.t, c.done(), "integration")
	c.hook("Stop", args{"stop_hook_active": true})
}
