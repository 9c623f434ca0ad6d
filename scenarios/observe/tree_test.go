package observe_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/shirou/gopsutil/v4/process"

	"ahub/protocol/observation/agents"
	"ahub/protocol/observation/tree"
	"ahub/scenarios/hubtest"
)

func TestAnAssignmentHasWhatItsPeerDidWhileItHadTheTask(t *testing.T) {
	f := newFleet(t)
	f.record(f.transcript, promptRow, f.says("Before any task."))
	f.spawn("early", "", 1, promptRow, f.says("Mine is no task."))
	f.assign()
	f.awaitRoot(1, tree.Running)
	f.expect(1, "running null measurement_missing")

	f.record(f.transcript, promptRow, f.uses("Bash", "command", "go test ./..."))
	f.spawn("helper", "", 1, promptRow, f.uses("Agent", "prompt", "Look."))
	f.spawn("inner", "helper", 2, promptRow, f.uses("Grep", "pattern", "main"), f.says("Found."))
	f.expect(1, "running null 1", "running null 1", "ended succeeded 2")
	if family := f.family(1); *family[2].Observation.Parent.Value != family[1].Observation.AgentID || *family[2].NativeDepth.Value != 2 {
		t.Errorf("the inner agent is %+v", family[2])
	}

	f.startSession() // as after /clear
	f.record(f.transcript, promptRow, f.uses("mcp__agent-hub__hub_task_done", "id", "1"))
	f.Run("task", "done", "1", "Done.")
	f.record(f.transcript, f.says("The turn ends after the task."))
	f.record(f.transcript, promptRow, f.says("A chat between the tasks."))
	f.assign()
	f.record(f.transcript, promptRow, f.says("The second task."))
	f.Write("idle", "")
	f.awaitRoot(2, tree.Idle)
	f.expect(1, "ended succeeded 3", "running null 1", "ended succeeded 2")
	f.expect(2, "idle null 1")

	collection, err := agents.Read([]byte(f.Run("observe", "agents", "--repo", "acme/widgets")))
	if err != nil || len(collection.Agents) != 4 || collection.Agents[0].AgentID != f.family(1)[0].Observation.AgentID || collection.Agents[0].Repo.Owner != "acme" {
		t.Errorf("%v: %+v", err, collection)
	}
}

func TestALongHistoryKeepsItsFirstPointAndADamagedOneHasNoCount(t *testing.T) {
	f := newFleet(t)
	f.assign()
	for range 100 {
		block := f.uses("Read", "file_path", "README.md")
		f.record(f.transcript, block, block) // each block of a response repeats its usage
	}
	root := f.family(1)[0]
	series := root.ResourceHistory.Tokens
	if !series.Truncated || series.Points[0].UsedTokens != tokensPerResponse || series.Points[1].UsedTokens != 86*tokensPerResponse ||
		*root.TokenUsage.UsedTokens != 100*tokensPerResponse || len(root.Activity.Steps) != tree.MaxSteps {
		t.Errorf("the series is %+v, with %d steps", series, len(root.Activity.Steps))
	}
	f.append(f.transcript, `{"type":"assistant","message":{"id":"cut off`)
	f.assign()
	f.record(f.transcript, f.says("Again."))
	f.awaitRoot(2, tree.Running)
	f.expect(1, "running null source_incomplete")
	f.expect(2, "running null 1")
}

func TestActivityShowsOnlyWhatPassesTheScreens(t *testing.T) {
	f := newFleet(t)
	f.Write(".agenthub/routing.toml", "[signals]\npii_patterns = ['(?i)jane roe|roe-file']\n")
	f.assign()
	cases := []struct{ row, want string }{
		{f.says("The parser is next. It is in /srv/canary."), "message The parser is next. null"},
		{f.says("Look in /srv/canary now."), "message Agent message null"},
		{f.says("I asked Jane Roe."), "message Agent message null"},
		{f.says("Agent ad6051885e8bd5660 is back."), "message Agent message null"},
		{f.uses("Bash", "command", "git commit -m canary"), "command Used Bash git commit"},
		{f.uses("Bash", "command", "git canary"), "command Used Bash git"},
		{f.uses("Bash", "command", "./canary --now"), "command Used Bash null"},
		{f.uses("Edit", "file_path", filepath.Join(f.Dir, "docs/guide.md")), "file Used Edit guide.md"},
		{f.uses("Read", "file_path", "/srv/canary/guide.md"), "file Used Read null"},
		{f.uses("Read", "file_path", "../canary/guide.md"), "file Used Read null"},
		{f.uses("Read", "file_path", "docs/roe-file.md"), "file Used Read null"},
		{f.uses("Grep", "pattern", "parse header"), "tool Used Grep parse header"},
		{f.uses("Grep", "pattern", "Jane Roe"), "tool Used Grep null"},
		{f.uses("mcp__canary__query", "sql", "canary"), "tool Used a tool null"},
	}
	for _, c := range cases {
		f.record(f.transcript, c.row)
	}
	steps := f.family(1)[0].Activity.Steps
	slices.Reverse(steps)
	for i, c := range cases {
		target := "null"
		if steps[i].Target != nil && *steps[i].Target != nil {
			target = (*steps[i].Target).Value
		}
		if got := strings.Join([]string{steps[i].Kind, shown(steps[i].Summary), target}, " "); got != c.want {
			t.Errorf("step %d is %q, want %q", i, got, c.want)
		}
	}
	f.Run("task", "propose", "Call Jane Roe")
	printed := strings.ToLower(f.Run("observe", "tree"))
	for _, private := range []string{"canary", "roe", "native-session", strings.ToLower(f.Dir), `"issuenumber":2`} {
		if strings.Contains(printed, private) {
			t.Errorf("the tree shows %q", private)
		}
	}
}

func TestAStopEndsAnAgentOnlyOnceItsSeatAndProcessesAreGone(t *testing.T) {
	f := newFleet(t)
	f.assign()
	f.record(f.transcript, promptRow, f.uses("Agent", "prompt", "Look."))
	f.spawn("helper", "", 1, promptRow)
	f.awaitRoot(1, tree.Running)

	// With its keeper frozen, the agent outlasts the stop.
	keeper, launcher := f.keeperAndLauncher()
	_ = syscall.Kill(keeper, syscall.SIGSTOP)
	defer syscall.Kill(keeper, syscall.SIGCONT) //nolint:errcheck // it has ended, unless the test fails
	f.Start(f.Command("stop", "claude"))
	hubtest.Eventually(t, "the stop is delivered", func() bool { return strings.Contains(f.Run("observe", "tree"), "workspace_close_delivered") })
	if root := f.family(1)[0]; root.ActionState.State != "unknown" || root.EndedBy != nil {
		t.Fatalf("a delivery alone gave %+v", root.ActionState)
	}
	_ = syscall.Kill(launcher, syscall.SIGKILL)
	hubtest.Eventually(t, "it is stopping", func() bool { return f.family(1)[0].ActionState.State == tree.Stopping })
	f.expect(1, "unknown null 1", "unknown null measurement_missing")

	_ = syscall.Kill(keeper, syscall.SIGCONT)
	root := f.awaitRoot(1, tree.Ended)
	f.expect(1, "ended cancelled 1", "ended cancelled measurement_missing")
	hubtest.Contains(t, fmt.Sprint(shown(root.EndedBy), root.History), "stop[", string(tree.StopSeatObserved), string(tree.StopProcessObserved))
}

func (f *fleet) keeperAndLauncher() (keeper, launcher int) {
	f.t.Helper()
	keeper, _ = strconv.Atoi(strings.TrimSpace(f.Read("keeper.pid")))
	parent, err := (&process.Process{Pid: int32(keeper)}).Ppid()
	if err != nil || keeper <= 1 || parent <= 1 {
		f.t.Fatalf("the keeper is %d and its parent %d: %v", keeper, parent, err)
	}
	return keeper, int(parent)
}

func TestEachWayToLeaveHasItsOwnState(t *testing.T) {
	f := newFleet(t)
	f.assign()
	f.Run("stop", "claude")
	stopped := f.family(1)[0]
	if again := f.family(1)[0]; shown(stopped.EndedBy) != "stop" || *again.EndedAt != *stopped.EndedAt {
		t.Errorf("after a stop it ended by %s at %s, and then at %s", shown(stopped.EndedBy), shown(stopped.EndedAt), shown(again.EndedAt))
	}

	f.launch()
	f.Stop()
	f.Up()
	if root := f.awaitRoot(1, tree.Ended); shown(root.EndedBy) != "stop" || *root.EndedAt == *stopped.EndedAt {
		t.Errorf("after ahub kill it ended by %s at %s", shown(root.EndedBy), shown(root.EndedAt))
	}

	f.launch()
	f.Run("say", "@claude", "Go on.")
	f.awaitRoot(1, tree.Running)
	_, launcher := f.keeperAndLauncher()
	_ = syscall.Kill(launcher, syscall.SIGTERM)
	if root := f.awaitRoot(1, tree.Ended); shown(root.EndedBy) != "teardown" {
		t.Errorf("after SIGTERM it ended by %s", shown(root.EndedBy))
	}

	f.launch()
	_, launcher = f.keeperAndLauncher()
	_ = syscall.Kill(launcher, syscall.SIGKILL)
	if root := f.awaitRoot(1, "unknown"); shown(root.Liveness.Reason) != "source_stale" {
		t.Errorf("a killed launcher, which captured nothing, left %+v", root.Liveness)
	}
}

func TestAPeerWithoutATranscriptIsARootWithNothingMadeUp(t *testing.T) {
	f := newFleet(t)
	f.Connect("gemini")
	f.assign()
	f.record(f.transcript, promptRow, f.says("Not for me."))
	f.Run("task", "assign", "1", "gemini")
	dispatches := f.tree().Issues[0].Dispatches
	former, root := dispatches[0].Agents[0], dispatches[1].Agents[0]
	got := strings.Join([]string{brief(former), brief(root), shown(root.Harness.Value), shown(root.Location.Seat.Value), shown(root.Activity.Reason), shown(root.Model.Value)}, ", ")
	if want := "ended null 1, unknown null source_not_bound, mcp, gemini, source_not_bound, null"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestATreeThatDoesNotFitIsShownInPartOnlyOnRequest(t *testing.T) {
	f := newFleet(t)
	f.assign()
	f.record(f.transcript, promptRow)
	for i := range tree.MaxAgents + 10 {
		f.spawn(fmt.Sprint("n", i), "", 1, f.says("Done."))
	}
	if issue := f.tree().Issues[0]; shown(issue.Reason) != "scan_limit" || len(issue.Dispatches) != 0 {
		t.Errorf("without the flag it has %d dispatches, for %s", len(issue.Dispatches), shown(issue.Reason))
	}
	if issue := f.tree("--partial-trees").Issues[0]; shown(issue.Reason) != "scan_limit" || len(issue.Dispatches[0].Agents) < tree.MaxAgents/2 {
		t.Errorf("with the flag it has %d agents, for %s", len(issue.Dispatches[0].Agents), shown(issue.Reason))
	}
	result := f.Try("observe", "agents")
	if collection, err := agents.Read([]byte(result.Stdout)); err != nil || result.Status != 3 || len(collection.Agents) != 1 || !collection.Lacks(agents.AncestryUnavailable) {
		t.Errorf("%v: %+v", err, result)
	}
}

func TestASubagentOfUnknownParentWithholdsOnlyItsOwnTask(t *testing.T) {
	f := newFleet(t)
	f.assign()
	f.record(f.transcript, promptRow)
	f.spawn("stray", "nobody", 2, promptRow)
	f.assign()
	if issues := f.tree("--partial-trees").Issues; shown(issues[0].Reason) != "source_unavailable" || len(issues[0].Dispatches) != 0 || !issues[1].Complete {
		t.Errorf("the issues are %+v", issues)
	}
}

func TestAWatchGoesOnThroughARestartOfTheHub(t *testing.T) {
	f := newFleet(t)
	f.assign()
	cmd := f.Command("observe", "tree", "--watch", "--interval-ms", "100")
	output, err := os.Create(filepath.Join(f.Dir, "frames"))
	if err != nil {
		t.Fatal(err)
	}
	defer output.Close()
	cmd.Stdout = output
	watch := f.Start(cmd)
	awaitFrame := func(text string) {
		hubtest.Eventually(t, "a frame has "+text, func() bool { return strings.Contains(f.Read("frames"), text) })
	}
	f.record(f.transcript, promptRow, f.says("Before the crash."))
	awaitFrame("Before the crash.")
	f.Crash()
	awaitFrame(`"reason":"source_unavailable"`)
	f.record(f.transcript, promptRow, f.says("After the crash."))
	f.Up()
	awaitFrame("After the crash.")
	_ = cmd.Process.Signal(os.Interrupt)
	if status := watch.ExitStatus(); status != 0 {
		t.Errorf("exit status %d", status)
	}
	generations, ids := map[string]bool{}, map[string]bool{}
	for i, text := range strings.Split(strings.TrimSpace(f.Read("frames")), "\n") {
		line, err := tree.ReadLine([]byte(text))
		if generations[line.Generation] = true; err != nil || line.Sequence != int64(i) {
			t.Fatalf("line %d has the sequence %d: %v", i, line.Sequence, err)
		}
		for _, issue := range line.Snapshot.Issues {
			ids[string(issue.Dispatches[0].Agents[0].Observation.AgentID)] = true
		}
	}
	if len(generations) != 1 || len(ids) != 1 {
		t.Errorf("%d generations and %d ids of one agent", len(generations), len(ids))
	}
}

func TestTreeAndAgentsRefuseWhatTheyCannotDo(t *testing.T) {
	t.Parallel()
	p := hubtest.New(t, "")
	for _, c := range []struct {
		args, peer, want string
		status           int
	}{
		{"tree --interval-ms 10001", "", "--interval-ms must be", 2},
		{"tree --repo widgets", "", "OWNER/NAME", 2},
		{"tree", "", "ahub up", 3},
		{"agents", "", "ahub up", 1},
		{"tree --watch", "claude", "is for a person", 2},
	} {
		cmd := p.Command(append([]string{"observe"}, strings.Fields(c.args)...)...)
		cmd.Env = append(cmd.Env, "AGENTHUB_PEER_ID="+c.peer)
		if result := p.Wait(cmd); result.Status != c.status || !strings.Contains(result.Stderr, c.want) || (result.Stdout != "") != (c.status == 3) {
			t.Errorf("ahub observe %s: %+v", c.args, result)
		}
	}
}

func TestARefusalLastsUntilADispatchAndARejectionStartsAnother(t *testing.T) {
	s := newSite(t, "")
	s.Up().Run("task", "propose", "Some work")
	issue := func() tree.Issue { return (&fleet{Project: s.Project, t: t}).tree().Issues[0] }
	if s.dispatch(1, "implement"); issue().LaunchRefusal.Reason != "route-unavailable" {
		t.Fatalf("with no peer: %+v", issue().LaunchRefusal)
	}
	s.Connect("ann")
	s.Connect("bob")
	s.Run("task", "assign", "1", "ann")
	s.Run("budget", "set", "ann", "42%")
	s.Run("task", "done", "1", "Done.")
	s.Run("review", "1", "changes_requested", "Once more.")
	again := issue()
	if again.LaunchRefusal != nil || len(again.Dispatches) != 2 {
		t.Fatalf("after a rejection: %+v", again)
	}
	first, second := again.Dispatches[0].Agents[0].Observation.Cost, again.Dispatches[1].Agents[0].Observation.Cost
	if first.SubscriptionHeadroom.Measurement != nil || second.SubscriptionHeadroom.Measurement.RemainingPercent != 58 {
		t.Errorf("the headroom is %+v, and then %+v", first.SubscriptionHeadroom, second.SubscriptionHeadroom)
	}
}
