package replay

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/shirou/gopsutil/v4/process"

	"ahub/protocol/codec"
	"ahub/protocol/config"
	"ahub/scenarios/cooperbench/git"
	"ahub/scenarios/cooperbench/replay/oracle"
	"ahub/scenarios/cooperbench/tinytask"
	"ahub/scenarios/hubtest"
)

func TestMain(m *testing.M) { hubtest.Main(m) }

// cooperbench is built beside ahub, where it finds that.
var cooperbench = sync.OnceValue(func() string {
	binary := filepath.Join(filepath.Dir(hubtest.Binary()), "cooperbench")
	if printed, err := exec.CommandContext(context.Background(), "go", "build", "-o", binary, "ahub/cmd/cooperbench").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v\n%s", err, printed))
	}
	return binary
})

// bench is the tiny task, and a temporary directory that each run must leave empty and unused.
type bench struct {
	*testing.T
	dataset, repos, temp string
	stdout, stderr       strings.Builder
}

func newBench(t *testing.T) *bench {
	t.Helper()
	t.Parallel()
	b := &bench{T: t, temp: must(filepath.EvalSymlinks(t.TempDir()))}
	b.dataset, b.repos = tinytask.Write(t)
	return b
}

func (b *bench) command(name string, args ...string) *exec.Cmd {
	b.stdout.Reset()
	b.stderr.Reset()
	cmd := exec.CommandContext(b.Context(), name, args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = []string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + b.temp}, &b.stdout, &b.stderr
	return cmd
}

func (b *bench) replay(flags ...string) *exec.Cmd {
	return b.command(cooperbench(), append([]string{"replay", "--dataset", b.dataset, "--repos", b.repos}, flags...)...)
}

// processes returns the command lines of those that work in the temporary directory.
func (b *bench) processes() (found []string) {
	for _, p := range must(process.ProcessesWithContext(b.Context())) {
		if dir, err := p.CwdWithContext(b.Context()); err == nil && strings.HasPrefix(dir, b.temp) {
			line, _ := p.CmdlineWithContext(b.Context())
			found = append(found, line)
		}
	}
	return found
}

// ends runs cmd, or waits for it, and requires a status and words in what it printed.
func (b *bench) ends(cmd *exec.Cmd, status int, words ...string) {
	b.Helper()
	if cmd.Process == nil {
		_ = cmd.Start() // a failure shows in the status
	}
	_ = cmd.Wait()
	printed := b.stdout.String() + b.stderr.String()
	if cmd.ProcessState.ExitCode() != status || slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(printed, w) }) {
		b.Fatalf("%s: want status %d and %q, got %s:\n%s", cmd, status, words, cmd.ProcessState, printed)
	}
	if files, running := must(os.ReadDir(b.temp)), b.processes(); len(files)+len(running) > 0 {
		b.Fatalf("%s left the files %v and the processes %q", cmd, files, running)
	}
}

func (b *bench) report() (r Report) {
	b.Helper()
	if err := codec.Unmarshal([]byte(b.stdout.String()), &r); err != nil {
		b.Fatal(err)
	}
	return r
}

func (b *bench) write(path, text string) {
	b.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o755)); err != nil {
		b.Fatal(err)
	}
}

func TestTheHubPassesEveryPlayOfTheTinyTask(t *testing.T) {
	b := newBench(t)
	b.write(b.dataset+"/other_task/task9/Dockerfile", "RUN git clone https://example.com/absent.git && git checkout "+strings.Repeat("a", 40))
	clone := git.Repo{Dir: b.repos + "/calc"}
	objects := must(clone.Output(t.Context(), "count-objects"))
	b.ends(b.replay("--json"), 0, "24 of 24 plays")
	r := b.report()
	if r.Plays != 24 || r.Pairs != 3 || !slices.Equal(r.Skipped, []string{"other_task/task9"}) || r.Label != Label {
		t.Errorf("got %+v", r)
	}
	for mode, counts := range map[config.Coordination][]oracle.Count{
		config.Advisory: {oracle.OverlapsExpected, oracle.ChangesNamed, oracle.LossesReported, oracle.OverlapTurns},
		config.TurnFree: {oracle.OverlapsExpected, oracle.ChangesShown, oracle.CreditsChecked, oracle.LossesReported, oracle.ChatsHeld, oracle.ReviewTurns},
	} {
		for _, count := range counts {
			if r.Checked[mode][count] == 0 {
				t.Errorf("in %s mode there were no %s", mode, count)
			}
		}
	}
	if must(clone.Output(t.Context(), "count-objects")) != objects || must(clone.Output(t.Context(), "status", "--porcelain")) != "" {
		t.Error("the clone was changed")
	}
}

func TestAFindingComesWithTheCommandThatFindsItAgain(t *testing.T) {
	b := newBench(t)
	alwaysAdvisory := filepath.Join(t.TempDir(), "a hub")
	b.write(alwaysAdvisory, fmt.Sprintf("#!/bin/sh\n[ \"$1\" = up ] && set -- up --foreground\nexec '%s' \"$@\"\n", hubtest.Binary()))
	b.ends(b.replay("--ahub", alwaysAdvisory, "--pair", "3,1", "--interleaving", "sequential", "--seed", "7", "--json"), 1, "findings: ")
	b.ends(b.command("sh", "-c", b.report().Findings[0].Command), 1, "turn after done: ", "change unshown: ", "Plays: 1.", "Mechanics only")
}

func TestOddFilesArePlayed(t *testing.T) {
	b := newBench(t)
	repo, task := git.Repo{Dir: b.repos + "/calc"}, filepath.Join(b.dataset, tinytask.Name)
	numbered := func(lines, width int) (text string) {
		for n := range lines {
			text += fmt.Sprintf("%0*d\n", width, n)
		}
		return text
	}
	base := map[string]string{"long": numbered(2500, 4), "large": numbered(300, 1000), "unended": numbered(9, 1) + "end", "doomed": "x\n"}
	for name, text := range base {
		b.write(repo.Dir+"/"+name, text)
	}
	if err := os.Symlink("/nowhere", repo.Dir+"/link"); err != nil {
		t.Fatal(err)
	}
	run := func(args ...string) string { return must(repo.Output(t.Context(), args...)) }
	run("add", ".")
	run("commit", "--message", "Odd files")
	b.write(task+"/Dockerfile", "RUN git clone https://example.com/calc.git && git checkout "+run("rev-parse", "HEAD"))
	for _, feature := range []string{"1", "2"} {
		for name, text := range base {
			b.write(repo.Dir+"/"+name, "top \x1b[2J"+feature+"\n"+text+"bottom "+feature)
		}
		b.write(repo.Dir+"/new dir/both", "by "+feature+"\n")
		run("add", ".")
		run("rm", "--force", "doomed")
		b.write(task+"/feature"+feature+"/feature.patch", run("diff", "--cached"))
		run("reset", "--hard")
	}
	if b.ends(b.replay("--pair", "1,2", "--trace"), 0, "Plays: 8.", "too large to show", "Deleted", `\x1b[2J`); strings.Contains(b.stderr.String(), "\x1b") {
		t.Error("a patch's text reached the terminal as a command")
	}
}

func TestAnInterruptLeavesNothingBehind(t *testing.T) {
	b := newBench(t)
	cmd := b.replay("--jobs", "2")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	hubtest.Eventually(t, "an agent waits for mail", func() bool {
		return slices.ContainsFunc(b.processes(), func(line string) bool { return strings.HasSuffix(line, "hook --wait") })
	})
	if err := syscall.Kill(-cmd.Process.Pid, syscall.SIGINT); err != nil {
		t.Fatal(err)
	}
	b.ends(cmd, 1, "interrupted")
}

func TestBadInputIsRefusedByName(t *testing.T) {
	b := newBench(t)
	broken := filepath.Join(t.TempDir(), "ahub")
	b.write(broken, "#!/bin/sh\necho out of order >&2\nexit 3\n")
	for words, flags := range map[string][]string{
		"the nearest is " + tinytask.Name: {"--task", "tiny_calc_task/task2"},
		"has the features [1 2 3]":        {"--pair", "1,4"},
		"two different features":          {"--pair", "1"},
		"give 1 or more":                  {"--jobs", "0"},
		"must be one of":                  {"--interleaving", "backwards"},
		"no hub: out of order":            {"--ahub", broken, "--pair", "1,2"},
	} {
		b.ends(b.replay(flags...), 1, words)
	}
	b.repos = t.TempDir()
	b.ends(b.replay(), 1, "needs one named calc")
	b.ends(b.replay("--task", "tiny_calc_task"), 1, "needs a clone named calc")
}
