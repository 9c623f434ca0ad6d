package cli_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"ahub/protocol/control"
	"ahub/protocol/record"
	"ahub/protocol/tool"
	"ahub/scenarios/hubtest"
)

// withStandIns leaves p a PATH of git and the given scripts, so that no real agent is run.
func withStandIns(t *testing.T, p *hubtest.Project, scripts map[string]string) *hubtest.Project {
	t.Helper()
	bin := t.TempDir()
	git, err := exec.LookPath("git")
	must(t, err)
	must(t, os.Symlink(git, filepath.Join(bin, "git")))
	syscall.ForkLock.RLock() // a child forked meanwhile would hold the script open, and keep it from running
	defer syscall.ForkLock.RUnlock()
	for name, script := range scripts {
		must(t, os.WriteFile(filepath.Join(bin, name), []byte("#!/bin/sh\n"+script), 0o700))
	}
	p.Env = append(p.Env, "PATH="+bin)
	return p
}

func TestDoctorChecksAgentsAndSettings(t *testing.T) {
	p := withStandIns(t, projectsOfOneUser(t, 1)[0], nil)
	sound := p.Run("doctor")
	matches(t, sound, `^note +hub .*\n +fix: ahub up$`)
	matches(t, sound, `^ok +hooks .*\nok +config .*\nok +routing .*\nok +git .*\nnote +sandbox .*\n.*\n\w+ +disk `)
	_, tested, _ := strings.Cut(sound, "claude-code@")

	withStandIns(t, p, map[string]string{"claude": "echo " + strings.Fields(tested)[0], "codex": "echo codex-cli 0.1.0", "pi": "echo broken >&2; exit 3"})
	p.Write(".claude/settings.json", `{"disableAllHooks": true}`)
	p.Write(".agenthub/config.json", `{"batch_ms": [`)
	p.Write(".agenthub/routing.toml", "[[[")
	result := p.Try("doctor")
	equal(t, "exit status", result.Status, 1)
	for _, finding := range []string{
		`^ok +claude .*as tested`, `^warn +codex .* is 0\.1\.0, .*\n.*@openai/codex@`, `^fail +pi .*broken`, `^note +qwen +not on PATH`,
		`^fail +hooks .*settings.json.*\n.*remove disableAllHooks`, `^fail +config .*config.json`, `^fail +routing .*routing.toml`,
	} {
		matches(t, result.Stdout, finding)
	}
	p.Write(".claude/settings.local.json", `{"disableAllHooks": false}`)
	for _, finding := range decode[[]map[string]string](t, p.Try("doctor", "--json").Stdout) {
		equal(t, "whether a fix comes with "+finding["text"], finding["fix"] != "", finding["level"] != "ok")
		lacks(t, finding["text"], "disables Claude's hooks")
	}
}

func TestDoctorNamesHoldsAndAnotherBuild(t *testing.T) {
	p := withStandIns(t, running(t), nil)
	matches(t, p.Run("doctor"), `^ok +hub +running this build.*\nok +holds `)
	row := uncertainRow(t, p, "ann", "did you get this?")
	p.Connect("bob").Call(tool.Inbox, nil)
	p.Run("pause", "ann")
	p.Run("budget", "set", "bob", "100%", "--resets-in", "1h")
	p.Write("b.json", `{"id": "run:1", "kind": "run", "peers": ["pi"], "limits": {"model_calls": 1}}`)
	p.Run("budget", "execution", "configure", "b.json")
	pi := attachAs(t, p, "pi", record.KindPi)
	do(pi, control.Admit{Unit: record.ModelCalls})
	do(pi, control.Admit{Unit: record.ModelCalls})
	attachAs(t, p, "kimi", record.KindACP).send(control.AskApproval{Key: "1", Tool: "bash", Payload: "ls"})
	approval := p.AwaitApproval()
	contains(t, p.Run("doctor"), "fix: ahub resume ann", "fix: ahub queue show "+row.ID,
		"fix: ahub permit "+approval.ID, "fix: ahub budget execution disable run:1")
	hubtest.Eventually(t, "the quota holds bob", func() bool { return strings.Contains(p.Run("doctor"), "fix: ahub budget resume bob") })

	binary, err := os.ReadFile(hubtest.Binary())
	must(t, err)
	other := filepath.Join(t.TempDir(), "ahub")
	binary[strings.Index(string(binary), "Go\x00\x00")+4]++ // in the note that holds the build id
	syscall.ForkLock.RLock()
	err = os.WriteFile(other, binary, 0o700)
	syscall.ForkLock.RUnlock()
	must(t, err)
	matches(t, p.Wait(p.Program(other, "doctor")).Stdout, `^warn +hub .*another build.*\n +fix: ahub upgrade$`)
}

func TestDoctorShowsTheHookTimeoutsOfASuspendedHub(t *testing.T) {
	p := withStandIns(t, running(t), nil)
	hook := func() {
		cmd := p.Command("hook")
		cmd.Env, cmd.Stdin = append(cmd.Env, "AGENTHUB_PEER_ID=claude"), strings.NewReader(`{"hook_event_name":"PreToolUse"}`)
		equal(t, "the hook", p.Wait(cmd), hubtest.Result{})
	}
	pid, resume := suspend(t, p)
	hook()
	hook()
	contains(t, p.Try("doctor").Stdout, fmt.Sprintf("fix: kill -CONT %d", pid), "2 hooks timed out", "of claude")
	resume()
	p.Stop()
	hook()
	contains(t, p.Run("doctor"), "2 hooks timed out")
}

func TestDoctorEndsOrphansAndNoBystander(t *testing.T) {
	projects := projectsOfOneUser(t, 2)
	sleep, err := exec.LookPath("sleep")
	must(t, err)
	p := withStandIns(t, projects[0], map[string]string{"claude": sleep + " 600 >&- 2>&- &\necho started $! $PPID now\nwait"}).Up()
	bystander := p.Start(p.Program(sleep, "600"))
	launcher := p.Start(p.Command("claude"))
	launcher.Await(" now")
	var child, keeper int
	_, pids, _ := strings.Cut(launcher.Output(), "started ")
	_, err = fmt.Sscan(pids, &child, &keeper)
	must(t, err)
	matches(t, p.Run("doctor", "--orphans", "--kill"), `^ok +orphans +none$`)

	must(t, launcher.Cmd.Process.Signal(syscall.SIGSTOP)) // or it would see its agent end
	must(t, syscall.Kill(keeper, syscall.SIGKILL))
	must(t, launcher.Cmd.Process.Kill())
	launcher.ExitStatus()
	hub, _ := suspend(t, projects[1].Up())
	must(t, os.RemoveAll(filepath.Join(projects[1].Dir, ".agenthub")))
	contains(t, p.Run("doctor", "--orphans"), "pid "+strconv.Itoa(child)+" (sleep) was left by claude", "pid "+strconv.Itoa(hub)+" is the hub of")
	contains(t, p.Refused("doctor", "--kill"), "--orphans")
	equal(t, "the orphan lives until it is killed", hubtest.Alive(child), true)

	contains(t, p.Run("doctor", "--orphans", "--kill"), "ended: pid "+strconv.Itoa(child), "ended: pid "+strconv.Itoa(hub))
	equal(t, "the orphans live", hubtest.Alive(child) || hubtest.Alive(hub), false)
	equal(t, "the others live", hubtest.Alive(bystander.Cmd.Process.Pid) && hubtest.Alive(p.Status().PID), true)
}
