package cli_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"ahub/actors/engine"
	"ahub/protocol/control"
	"ahub/protocol/record"
	"ahub/protocol/tool"
	"ahub/scenarios/hubtest"
)

const nextVersion = "v99.0.0"

var buildNext = sync.OnceValues(func() (string, error) {
	path := hubtest.Binary() + "-next"
	build := exec.CommandContext(context.Background(), "go", "build", "-ldflags", "-s -X ahub/cmd/ahub/internal/build.version="+nextVersion, "-o", path, "ahub/cmd/ahub")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if printed, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, printed)
	}
	return path, nil
})

// next returns a command of another build of ahub.
func next(t *testing.T, p *hubtest.Project, args ...string) *exec.Cmd {
	t.Helper()
	path, err := buildNext()
	must(t, err)
	return p.Program(path, args...)
}

func succeeds(t *testing.T, result hubtest.Result) string {
	t.Helper()
	if result.Status != 0 {
		t.Fatalf("exit status %d\n%s%s", result.Status, result.Stdout, result.Stderr)
	}
	return result.Stdout
}

// furnish gives a hub one of each thing that must last, and returns a check that they have.
func furnish(t *testing.T, p *hubtest.Project) (lasted func()) {
	t.Helper()
	p.Connect("away").Close()
	p.Run("pause", "away")
	p.Run("say", "@away", "for later")
	p.Run("task", "propose", "A lasting task")
	p.Run("remember", "A lasting note")
	p.Write("budget.json", `{"id": "night", "kind": "run", "peers": ["local"], "limits": {"model_calls": 7}}`)
	p.Run("budget", "execution", "configure", "budget.json")
	return func() {
		t.Helper()
		checkFurnished(t, p)
	}
}

func checkFurnished(t *testing.T, p *hubtest.Project) {
	t.Helper()
	equal(t, "the pause", p.Peer("away").Paused, true)
	equal(t, "the queued message", p.Queue("--peer", "away", "--open")[0].Originals[0].Body, "for later")
	contains(t, p.Run("board"), "A lasting task")
	contains(t, p.Run("recall"), "A lasting note")
	contains(t, p.Run("budget", "execution", "status"), "night", "7")
}

func TestAnUpgradeUnderLoadLosesNothingAndItsClientsCarryOn(t *testing.T) {
	t.Parallel()
	upgrade := next(t, hubtest.New(t, ""), "upgrade", "--yes")
	p := hubtest.New(t, hubtest.NoLimits).Up("--turn-free")
	lasted, before := furnish(t, p), p.Status()
	ann, bob := &correspondent{agent: p.Connect("ann"), name: "ann", to: "bob"}, &correspondent{agent: p.Connect("bob"), name: "bob", to: "ann"}
	ctx, stopLoad := context.WithCancel(t.Context())
	var load sync.WaitGroup
	troubles := make([]error, 2)
	for i, c := range []*correspondent{ann, bob} {
		load.Go(func() {
			for more := true; more && troubles[i] == nil; troubles[i] = c.write(t.Context()) {
				more = ctx.Err() == nil
			}
		})
	}
	upgrade.Dir, upgrade.Env = p.Dir, p.Env
	results := []hubtest.Result{p.Try("restart", "--yes"), p.Wait(upgrade), p.Try("upgrade", "--yes"), p.Wait(next(t, p, "upgrade", "--yes"))}
	stopLoad()
	load.Wait()
	for _, result := range results {
		contains(t, succeeds(t, result), "are verified")
	}
	must(t, errors.Join(troubles...))

	after := p.Status()
	equal(t, "the hub", fmt.Sprint(after.Version, after.PID, after.Run, after.Coordination, after.Crashed), fmt.Sprint(nextVersion, before.PID, 5, "turn-free", false))
	lasted()
	var r recovery
	for _, c := range []*correspondent{ann, bob} {
		for c.read(t.Context()) {
		}
		r.Acks, r.Reads = append(r.Acks, c.Acks...), append(r.Reads, c.Reads...)
	}
	hubtest.Eventually(t, "no delivery needs review", func() bool { return len(p.Status().NeedsReview) == 0 })
	read := map[string]int{}
	for _, reading := range r.Reads {
		for _, m := range messagesIn(reading.Delivery.Text) {
			read[m.body]++
		}
	}
	for _, ack := range r.Acks {
		equal(t, "the reads of "+ack.Body, read[ack.Body], 1)
	}
}

func TestARestartWaitsForATurnAndStartsNoOther(t *testing.T) {
	p := running(t)
	busy := hookedOwner(t, p, "busy")
	idle, refusal := p.Attach(control.Hello{Peer: "idle", Kind: record.KindACP, Headless: true})
	if refusal != nil {
		t.Fatal(refusal)
	}
	busy.begin()
	contains(t, p.Run("restart", "--dry-run"), "the turn of busy")
	contains(t, p.Refused("restart"), "--yes")
	contains(t, p.Refused("restart", "--yes", "--wait", "1ms"), "goes on as it was", "the turn of busy")

	draining := func(times int) *hubtest.Background {
		restart := p.Start(p.Command("restart", "--yes"))
		hubtest.Eventually(t, "the hub drains", func() bool { return strings.Count(p.Run("logs"), "no turn starts") == times })
		return restart
	}
	interrupted := draining(2)
	contains(t, p.Refused("restart", "--yes"), "under way")
	p.Run("say", "@idle", "wait for it")
	idle.Send(control.Take{Route: record.RoutePrompt})
	hubtest.Do(idle, control.GetStatus{}) // is answered first, since the Take is not
	equal(t, "the mail that waits", p.Peer("idle").Queued, 1)
	must(t, interrupted.Cmd.Process.Kill())
	contains(t, hubtest.ResultOf[control.Taken](idle).Delivery.Text, "wait for it")
	idle.Close()

	restart := draining(3)
	equal(t, "the run", p.Status().Run, 1)
	busy.fire("Stop", "")
	equal(t, "the exit status", restart.ExitStatus(), 0)
	awaitState(t, p, "busy", record.Idle)
	p.Run("say", "@busy", "after the restart")
	busy.begin()
	contains(t, busy.fire("PostToolUse", `,"tool_name":"Bash","tool_use_id":"t"`), "after the restart")
	contains(t, p.Run("restart", "--yes", "--now"), "are verified")
}

func TestAnUpgradeThatIsInterruptedAtAnyFailpointIsFinishedByAnother(t *testing.T) {
	for _, failpoint := range append([]engine.Failpoint{engine.FailBeforeCommit, engine.FailAfterCommit, engine.FailHandler}, engine.UpgradeFailpoints...) {
		for _, term := range []string{`1*return("crash")`, `1*return("error")`} {
			t.Run(string(failpoint)+" "+term, func(t *testing.T) {
				t.Parallel()
				p := hubtest.New(t, "").Up("--failpoints", "--turn-free")
				lasted := furnish(t, p)
				p.Run("fault", "set", string(failpoint), term)
				p.Wait(next(t, p, "upgrade", "--yes"))
				succeeds(t, p.Wait(next(t, p, "upgrade", "--yes")))
				status := p.Status()
				equal(t, "the hub", status.Version+status.Coordination, nextVersion+"turn-free")
				lasted()
			})
		}
	}
}

// stoppedMidway returns a project whose hub and upgrade command were both killed between the two binaries.
func stoppedMidway(t *testing.T) *hubtest.Project {
	t.Helper()
	p := hubtest.New(t, "").Up("--failpoints", "--turn-free")
	furnish(t, p)
	pid := p.Status().PID
	p.Run("fault", "set", string(engine.FailStopped), "sleep(60000)")
	upgrade := p.Start(next(t, p, "upgrade", "--yes"))
	hubtest.Eventually(t, "the old hub has stopped", func() bool { return strings.Contains(p.Run("logs"), "the hub stopped") })
	must(t, upgrade.Cmd.Process.Kill())
	upgrade.ExitStatus()
	must(t, syscall.Kill(pid, syscall.SIGKILL))
	hubtest.Eventually(t, "the hub is dead", func() bool { return !hubtest.Alive(pid) })
	return p
}

func TestTheNextHubServesOnlyWhatItHasVerified(t *testing.T) {
	t.Parallel()
	p := stoppedMidway(t)
	const file = ".agenthub/state/upgrade.json"
	left := p.Read(file)
	p.Write(file, strings.Replace(left, "the pause of away", "the pause of another", 1))
	contains(t, p.Refused("upgrade", "--yes"), "cannot be verified", "the pause of another", "upgrade.json")
	p.Write(file, left)
	contains(t, succeeds(t, p.Wait(next(t, p, "upgrade", "--yes"))), "unfinished", "turn-free")
	contains(t, p.Run("logs"), "verified 1 unsettled message, 1 unfinished task, 1 pause and 1 budget")
	checkFurnished(t, p)
}

func TestABinaryThatIsReplacedUnderItsHubWorksOrNamesTheCommand(t *testing.T) {
	t.Parallel()
	p := hubtest.New(t, "")
	installed := filepath.Join(t.TempDir(), "ahub")
	install := func(from string) { succeeds(t, p.Wait(p.Program("install", from, installed))) }
	install(hubtest.Binary())
	succeeds(t, p.Wait(p.Program(installed, "up")))
	install(next(t, p).Path)
	succeeds(t, p.Wait(p.Program(installed, "task", "propose", "Still works")))
	contains(t, p.Wait(p.Program(installed, "restart", "--yes")).Stderr, "`ahub upgrade`")

	p.Write(".agenthub/config.json", `{"batch_ms": "soon"}`)
	contains(t, p.Wait(p.Program(installed, "upgrade", "--yes")).Stderr, "batch_ms", "nothing has changed")
	p.Write(".agenthub/config.json", `{"coordination": "turn-free"}`)
	succeeds(t, p.Wait(p.Program(installed, "upgrade", "--yes")))
	equal(t, "the mode", p.Status().Coordination, "turn-free")
	contains(t, succeeds(t, p.Wait(p.Program(installed, "upgrade"))), "already runs this build")
	contains(t, p.Connect("late").Call(tool.TaskList, nil), "Still works")
}

func TestARestartDoubtsWhatAPullPeerHasReadOnlyIfItDoesNotReturn(t *testing.T) {
	p := running(t)
	stays, leaves := p.Connect("stays"), p.Connect("leaves")
	p.Run("say", "read before")
	for name, agent := range map[string]*hubtest.Agent{"stays": stays, "leaves": leaves} {
		agent.Call(tool.Inbox, nil)
		awaitRow(t, p, name, record.Accepted)
	}
	must(t, leaves.Server.Process.Signal(syscall.SIGSTOP))
	defer leaves.Kill()
	p.Run("restart", "--yes")
	contains(t, awaitRow(t, p, "leaves", record.NeedsReview).Reason, "did not return")
	equal(t, "the other's delivery", p.Queue("--peer", "stays")[0].State, record.Accepted)
	equal(t, "its inbox", stays.Call(tool.Inbox, nil), emptyInbox)
	awaitRow(t, p, "stays", record.Completed)
}
