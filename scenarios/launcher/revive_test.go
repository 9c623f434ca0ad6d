package launcher

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/shirou/gopsutil/v4/process"

	"ahub/protocol/record"
	"ahub/scenarios/hubtest"
)

const autoResume = `{"recovery": {"auto_resume_after_crash": true}}`

func started(p *hubtest.Project) (pids []int) {
	for field := range strings.FieldsSeq(readPIDs(p.Dir)) {
		pid, _ := strconv.Atoi(field)
		pids = append(pids, pid)
	}
	return pids
}

func killRunnerOf(t *testing.T, agent int) {
	t.Helper()
	keeper, err := (&process.Process{Pid: int32(agent)}).Parent()
	if err != nil {
		t.Fatal(err)
	}
	runner, err := keeper.Parent()
	if err != nil {
		t.Fatal(err)
	}
	_ = runner.Kill()
	hubtest.Eventually(t, "the runner and its agent are dead", func() bool { return !hubtest.Alive(int(runner.Pid)) && !hubtest.Alive(agent) })
}

func awaitLog(t *testing.T, p *hubtest.Project, text string) {
	t.Helper()
	hubtest.Eventually(t, "the log has "+text, func() bool { return strings.Contains(p.Read(".agenthub/state/hub.log"), text) })
}

func TestAHubRevivesOnlyThePeersThatDiedWithIt(t *testing.T) {
	t.Parallel()
	p := withFake(t, "resumable")
	p.Write(".agenthub/config.json", autoResume)
	for range 3 {
		p.Run("claude", "--headless", "--", "--model", "small")
	}
	p.Run("stop", "claude")
	died := started(p)[2]
	p.Crash()
	killRunnerOf(t, died)

	if said := p.Try("up").Stderr; strings.Count(said, "did not survive") != 1 {
		t.Errorf("the start says:\n%s", said)
	}
	awaitLog(t, p, "revived after the crash: claude-3 is attached")
	hubtest.Contains(t, p.Refused("revive"), "nothing to revive")
	pids := started(p)
	if len(pids) != 4 || p.Peer("claude").State != record.Offline {
		t.Fatalf("the agents %v were started, and the peers are %+v", pids, p.Status().Peers)
	}
	line, _ := (&process.Process{Pid: int32(pids[3])}).Cmdline()
	hubtest.Contains(t, line, fmt.Sprintf("--resume=s%d ", died), "--model small")
	hubtest.Eventually(t, "the survivor is back", func() bool { return p.Peer("claude-2").State != record.Offline })
}

func TestAPersonRevivesAPeerOnceAndOnANewSessionIfItMust(t *testing.T) {
	t.Parallel()
	p := withFake(t, "resumable")
	p.Run("claude", "--headless")
	p.Crash()
	killRunnerOf(t, started(p)[0])
	p.Write("amnesia", "")
	hubtest.Contains(t, p.Try("up").Stderr, "claude did not survive", "`ahub revive`")

	first, second := p.Start(p.Command("revive")), p.Start(p.Command("revive", "claude"))
	if failures := first.ExitStatus() + second.ExitStatus(); failures != 1 || len(started(p)) != 2 {
		t.Errorf("%d failed, and the agents %v were started", failures, started(p))
	}
	hubtest.Contains(t, first.Output()+second.Output(), "could not resume session", "claude is attached")
}

func TestARecordThatCameWithTheProjectIsNeverRun(t *testing.T) {
	t.Parallel()
	p := withFake(t, "resumable")
	p.Write(".agenthub/config.json", autoResume)
	p.Run("claude", "--headless")
	p.Crash()
	killRunnerOf(t, started(p)[0])
	// An archive unpacked at the very same path has all that a file can carry.
	if result := p.Wait(p.Program("/bin/sh", "-c", "PATH=/usr/bin:/bin; cp -pR .agenthub copy && rm -r .agenthub && mv copy .agenthub")); result.Status != 0 {
		t.Fatal(result.Stderr)
	}
	hubtest.Contains(t, p.Try("up").Stderr, filepath.Join("state", "runner-claude.json"), "never run")
	hubtest.Contains(t, p.Refused("revive"), "never run", "nothing to revive")
	if pids := started(p); len(pids) != 1 {
		t.Errorf("the agents %v were started", pids)
	}
}

func TestAPiThatCannotBeStartedIsReportedAndTheHubGoesOn(t *testing.T) {
	t.Parallel()
	p := hubtest.New(t, "")
	p.Write(".agenthub/config.local.json", `{"pi": {"auto_start": true, "cmd": ["./no-such-pi"]}}`)
	tail := p.Up().Start(p.Command("tail"))
	tail.Await("pi.auto_start failed")
	p.Run("status")
}
