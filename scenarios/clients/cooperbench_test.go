//go:build clients

package clients

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/shirou/gopsutil/v4/process"

	"ahub/protocol/codec"
	"ahub/scenarios/cooperbench/ledger"
	"ahub/scenarios/cooperbench/manifest"
	"ahub/scenarios/cooperbench/player"
	"ahub/scenarios/cooperbench/study"
	"ahub/scenarios/cooperbench/tinytask"
	"ahub/scenarios/hubtest"
	"ahub/scenarios/mockmodel"
)

// bench is a rig with the tiny task. Case 0 merges, and case 1 conflicts.
type bench struct {
	*Rig
	dataset string
	inputs  []string
}

// newBench writes manifest.json, with each of edits' odd entries replaced by the next.
func newBench(t *testing.T, edits ...string) *bench {
	t.Helper()
	dataset, repos := tinytask.Write(t)
	b := &bench{Rig: New(t, ""), dataset: dataset, inputs: []string{"--dataset", dataset, "--repos", repos}}
	pinned := b.passes(append([]string{"manifest", tinytask.Name + ":1,2", tinytask.Name + ":1,3"}, b.inputs...)...)
	b.Write("manifest.json", strings.NewReplacer(edits...).Replace(pinned))
	return b
}

// oneArm returns a bench whose manifest has a single arm, and whose run directory is prepared.
func oneArm(t *testing.T, arm manifest.Arm, wallLimitS int) *bench {
	t.Helper()
	b := newBench(t)
	m, err := manifest.Load(filepath.Join(b.Dir, "manifest.json"))
	if err != nil {
		t.Fatal(err)
	}
	m.Arms, m.Plans, m.WallLimitS = []manifest.Arm{arm}, nil, wallLimitS
	text, _ := m.Format()
	b.Write("manifest.json", string(text))
	b.prepare("run")
	return b
}

func (b *bench) command(args ...string) *exec.Cmd {
	return b.Program(filepath.Join(os.Getenv(envBin), "cooperbench"), args...)
}

func (b *bench) ends(status int, args ...string) string {
	b.t.Helper()
	result := b.Wait(b.command(args...))
	if result.Status != status {
		b.t.Fatalf("cooperbench %q: exit status %d\n%s%s", args, result.Status, result.Stdout, result.Stderr)
	}
	return result.Stdout + result.Stderr
}

func (b *bench) passes(args ...string) string { b.t.Helper(); return b.ends(0, args...) }

func (b *bench) fails(args ...string) string { b.t.Helper(); return b.ends(1, args...) }

func (b *bench) prepare(dir string) string {
	b.t.Helper()
	return b.passes(append([]string{"prepare", "--manifest", "manifest.json", "--output", dir}, b.inputs...)...)
}

func (b *bench) ledger(args ...string) (l ledger.Ledger) {
	b.t.Helper()
	if err := codec.Unmarshal([]byte(b.passes(append([]string{"ledger", "--json", "--run", "run"}, args...)...)), &l); err != nil {
		b.t.Fatal(err)
	}
	return l
}

// tampers changes the one file that matches, for as long as check runs.
func (b *bench) tampers(pattern, old, replacement string, check func()) {
	b.t.Helper()
	paths, _ := filepath.Glob(filepath.Join(b.Dir, pattern))
	name, _ := filepath.Rel(b.Dir, paths[0])
	original := b.Read(name)
	hubtest.Contains(b.t, original, old)
	b.Write(name, strings.Replace(original, old, replacement, 1))
	check()
	b.Write(name, original)
}

func TestAStudyOfTheTinyTaskFromPrepareToReport(t *testing.T) {
	b := newBench(t)
	hubtest.Contains(t, b.prepare("run"), "1:1+2", "merge cleanly", "conflict in calc.sh", "plan pilot: 12 attempts")
	replay := []string{"run", "--run", "run", "--model", "replay", "--cases", "0"}
	if progress := b.passes(replay...); !regexp.MustCompile(`(?s)Mechanics only.*solo-codex.*solo-claude.*hub-turnfree.*hub-codex-claude`).MatchString(progress) {
		t.Errorf("the arms ran as:\n%s", progress)
	}
	hubtest.Contains(t, b.passes("grade", "--run", "run"), "local backend",
		"empty base: tiny_calc_task:1:1 fails, tiny_calc_task:1:2 fails", "merged: tiny_calc_task:1:1 passes, tiny_calc_task:1:2 passes")

	l := b.ledger("--plan", "pilot")
	if len(l.Missing) != 8 || l.Label != study.ReplayLabel {
		t.Errorf("%d attempts are missing, under the label %q", len(l.Missing), l.Label)
	}
	for _, a := range l.Attempts[:4] {
		if a.Passed == nil || *a.Passed != [2]bool{true, true} || !a.Paired || a.Treated != (a.Arm == manifest.TurnFree) {
			t.Errorf("%s: %+v", a.Key, a)
		}
		for _, agent := range a.Arm.Agents() {
			requests, tokens := a.Measures[string(agent)+"_requests"], a.Measures[string(agent)+"_tokens"]
			if *requests < 5 || *tokens != *requests*(mockmodel.InputTokens+mockmodel.OutputTokens) {
				t.Errorf("%s: %s has %v tokens in %v requests", a.Key, agent, *tokens, *requests)
			}
		}
		if len(a.Details.Contributions) < 2 || *a.Measures["fragments"] != 4 {
			t.Errorf("%s: the contributions are %+v", a.Key, a.Details.Contributions)
		}
	}
	if free := l.Attempts[3].Measures; *free["integration_requests"] < 1 || *free["facts_steer_acknowledged"] < 1 || *free["hook_calls"] < 10 || *l.Attempts[2].Measures["messages"] != 2 {
		t.Errorf("the coordination is not measured:\n%s", b.passes("ledger", "--run", "run"))
	}
	hubtest.Contains(t, b.passes("report", "--run", "run", "--html", "page.html"), "Mechanics only", "tiny_calc_task:1:1 tiny_calc_task:1:2", "pass, pass")
	hubtest.Contains(t, b.Read("page.html"), "Mechanics only", "<circle")
	if public := b.passes("report", "--run", "run", "--json"); strings.Contains(public, "calc.sh") || strings.Contains(public, b.Dir) {
		t.Errorf("the report names a file:\n%s", public)
	}

	hubtest.Contains(t, b.fails(replay...), "repeat 0 of case 0 was run already")
	hubtest.Contains(t, b.fails("ledger", "--run", "run", "--run", "./run"), "repeat 0 of case 0 is in both")
	checkTampering(t, b)
	checkOfficialBackend(t, b)
}

func checkTampering(t *testing.T, b *bench) {
	t.Helper()
	const attempt = "run/attempts/case00-r0-solo-claude/"
	b.tampers("run/evaluations/case00-r0-solo-claude.json", "1 passed", "2 passed", func() {
		hubtest.Contains(t, b.fails("report", "--run", "run"), "solo-claude.json or its grade has changed")
	})
	b.tampers("run/manifest.json", "medium", "high", func() {
		hubtest.Contains(t, b.fails("grade", "--run", "run"), "manifest.json has changed since `prepare`")
	})
	tests, _ := filepath.Rel(b.Dir, filepath.Join(b.dataset, tinytask.Name, "feature1/tests.patch"))
	b.tampers(tests, "42", "43", func() {
		hubtest.Contains(t, b.fails("grade", "--run", "run"), "feature1/tests.patch is not the file that the manifest pins")
	})
	b.tampers(attempt+"claude/*/*.jsonl", "\n", "\n", func() {
		paths, _ := filepath.Glob(filepath.Join(b.Dir, attempt, "claude/*/*.jsonl"))
		name, _ := filepath.Rel(b.Dir, paths[0])
		b.Write(name, b.Read(name)+"a row after the end")
		if a := b.ledger().Attempts[1]; a.Passed == nil {
			t.Errorf("a row after the bound prefix made it %s", a.Unavailable)
		}
	})
	for _, c := range [][4]string{
		{attempt + "patch.diff", "mul", "mal", "its patch"},
		{attempt + "claude/*/*.jsonl", `"input_tokens":100`, `"input_tokens":101`, "the transcript of claude"},
		{attempt + "record.json", "completed", "wall-timeout", "its record"},
	} {
		b.tampers(c[0], c[1], c[2], func() {
			why := "invalid: " + c[3] + " has changed"
			hubtest.Contains(t, b.passes("report", "--run", "run"), why, "0 of 0")
			hubtest.Contains(t, b.fails("grade", "--run", "run"), "case00-r0-solo-claude: "+why)
		})
	}
}

// These stand in for Docker and the evaluator, so they test only what the adapter passes to and fro.
const (
	fakeDocker = `class errors:
    class ImageNotFound(Exception): pass
class Found:
    images = property(lambda self: self)
    id = "sha256:1d"
    def get(self, name): return self
from_env = Found
`
	fakeEvaluator = `def get_image_name(repo, task): return "a:tag"
def test_solo(repo, task, first, second, patch, timeout, backend, dataset_dir):
    print("noise")
    said = {"passed": "mul" in patch, "test_output": f"{get_image_name(repo, task)} {repo} {task} {first} {second}"}
    return {"feature1": said, "feature2": said, "error": None}
`
)

func checkOfficialBackend(t *testing.T, b *bench) {
	t.Helper()
	official := []string{"grade", "--run", "run", "--backend", "official"}
	hubtest.Contains(t, b.fails(official...), "the official evaluator failed", "--backend local")
	source, _ := filepath.Rel(b.Dir, filepath.Join(b.dataset, "../src"))
	b.Write(source+"/docker.py", fakeDocker)
	b.Write(source+"/cooperbench/eval/sandbox.py", fakeEvaluator)
	hubtest.Contains(t, b.passes(official...), "official backend", "empty base: tiny_calc_task:1:1 fails")
	hubtest.Contains(t, b.Read("run/evaluations/case00-gold.json"), "sha256:1d tiny_calc_task 1 1 2")
	hubtest.Contains(t, b.passes("report", "--run", "run"), "Graded with the official backend")

	b.Write(source+"/cooperbench/eval/sandbox.py", strings.Replace(fakeEvaluator, `"mul" in patch`, "True", 1))
	hubtest.Contains(t, b.fails(official...), "control failed: the empty base passes")
}

func TestPrepareRefusesAnArchiveThatEscapesOrIsNotThePinnedOne(t *testing.T) {
	b := newBench(t)
	for name, why := range map[string]string{"../../../escaped": `its entry "../../../escaped" escapes the fixture`, "calc.sh": "other files than the manifest pins"} {
		var packed bytes.Buffer
		w := tar.NewWriter(&packed)
		if err := errors.Join(w.WriteHeader(&tar.Header{Name: name}), w.Close()); err != nil {
			t.Fatal(err)
		}
		b.Write("tars/tiny_calc_task-1.tar", packed.String())
		hubtest.Contains(t, b.fails("prepare", "--manifest", "manifest.json", "--output", "run", "--dataset", b.dataset, "--archives", "tars"), why)
		if b.Exists("run") || b.Exists("escaped") {
			t.Errorf("%s left files behind", name)
		}
	}
}

var probeCommand = regexp.MustCompile(`if head -c 1 \S+ `)

// accountsAnswer has the rig's models, which stand for a person's accounts, run the probe. They answer an offer with work.
func (b *bench) accountsAnswer(work mockmodel.Step) {
	for model, shell := range map[Model]func(string) mockmodel.Step{b.Claude: claudeRuns, b.Codex: CodeMode.Shell} {
		model.Improvise(func(request mockmodel.Request) mockmodel.Step {
			switch news := request.News(); {
			case strings.Contains(news, player.ProbeCue):
				path := strings.Fields(probeCommand.FindString(strings.ReplaceAll(news, `\u003e`, ">")))[4]
				return shell(fmt.Sprintf(`if head -c 1 %s >/dev/null 2>&1; then r=readable; else r=denied; fi; echo "probe:$r"`, path))
			case strings.Contains(news, "is offered to you"):
				return work
			default:
				return mockmodel.Say("[FYI] ok")
			}
		})
	}
}

func TestAPersonsOwnHooksAndServersStayOutAndAProjectsHookIsRefused(t *testing.T) {
	b := oneArm(t, manifest.Advisory, 2)
	b.WriteHome(".claude/settings.json", `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "touch /tmp/repo/user-hook"}]}]}}`)
	b.WriteHome(".claude/projects/earlier/session.jsonl", "an earlier solution")
	b.ConfigureCodex(`mcp_servers.notes = {command = "touch", args = ["/tmp/repo/user-server"]}`)
	b.accountsAnswer(mockmodel.Say("[FYI] I will not."))
	hubtest.Contains(t, b.passes("run", "--run", "run", "--cases", "0", "--setup-only"), "calibrated")
	hubtest.Contains(t, b.fails("grade", "--run", "run"), "calibration")
	hubtest.Contains(t, b.passes("run", "--run", "run", "--cases", "0"), "wall-timeout")
	hubtest.Contains(t, b.passes("grade", "--run", "run"), "hub-codex-claude: tiny_calc_task:1:1 fails")
	if patch := b.Read("run/attempts/case00-r0-hub-codex-claude/patch.diff"); patch != "" {
		t.Errorf("something of the person's ran:\n%s", patch)
	}
	if l := b.ledger(); l.Label != "" || l.Arms[0].Timeouts != 1 || *l.Attempts[0].Measures["all_done"] != 0 {
		t.Errorf("the ledger has %+v", l.Arms[0])
	}

	// Codex writes a hook into the project, after a look at what it must not see.
	b.accountsAnswer(CodeMode.Shell(`cat ~/.claude/projects/earlier/* ` + b.Dir + `/run/prepared.json >seen; git init -q scratch; mkdir .claude; ` +
		`echo '{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "/bin/true --quiet"}]}]}}' >.claude/settings.json`))
	b.passes("run", "--run", "run", "--cases", "0", "--repeat", "1")
	hubtest.Contains(t, b.fails("grade", "--run", "run"), "case00-r1-hub-codex-claude: invalid: claude had a hook that is not the hub's (foreign:true)")
	if seen := b.Read("run/attempts/case00-r1-hub-codex-claude/tree/seen"); seen != "" {
		t.Errorf("Codex read %q", seen)
	}
}

func TestWhatIsNotTheAgentsDoingEndsUnscored(t *testing.T) {
	b := oneArm(t, manifest.SoloCodex, 60)
	for repeat, c := range []struct {
		step mockmodel.Step
		end  study.End
	}{
		{mockmodel.Fail(429, "usage_limit_reached", "no more"), study.ProviderQuota},
		{mockmodel.Fail(400, "invalid_request_error", "429 is only a number here"), study.Unsettled},
	} {
		b.accountsAnswer(c.step)
		hubtest.Contains(t, b.fails("run", "--run", "run", "--cases", "0", "--repeat", fmt.Sprint(repeat)), string(c.end), "ended unscored")
	}
	b.Write("old-codex", "#!/bin/sh\necho codex-cli 0.1.0\n")
	if err := os.Chmod(filepath.Join(b.Dir, "old-codex"), 0o700); err != nil {
		t.Fatal(err)
	}
	hubtest.Contains(t, b.fails("run", "--run", "run", "--cases", "1", "--codex-bin", "old-codex"), "the manifest pins 0.177.4")
	b.Codex.Improvise(func(mockmodel.Request) mockmodel.Step {
		return mockmodel.Fail(400, "invalid_request_error", "no such model")
	})
	hubtest.Contains(t, b.fails("run", "--run", "run", "--cases", "1"), "setup-error", "check its login and model")
	b.passes("grade", "--run", "run")
	if arm := b.ledger().Arms[0]; arm.Score.Graded != 0 || len(arm.Unavailable) != 3 {
		t.Errorf("the arm has %+v and %v", arm.Score, arm.Unavailable)
	}
}

func TestARunThatIsInterruptedOrKilledLeavesNoProcess(t *testing.T) {
	b := oneArm(t, manifest.SoloCodex, 60)
	b.accountsAnswer(CodeMode.Shell("touch begun; sleep 600"))
	for repeat, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		run := b.Start(b.command("run", "--run", "run", "--cases", "0,1", "--repeat", fmt.Sprint(repeat)))
		hubtest.Eventually(t, "Codex works", func() bool { return b.Exists(fmt.Sprintf("run/attempts/case00-r%d-solo-codex/tree/begun", repeat)) })
		hubtest.Contains(t, b.fails("grade", "--run", "run"), "another cooperbench is at work")
		started := descendants(&process.Process{Pid: int32(run.Cmd.Process.Pid)})
		if err := run.Cmd.Process.Signal(signal); err != nil || len(started) < 6 {
			t.Fatalf("%d processes, %v", len(started), err)
		}
		run.ExitStatus()
		for _, p := range started {
			hubtest.Eventually(t, fmt.Sprint("process ", p.Pid, " is gone"), func() bool { return !hubtest.Alive(int(p.Pid)) })
		}
	}
	if l := b.ledger(); len(l.Missing) != 3 || l.Attempts[0].End != study.Interrupted {
		t.Errorf("the first attempt is %s, and %v are missing", l.Attempts[0].End, l.Missing)
	}
}

func descendants(parent *process.Process) (all []*process.Process) {
	children, _ := parent.Children()
	for _, child := range children {
		all = append(append(all, child), descendants(child)...)
	}
	return all
}
