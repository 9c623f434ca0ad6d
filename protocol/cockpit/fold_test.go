package cockpit_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"ahub/protocol/cockpit"
	"ahub/protocol/codec"
)

func frame(kind cockpit.Kind, generation, seq int, payload string) []byte {
	return fmt.Appendf(nil, `{"kind":%q,"generation":%d,"seq":%d,"at":"t%[3]d","payload":%s}`, kind, generation, seq, payload)
}

func hello(generation int) []byte { return frame(cockpit.KindHello, generation, 0, `{"protocol":1}`) }

func snapshot(generation, seq int) []byte {
	return frame(cockpit.KindSnapshot, generation, seq, fmt.Sprintf(`{"generation":%d,"tasks":[{"number":7},{"number":2}]}`, generation))
}

func task(generation, seq, number int) []byte {
	return frame(cockpit.KindTaskUpserted, generation, seq, fmt.Sprintf(`{"number":%d}`, number))
}

func numbers(f *cockpit.Fold) (text string) {
	if board := f.Board(); board != nil {
		for _, task := range board.Tasks {
			text += fmt.Sprint(task.Number)
		}
	}
	return text
}

func TestReadGivesThreeVerdicts(t *testing.T) {
	for message, want := range map[string]cockpit.Legibility{
		`{"kind":"hello","generation":1,"seq":0,"at":"","payload":null}`:          cockpit.Readable,
		`{"kind":"hello","generation":1.0,"seq":1e2,"at":"","payload":1,"new":2}`: cockpit.Readable,
		`{"kind":"weather","generation":1,"seq":0,"at":"","payload":{}}`:          cockpit.UnknownKind,
		`{"kind":"weather","generation":1,"seq":0.5,"at":"","payload":{}}`:        cockpit.Unreadable,
		`{"kind":"hello","generation":"1","seq":0,"at":"","payload":{}}`:          cockpit.Unreadable,
		`{"kind":"hello","generation":1,"seq":0,"payload":{}}`:                    cockpit.Unreadable,
		`{"kind":"hello","generation":1,"seq":0,"at":""}`:                         cockpit.Unreadable,
		`[]`: cockpit.Unreadable, `null`: cockpit.Unreadable, `{`: cockpit.Unreadable,
	} {
		if got := cockpit.Read([]byte(message)); got.Legibility != want || (got.Detail != "") != (want == cockpit.Unreadable) {
			t.Errorf("%s: got %+v, want the verdict %d", message, got, want)
		}
	}
}

func TestTheFoldTreatsEachFrameByItsPlaceInTheStream(t *testing.T) {
	var f cockpit.Fold
	for _, step := range []struct {
		what    string
		frame   []byte
		outcome cockpit.Outcome
		ask     bool
		tasks   string
	}{
		{"a delta before any hello", task(1, 1, 1), cockpit.Discarded, false, ""},
		{"another protocol", frame(cockpit.KindHello, 1, 0, `{"protocol":2}`), cockpit.Rejected, false, ""},
		{"a hello", hello(3), cockpit.Applied, false, ""},
		{"a delta before any board", task(3, 1, 1), cockpit.Discarded, true, ""},
		{"a snapshot of another generation", frame(cockpit.KindSnapshot, 3, 2, `{"generation":2}`), cockpit.Discarded, false, ""},
		{"a snapshot", snapshot(3, 2), cockpit.Applied, false, "27"},
		{"a delta", task(3, 3, 5), cockpit.Applied, false, "257"},
		{"a repeat", task(3, 3, 6), cockpit.Discarded, false, "257"},
		{"an older hello", hello(2), cockpit.Discarded, false, "257"},
		{"another generation", task(4, 4, 6), cockpit.Discarded, false, "257"},
		{"an unknown kind", frame("weather", 3, 4, `{}`), cockpit.Counted, false, "257"},
		{"a removal", frame(cockpit.KindTaskRemoved, 3, 5, `{"number":2}`), cockpit.Applied, false, "57"},
		{"noise", []byte("?"), cockpit.Rejected, false, "57"},
		{"a gap", task(3, 8, 1), cockpit.Applied, true, "157"},
		{"an unknown kind after a gap", frame("weather", 3, 10, `{}`), cockpit.Counted, true, "157"},
		{"a newer hello", hello(4), cockpit.Applied, false, "157"},
	} {
		if outcome, ask := f.Apply(cockpit.Read(step.frame)); outcome != step.outcome || ask != step.ask || numbers(&f) != step.tasks {
			t.Fatalf("%s: got %d, %v and the tasks %q; want %d, %v and %q", step.what, outcome, ask, numbers(&f), step.outcome, step.ask, step.tasks)
		}
	}
	if want := (cockpit.Counters{Applied: 6, Counted: 2, Discarded: 6, Refused: 2, Resyncs: 3, Gapped: 3}); f.Counters != want || !f.NeedsResync {
		t.Errorf("got %+v, want %+v and a need to resync", f, want)
	}
}

func TestAnApprovalIsReplacedInPlaceAndGoesWhenResolved(t *testing.T) {
	var f cockpit.Fold
	for _, message := range [][]byte{
		hello(1), snapshot(1, 1),
		frame(cockpit.KindApprovalRequested, 1, 2, `{"id":"a"}`), frame(cockpit.KindApprovalRequested, 1, 3, `{"id":"b"}`),
		frame(cockpit.KindApprovalRequested, 1, 4, `{"id":"a","summary":"again"}`),
	} {
		f.Apply(cockpit.Read(message))
	}
	before := f.Board().Governance.Pending
	f.Apply(cockpit.Read(frame(cockpit.KindApprovalResolved, 1, 5, `{"id":"a"}`)))
	if after := f.Board().Governance.Pending; len(before) != 2 || before[0].Summary != "again" || len(after) != 1 || after[0].ID != "b" {
		t.Errorf("pending went from %+v to %+v", before, after)
	}
}

func TestABoardIsSynchronizedOnlyByItsOwnSocket(t *testing.T) {
	var c cockpit.Cockpit
	now := time.Unix(0, 0)
	want := func(when string, state cockpit.State, status cockpit.BoardStatus) {
		t.Helper()
		if c.State != state || c.Status() != status {
			t.Fatalf("%s it is %q and %s, want %q and %s", when, c.State, c.Status(), state, status)
		}
	}
	c.Start()
	want("at the start", cockpit.Connecting, cockpit.Absent)
	c.Seed(cockpit.Snapshot{Generation: 1})
	c.Receive(1, hello(1))
	want("with a board from HTTP", cockpit.Live, cockpit.Retained)
	c.Receive(1, snapshot(1, 1))
	want("with a snapshot", cockpit.Live, cockpit.Synchronized)
	if resync := c.Receive(1, task(1, 3, 1)); resync == nil || resync.Generation != 1 || *resync.LastSeq != 3 {
		t.Fatalf("a gap asked %+v", resync)
	}
	want("after a gap", cockpit.Live, cockpit.Retained)

	c.Dropped(1, now, 1)
	if c.Tick(now.Add(499*time.Millisecond)) || !c.Tick(now.Add(500*time.Millisecond)) {
		t.Fatal("the first retry is not after 500 ms")
	}
	c.Receive(2, hello(1)) // of a hub that has restarted
	c.Receive(1, snapshot(1, 4))
	c.Dropped(1, now, 1)
	want("after the old socket's last words", cockpit.Live, cockpit.Retained)
	c.Receive(2, snapshot(1, 1))
	want("with the new socket's snapshot", cockpit.Live, cockpit.Synchronized)

	c.Stop()
	c.Dropped(2, now, 1)
	c.Tick(now.Add(time.Hour))
	want("once stopped", cockpit.Stopped, cockpit.Retained)
}

func TestTheDelayDoublesUpToHalfAMinute(t *testing.T) {
	got := fmt.Sprint(cockpit.Delay(0, 0), cockpit.Delay(3, 1), cockpit.Delay(6, 0.5), cockpit.Delay(5000, 1))
	if want := "250ms 4s 22.5s 30s"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestADispatchsAnswerHasTheKeysOfOneArm(t *testing.T) {
	for _, text := range []string{
		`{"accepted":false,"reason":"no-peer","detail":"nobody"}`,
		`{"accepted":true,"runId":null,"item":3,"identity":{"harness":"codex","model":null,"effort":null,"provider":null,"profile":null},"at":"t"}`,
	} {
		var answer cockpit.DispatchAnswer
		if err := codec.Unmarshal([]byte(text), &answer); err != nil || (answer.Refused != nil) != strings.Contains(text, "reason") {
			t.Fatalf("%s was read as %+v: %v", text, answer, err)
		}
		if again, err := codec.Marshal(answer); err != nil || string(again) != text {
			t.Errorf("%s came back as %s: %v", text, again, err)
		}
	}
}
