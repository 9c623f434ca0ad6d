package cli_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"ahub/actors/engine"
	"ahub/protocol/config"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
	"ahub/protocol/tool"
	"ahub/scenarios/hubtest"
	"ahub/sim"
)

// recordRun is a check that appends the file "task" to "checked".
const recordRun = "cat task >>checked"

// correspondent writes to one peer, and keeps what it is told.
type correspondent struct {
	sim.Testimony
	agent    *hubtest.Agent
	name, to envelope.PeerID
}

func (c *correspondent) write(ctx context.Context) error {
	for n := range 40 {
		body := fmt.Sprint("token ", c.name, "/", len(c.Acks))
		if _, err := c.agent.Try(ctx, tool.Send, args{"text": body, "to": c.to}); err != nil {
			return err
		}
		c.Acks = append(c.Acks, sim.Ack{Body: body, Sent: control.Sent{To: []envelope.PeerID{c.to}}})
		if n%4 == 3 {
			c.read(ctx)
		}
	}
	return nil
}

func (c *correspondent) read(ctx context.Context) (more bool) {
	text, _ := c.agent.Try(ctx, tool.Inbox, nil) // a call that fails must have taken nothing
	c.Reads = append(c.Reads, sim.Reading{Peer: c.name, Delivery: control.Delivery{ID: fmt.Sprint(len(c.Reads)), Text: "\n\n" + text}})
	return len(messagesIn(text)) > 0
}

// finisher reports one task after another done, once each.
type finisher struct {
	project *hubtest.Project
	agent   *hubtest.Agent
	tasks   int
}

func (f *finisher) work(ctx context.Context) error {
	for range 2 {
		f.tasks++
		if err := os.WriteFile(filepath.Join(f.project.Dir, "task"), fmt.Appendln(nil, f.tasks), 0o644); err != nil {
			return err
		}
		if _, err := f.agent.Try(ctx, tool.TaskPropose, args{"title": fmt.Sprint("work ", f.tasks), "owner": "owner"}); err != nil {
			return err
		}
		if _, err := f.agent.Try(ctx, tool.TaskDone, args{"id": f.tasks, "summary": "did it"}); err != nil {
			return err
		}
		for shown := ""; !strings.Contains(shown, string(record.TaskCheckPassed)) && !strings.Contains(shown, string(record.TaskCheckInterrupted)); {
			if ctx.Err() != nil {
				return fmt.Errorf("the check of task %d has no outcome:\n%s", f.tasks, shown)
			}
			shown = f.project.Try("task", "show", fmt.Sprint(f.tasks)).Stdout
		}
	}
	return nil
}

// recovery is what a run with a crash in it has left.
type recovery struct {
	sim.Remains
	sim.Testimony
}

func (r recovery) audit() *sim.Violation {
	return sim.Audit(config.Config{Checks: config.Checks{Implement: recordRun}}, r.Remains, r.Testimony)
}

// crashUnderLoad runs three rounds of mail and tasks, and crashes the hub in the second.
func crashUnderLoad(t *testing.T, failpoint engine.Failpoint) (r recovery) {
	t.Helper()
	p := hubtest.New(t, hubtest.NoLimits)
	p.Write(".agenthub/config.local.json", fmt.Sprintf(`{"checks": {"implement": %q}}`, recordRun))
	pid := p.Up("--failpoints").Status().PID
	ann, bob := &correspondent{agent: p.Connect("ann"), name: "ann", to: "bob"}, &correspondent{agent: p.Connect("bob"), name: "bob", to: "ann"}
	owner := &finisher{project: p, agent: p.Connect("owner")}
	var load sync.WaitGroup
	ctx, cancel := context.WithTimeout(t.Context(), hubtest.Patience)
	t.Cleanup(load.Wait)
	defer cancel()
	round := func(meanwhile func()) {
		troubles := make([]error, 3)
		for i, work := range []func(context.Context) error{ann.write, bob.write, owner.work} {
			load.Go(func() { troubles[i] = work(ctx) })
		}
		meanwhile()
		load.Wait()
		must(t, errors.Join(troubles...))
	}

	round(func() {})
	// Where a round is sure to pass a failpoint often, the crash waits until all are at work.
	spared := map[engine.Failpoint]int{engine.FailBeforeCommit: 20, engine.FailAfterCommit: 20, engine.FailHandler: 60}[failpoint]
	p.Run("fault", "set", string(failpoint), strings.TrimPrefix(fmt.Sprintf(`%d*off->return("crash")`, spared), "0*off->"))
	round(func() {
		hubtest.Eventually(t, "the hub has crashed", func() bool { return !hubtest.Alive(pid) })
		contains(t, p.Run("up"), "Its last run crashed")
	})
	round(func() {})

	for _, c := range []*correspondent{ann, bob} {
		for c.read(ctx) {
		}
		equal(t, "the mail still queued for "+string(c.name), p.Peer(c.name).Queued, 0)
		r.Acks, r.Reads = append(r.Acks, c.Acks...), append(r.Reads, c.Reads...)
	}
	for run := range strings.FieldsSeq(p.Read("checked")) {
		task, err := strconv.Atoi(run)
		must(t, err)
		r.Checked = append(r.Checked, envelope.TaskID(task))
	}
	r.Remains = p.Remains()
	return r
}

func TestACrashAtEachFailpointLosesAndRepeatsNothing(t *testing.T) {
	for _, failpoint := range engine.Failpoints {
		t.Run(string(failpoint), func(t *testing.T) {
			if violation := crashUnderLoad(t, failpoint).audit(); violation != nil {
				t.Fatal(violation)
			}
		})
	}
}

func (r *recovery) dropRecords(prefix, holding string) {
	r.Records = slices.DeleteFunc(slices.Clone(r.Records), func(w engine.Write) bool {
		return strings.HasPrefix(w.Key, prefix) && bytes.Contains(w.Value, []byte(holding))
	})
}

func (r *recovery) dropReads(holding string) {
	r.Reads = slices.DeleteFunc(slices.Clone(r.Reads), func(read sim.Reading) bool { return strings.Contains(read.Delivery.Text, holding) })
}

func (r *recovery) replaceInEvents(old, with string) {
	r.Events = bytes.Replace(r.Events, []byte(old), []byte(with), 1)
}

func TestTheCheckersFindDamageInWhatAHubRecovered(t *testing.T) {
	whole := crashUnderLoad(t, engine.FailAfterCommit)
	read := whole.Reads[slices.IndexFunc(whole.Reads, func(r sim.Reading) bool { return len(messagesIn(r.Delivery.Text)) > 0 })]
	id := messagesIn(read.Delivery.Text)[0].id
	for name, c := range map[string]struct {
		damage func(*recovery)
		want   sim.Property
		detail string
	}{
		"an unread message has no row": {func(r *recovery) { r.dropRecords("row/", id); r.dropReads(id) }, sim.NoAckedMessageLost, "no row says why"},
		"a row is completed unread":    {func(r *recovery) { r.dropReads(id) }, sim.NoAckedMessageLost, "is completed, but"},
		"a message is gone":            {func(r *recovery) { r.dropRecords(record.MessagePrefix, id) }, sim.NoAckedMessageLost, "acknowledged before it was stored"},
		"a message has no event":       {func(r *recovery) { r.replaceInEvents(`"envelope"`, `"other"`) }, sim.NoAckedMessageLost, "the event file has"},
		"a message is read twice":      {func(r *recovery) { r.Reads = append(slices.Clone(r.Reads), read) }, sim.NoUnsafeReplay, "in deliveries"},
		"a check runs twice":           {func(r *recovery) { r.Checked = slices.Repeat(r.Checked, 2) }, sim.NoUnsafeReplay, "ran twice"},
		"another peer moves a task":    {func(r *recovery) { r.replaceInEvents(`"event":"done","by":"owner"`, `"event":"done","by":"x"`) }, sim.OneOwner, "by x"},
		"a task is gone":               {func(r *recovery) { r.dropRecords("task/", `"work 1"`) }, sim.OneOwner, "disagree about task #1"},
		"a record is torn": {func(r *recovery) {
			r.Records = append(slices.Clone(r.Records), engine.Write{Key: record.PeerPrefix + "ann", Value: []byte(`{"id":`)})
		}, sim.StoreIsWhole, "damaged"},
	} {
		t.Run(name, func(t *testing.T) {
			damaged := whole
			c.damage(&damaged)
			if found := damaged.audit(); found == nil || found.Property != c.want || !strings.Contains(found.Detail, c.detail) {
				t.Fatalf("got %v, want %s with %q", found, c.want, c.detail)
			}
		})
	}
}
