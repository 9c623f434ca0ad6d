package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"ahub/protocol/tool"
	"ahub/scenarios/hubtest"
)

func TestAHubKilledMidWriteAndStartedTwiceAtOnceServesOnce(t *testing.T) {
	p := withFailpoints(t)
	ann := p.Connect("ann")
	p.Run("say", "@ann", "before the kill")
	p.Run("fault", "set", "commit/after", "sleep(60000)")
	propose := p.Start(p.Command("task", "propose", "in flight"))
	hubtest.Eventually(t, "the task is stored and not yet answered", func() bool { return len(p.Board()) == 1 })
	must(t, propose.Cmd.Process.Kill())
	p.Crash()

	first, second := p.Start(p.Command("up")), p.Start(p.Command("up"))
	equal(t, "exit statuses", [2]int{first.ExitStatus(), second.ExitStatus()}, [2]int{})
	said := first.Output() + second.Output()
	equal(t, "starts that found a hub, in:\n"+said, strings.Count(said, "already running"), 1)
	for _, start := range []*hubtest.Background{first, second} {
		contains(t, start.Output(), fmt.Sprint("pid ", p.Status().PID))
	}
	equal(t, "tasks", len(p.Board()), 1)
	equal(t, "copies of the mail", strings.Count(fmt.Sprint(drain(ann)), "before the kill"), 1)
}

func TestSendsFailWithTheCauseUntilTheStoreCanBeWrittenAgain(t *testing.T) {
	p := withFailpoints(t)
	ann, bob := p.Connect("ann"), p.Connect("bob")
	p.Run("fault", "set", "commit/before", "return(true)")
	contains(t, bob.Refused(tool.Send, args{"to": "ann", "text": "refused"}), "not sent", "injected fault at commit/before")
	contains(t, p.Run("status"), "the store cannot be written", "injected fault at commit/before")

	p.Run("fault", "clear")
	bob.Call(tool.Send, args{"to": "ann", "text": "accepted"})
	lacks(t, p.Run("status"), "cannot be written")
	mail := drain(ann)
	equal(t, "messages", len(mail), 1)
	equal(t, "the message", mail[0].body, "accepted")
}

func TestAProcessThatReusesARecordedPidIsNeverSignalled(t *testing.T) {
	p := running(t)
	p.Crash()
	namesake := filepath.Join(t.TempDir(), "ahub")
	must(t, os.Symlink("/bin/sh", namesake))
	cmd := p.Program(namesake, "-c", "echo ready; read line")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // as a hub and a runner are
	_, err := cmd.StdinPipe()
	must(t, err)
	stranger := p.Start(cmd)
	stranger.Await("ready")

	pid := strconv.Itoa(cmd.Process.Pid)
	p.Write(".agenthub/state/hub.lock", pid+"\n")
	p.Write(".agenthub/state/seats/000000000000001-"+pid+".json",
		`{"peer":"claude","kind":"claude","session":"s","startedAt":1,"launcher":{"pid":`+pid+`,"startedMs":1}}`)
	p.Run("kill")
	p.Up().Refused("stop", "claude")
	p.Refused("revive")
	p.Run("kill")

	must(t, cmd.Process.Signal(syscall.SIGUSR1))
	stranger.ExitStatus()
	equal(t, "the signal that ended it", cmd.ProcessState.Sys().(syscall.WaitStatus).Signal(), syscall.SIGUSR1)
}
