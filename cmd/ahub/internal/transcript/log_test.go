package transcript

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"ahub/protocol/control"
	"ahub/protocol/record"
)

func second(n int) time.Time { return time.Date(2026, 3, 1, 23, 59, n, 0, time.UTC) }

func write(t *testing.T, path string, lines ...string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if _, err := file.WriteString(strings.Join(lines, "")); err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, l *Log) *Log {
	t.Helper()
	if err := l.Read(); err != nil {
		t.Fatal(err)
	}
	return l
}

func logOf(t *testing.T, kind record.PeerKind, lines ...string) *Log {
	t.Helper()
	path := filepath.Join(t.TempDir(), "log.jsonl")
	write(t, path, lines...)
	return read(t, Open(kind, path))
}

func codex(at int, kind, payload string) string {
	return fmt.Sprintf(`{"timestamp":%q,"ordinal":%d,"type":%q,"payload":{%s}}`+"\n", second(at).Format(time.RFC3339), at, kind, payload)
}

func counted(at, input int) string {
	return codex(at, "event_msg", fmt.Sprintf(`"type":"token_count","info":{"total_token_usage":{"input_tokens":%d,"output_tokens":1}}`, input))
}

func response(at int, id string, output int) string {
	return fmt.Sprintf(`{"type":"assistant","timestamp":%q,"sessionId":"s","message":{"id":%q,"usage":`+
		`{"input_tokens":10,"cache_read_input_tokens":100,"cache_creation_input_tokens":0,"output_tokens":%d}}}`+"\n", second(at).Format(time.RFC3339), id, output)
}

func used(l *Log) int64 { return l.Total().Processed(l.Kind).N }

func TestAResponseCountsOnceWithItsLastCountersAcrossReads(t *testing.T) {
	last := response(2, "a", 5)
	l := logOf(t, record.KindClaude, response(1, "a", 1), last[:40])
	if used(l) != 111 || !l.Unfinished || l.Faults.Any() {
		t.Fatalf("within a line: %d tokens, %+v", used(l), l.Faults)
	}
	write(t, l.Path, last[40:], response(3, "b", 2))
	if read(t, l); used(l) != 115+112 || l.Unfinished {
		t.Errorf("%d tokens", used(l))
	}
}

func TestOnlyWhatIsAppendedIsReadUntilTheFileIsReplaced(t *testing.T) {
	l := logOf(t, record.KindClaude, response(1, "a", 1))
	if err := os.WriteFile(l.Path, []byte(response(1, "a", 9)+response(2, "b", 1)), 0o600); err != nil {
		t.Fatal(err)
	}
	if used(read(t, l)) != 222 {
		t.Errorf("%d tokens: the first line was read again", used(l))
	}
	write(t, l.Path+".new", response(1, "a", 3), response(2, "b", 3), response(3, "c", 3))
	if err := os.Rename(l.Path+".new", l.Path); err != nil || used(read(t, l)) != 339 {
		t.Errorf("%d tokens in the new file (%v)", used(l), err)
	}
}

func TestEachFaultIsNamedAndCostsOnlyItsRecord(t *testing.T) {
	badDate := strings.Replace(counted(2, 5), "03-01", "02-30", 1)
	overlong := codex(2, "compacted", `"x":"`+strings.Repeat(" ", MaxLineBytes)+`"`)
	otherItem := codex(2, "event_msg", `"type":"item_completed","item":{"command":"other"}`)
	for line, want := range map[string]Faults{
		"{\"type\":\n":                       {Malformed: true},
		codex(2, "new_kind", ""):             {Unknown: true},
		codex(2, "session_meta", `"id":"b"`): {OtherID: true},
		counted(2, -1):                       {BadCount: true},
		badDate:                              {BadTime: true},
		overlong:                             {Malformed: true},
		otherItem:                            {},
	} {
		l := logOf(t, record.KindCodex, codex(1, "session_meta", `"id":"a"`), line, counted(3, 7))
		if l.Faults != want || l.ID != "a" || len(l.Tokens.Items) != 1 || used(l) != 8 {
			t.Errorf("%.100s: %+v with %d tokens, want %+v", line, l.Faults, used(l), want)
		}
	}
}

func TestGrowthIsExactOrRefused(t *testing.T) {
	l := logOf(t, record.KindCodex, counted(1, 100), counted(2, 250), counted(3, 250), counted(4, 40), counted(5, 90))
	for _, c := range []struct {
		from, until int
		want        int64 // 0 if it is refused
	}{{0, 3, 250}, {1, 3, 150}, {1, 5, 0}, {4, 5, 50}} {
		var got int64
		if growth, whole := l.Growth(Span{second(c.from), second(c.until)}); whole {
			got = growth.At(growth.Len() - 1).Input.N
		}
		if got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

func TestMemoryIsBoundedAndWhatWasDroppedIsNotGuessed(t *testing.T) {
	var lines []string
	const calls = 2*keptPoints + 10
	for i := range calls {
		lines = append(lines, counted(i, i+1))
	}
	l := logOf(t, record.KindCodex)
	l.Pins = []time.Time{second(99)}
	write(t, l.Path, lines...)
	if read(t, l); len(l.Tokens.Items) > 2*keptPoints {
		t.Errorf("%d points", len(l.Tokens.Items))
	}
	for from, want := range map[int]int64{-1: calls, 50: 0, 99: calls - 100, 101: 0, calls - 6: 5} { // 0 if it is refused
		var got int64
		if growth, whole := l.Growth(Span{second(from), l.Last}); whole {
			got = growth.At(growth.Len() - 1).Input.N
		}
		if got != want {
			t.Errorf("from %d: got %d, want %d", from, got, want)
		}
	}
}

func TestACodexChildIsFoundPastMidnightAndOwnsNoneOfItsParentsHistory(t *testing.T) {
	store := t.TempDir()
	root := Open(record.KindCodex, filepath.Join(store, "2026/03/01/rollout-t-root.jsonl"))
	said := codex(2, "event_msg", `"type":"item_completed","item":{"type":"AgentMessage","content":[{"type":"Text","text":"Mine."}]}`)
	write(t, root.Path, codex(0, "session_meta", `"id":"root","source":"cli"`), said,
		codex(3, "event_msg", `"type":"item_completed","item":{"type":"SubAgentActivity","kind":"started","agent_thread_id":"kid"}`))
	if found, whole := read(t, root).Descendants(); len(found) != 0 || whole || !root.MissesChildIn(Span{second(2), second(3)}) {
		t.Fatalf("without the child's file: %d found, whole: %t", len(found), whole)
	}
	write(t, filepath.Join(store, "2026/03/02/rollout-t-kid.jsonl"),
		codex(0, "session_meta", `"id":"kid","forked_from_id":"root","subagent_history_start_ordinal":4,`+
			`"source":{"subagent":{"thread_spawn":{"parent_thread_id":"root","depth":1}}}`),
		codex(1, "session_meta", `"id":"root"`), said, codex(3, "event_msg", `"type":"turn_aborted"`),
		codex(4, "event_msg", `"type":"task_started"`), codex(5, "event_msg", `"type":"task_complete","error":{"codex_error_info":"other"}`))
	found, whole := root.Descendants()
	if len(found) != 1 || !whole {
		t.Fatalf("%d found, whole: %t", len(found), whole)
	}
	if kid := found[0]; kid.Parent != "root" || kid.Depth != 1 || kid.Faults.Any() || len(kid.Steps.Items) != 0 ||
		len(kid.Turns.Items) != 1 || kid.Turn() != (Turn{second(4), second(5), control.EndFailed}) {
		t.Errorf("the child is %+v", kid)
	}
}

func FuzzAnyFileLeavesItsSeriesInOrder(f *testing.F) {
	f.Add(response(2, "a", 1) + response(1, "b", 2))
	f.Add(counted(2, 5) + counted(1, 7))
	f.Fuzz(func(t *testing.T, content string) {
		for _, kind := range []record.PeerKind{record.KindClaude, record.KindCodex} {
			points := logOf(t, kind, content).Tokens.Items
			for i, point := range points {
				if !point.valid() || i > 0 && point.At.Before(points[i-1].At) {
					t.Errorf("point %d of %+v", i, points)
				}
			}
		}
	})
}
