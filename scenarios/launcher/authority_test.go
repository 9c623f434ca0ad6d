package launcher

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"ahub/protocol/record"
	"ahub/protocol/tool"
	"ahub/scenarios/hubtest"
)

const (
	bare     = `env -i "$AHUB" `
	underAnn = "this runs under the agent ann"
)

// shell is the launched agent ann, which runs whatever it is told to.
type shell struct {
	*hubtest.Project
	launcher *hubtest.Background
	input    io.Writer
	commands int
}

// startShell has script start the launcher, which starts the hub.
func startShell(t *testing.T, script string) *shell {
	t.Helper()
	s := &shell{Project: withFake(t, "shell")}
	s.Env = append(s.Env, "AHUB="+hubtest.Binary(), s.Env[len(s.Env)-2]+":/usr/bin:/bin") // the fake's PATH, and then the system's
	must(t, syscall.Mkfifo(filepath.Join(s.Dir, "gate"), 0o600))
	cmd := s.Program("/bin/sh", "-c", script+`exec "$AHUB" claude --as ann`)
	input, err := cmd.StdinPipe()
	must(t, err)
	s.input, s.launcher = input, s.Start(cmd)
	s.run("true")
	s.Connect("bob")
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// run returns what command printed, and then its exit status.
func (s *shell) run(command string) string {
	s.commands++
	before, end := len(s.launcher.Output()), fmt.Sprintf("end of %d.", s.commands)
	_, _ = fmt.Fprintf(s.input, "{ %s\n} </dev/null; echo \"status $?, %s\"\n", command, end)
	s.launcher.Await(end)
	return s.launcher.Output()[before:]
}

func TestAnAgentHasOnlyItsOwnRightsWhateverItsEnvironment(t *testing.T) {
	t.Parallel()
	s := startShell(t, "")
	hubtest.Contains(t, s.run(bare+"pause bob"), underAnn, "ask the user", "status 1,")
	for _, command := range []string{
		bare + "kill",
		`env -i PATH="$PATH" "$AHUB" claude`,
		`env -i AGENTHUB_PEER_ID=bob "$AHUB" say @ann forged`,
		`AGENTHUB_PEER_ID=bob AGENTHUB_SESSION= "$AHUB" keep --terminal=true -- "$AHUB" say @ann forged 3<>gate`,
	} {
		hubtest.Contains(t, s.run(command), underAnn, "status 1,")
	}
	hubtest.Contains(t, s.run(`"$AHUB" say @bob 'as myself'`), "status 0,")

	s.Run("say", "@bob", "for bob alone")
	if stolen := s.run(`echo '` + toolEnded + `' | env -i AGENTHUB_PEER_ID=bob "$AHUB" hook`); !strings.HasPrefix(stolen, "status 0,") {
		t.Errorf("a hook in another's name got %s", stolen)
	}
	bobs := hook(s.Project, toolEnded)
	bobs.Env = append(bobs.Env, "AGENTHUB_PEER_ID=bob")
	hubtest.Contains(t, s.Wait(bobs).Stdout, "for bob alone")

	if status := s.Status(); len(status.Peers) != 2 || s.Peer("bob").State == record.Paused {
		t.Errorf("the peers are %+v", status.Peers)
	}
	s.Run("pause", "bob")
}

func TestAnOrphanInASessionOfItsOwnIsStillTheAgents(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux keeps an orphan below the keeper")
	}
	t.Parallel()
	s := startShell(t, "")
	s.run(`(setsid sh -c 'read line <gate; ` + bare + `pause bob' &)`)
	s.run("echo >gate")
	s.launcher.Await(underAnn)
}

func TestAnAgentIsKnownBeforeItsLauncherReconnects(t *testing.T) {
	t.Parallel()
	s := startShell(t, "")
	hubtest.Contains(t, s.Read(".agenthub/state/launchers.json"), `"ann"`)
	must(t, s.launcher.Cmd.Process.Signal(syscall.SIGSTOP))
	s.Crash()
	must(t, os.Remove(filepath.Join(s.Dir, ".agenthub/state/launchers.json")))
	s.Up()
	hubtest.Contains(t, s.run(bare+"pause bob"), underAnn)
	if state := s.Peer("ann").State; state != record.Offline {
		t.Errorf("ann is %s already", state)
	}
}

func TestAPersonsJobOutlastsTheShellThatBecameALauncher(t *testing.T) {
	t.Parallel()
	s := startShell(t, `(read line <gate; "$AHUB" pause bob) & `)
	s.run("echo >gate")
	hubtest.Eventually(t, "bob is paused", func() bool { return s.Peer("bob").State == record.Paused })
}

func TestAnAgentIsThePersonOfAnotherProjectsHub(t *testing.T) {
	t.Parallel()
	other := hubtest.New(t, "")
	s := startShell(t, "")
	there := bare + "--project " + other.Dir
	hubtest.Contains(t, s.run(there+" up && "+there+" queue && "+there+" kill"), "The hub has stopped", "status 0,")
}

func TestACheckCannotUseTheHub(t *testing.T) {
	t.Parallel()
	p := hubtest.New(t, "")
	p.Write(".agenthub/config.local.json", fmt.Sprintf(`{"checks": {"implement": "env -i %s pause ann"}}`, hubtest.Binary()))
	p.Start(p.Command("up", "--foreground")).Await("is up")
	ann := p.Connect("ann")
	ann.Call(tool.TaskPropose, hubtest.Args{"title": "work", "owner": "ann"})
	ann.Call(tool.TaskDone, hubtest.Args{"id": 1, "summary": "did it"})
	hubtest.Eventually(t, "the check has failed", func() bool { return strings.Contains(p.Run("task", "show", "1"), "check failed") })
	hubtest.Contains(t, ann.Call(tool.Inbox, nil), "under a task's check")
	p.Stop()
}
