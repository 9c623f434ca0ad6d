package cli_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"ahub/protocol/control"
	"ahub/protocol/record"
	"ahub/protocol/tool"
	"ahub/scenarios/hubtest"
)

// finisher reports one task after another done, once each. The check appends the file "task" to "checked".
type finisher struct {
	project *hubtest.Project
	agent   *hubtest.Agent
	ended   atomic.Int64 // checks that passed or were interrupted
}

func (f *finisher) work(ctx context.Context, stop *atomic.Bool) error {
	for id := 1; !stop.Load(); id++ {
		if err := os.WriteFile(filepath.Join(f.project.Dir, "task"), fmt.Appendln(nil, id), 0o644); err != nil {
			return err
		}
		if _, err := f.agent.Try(ctx, tool.TaskPropose, args{"title": fmt.Sprint("work ", id), "owner": "owner"}); err != nil {
			return err
		}
		if _, err := f.agent.Try(ctx, tool.TaskDone, args{"id": id, "summary": "did it"}); err != nil {
			return err
		}
		for shown := ""; !strings.Contains(shown, string(record.TaskCheckPassed)) && !strings.Contains(shown, string(record.TaskCheckInterrupted)); {
			if ctx.Err() != nil {
				return fmt.Errorf("the check of task %d has no outcome:\n%s", id, shown)
			}
			shown = f.project.Try("task", "show", fmt.Sprint(id)).Stdout
		}
		f.ended.Add(1)
	}
	return nil
}

func TestACrashAtEachFailpointLosesAndRepeatsNothing(t *testing.T) {
	lister := withFailpoints(t)
	points := hubtest.JSON[[]control.Failpoint](lister, "fault", "list")
	lister.Stop()
	if len(points) == 0 {
		t.Fatal("the hub lists no failpoints")
	}
	for _, point := range points {
		t.Run(point.Name, func(t *testing.T) { crashUnderLoad(t, point.Name) })
	}
}

func crashUnderLoad(t *testing.T, failpoint string) {
	t.Helper()
	p := hubtest.New(t, hubtest.NoLimits)
	p.Write(".agenthub/config.local.json", `{"checks": {"implement": "cat task >>checked"}}`)
	pid := p.Up("--failpoints").Status().PID
	talkers := []*talker{{agent: p.Connect("ann"), name: "ann", to: "bob"}, {agent: p.Connect("bob"), name: "bob", to: "ann"}}
	owner := &finisher{project: p, agent: p.Connect("owner")}
	var (
		stop    atomic.Bool
		acks    atomic.Int64
		load    sync.WaitGroup
		trouble error
	)
	ctx, cancel := context.WithTimeout(t.Context(), hubtest.Patience)
	t.Cleanup(load.Wait)
	defer cancel()
	for _, k := range talkers {
		load.Go(func() { k.talk(ctx, &stop, &acks) })
	}
	load.Go(func() { trouble = owner.work(ctx, &stop) })

	hubtest.Eventually(t, "the load is under way", func() bool { return acks.Load() >= 10 && owner.ended.Load() > 0 })
	p.Start(p.Command("fault", "set", failpoint, `return("crash")`)) // the crash may overtake its reply
	hubtest.Eventually(t, "the hub has crashed", func() bool { return !hubtest.Alive(pid) })
	contains(t, p.Run("up"), "Its last run crashed")
	before := acks.Load()
	hubtest.Eventually(t, "the load goes on", func() bool { return acks.Load() >= before+10 })
	stop.Store(true)
	load.Wait()
	must(t, trouble)

	requireEachAckedOnce(t, p, talkers)
	runs := strings.Fields(p.Read("checked"))
	if len(slices.Compact(slices.Clone(runs))) != len(runs) {
		t.Fatalf("a check ran twice; the runs were for the tasks %v", runs)
	}
	t.Logf("%d acknowledged sends, %d dones and %d runs of the check", acks.Load(), owner.ended.Load(), len(runs))
}

func requireEachAckedOnce(t *testing.T, p *hubtest.Project, talkers []*talker) {
	t.Helper()
	reads, ids, explained, events := map[string]int{}, map[string]string{}, map[string]bool{}, map[string]int{}
	for _, k := range talkers {
		for _, m := range append(k.received, drain(k.agent)...) {
			reads[m.body]++
			ids[m.body] = m.id
		}
	}
	rows := p.Queue("--all")
	for _, row := range rows {
		retried := slices.ContainsFunc(rows, func(next control.Row) bool { return next.PreviousID == row.ID })
		if !retried && row.Reason != "" && slices.Contains([]record.RowState{record.NeedsReview, record.Failed, record.Discarded}, row.State) {
			for _, original := range row.Originals {
				explained[original.Body], ids[original.Body] = true, original.ID
			}
		}
	}
	p.Stop()
	for _, e := range exported(t, p) {
		events[e.ID]++
	}
	for _, k := range talkers {
		for _, body := range k.acked {
			if reads[body] > 1 || reads[body] == 0 && !explained[body] {
				t.Fatalf("the acknowledged %s was read %d times; a row explains it: %t", body, reads[body], explained[body])
			}
			equal(t, "events of "+body, events[ids[body]], 1)
		}
	}
}
