package claude

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"ahub/protocol/control"
)

// observed returns an observer whose reports f hears in a few words.
func (f *fixture) observed() *observer {
	dir := f.t.TempDir()
	return newObserver(f.hear, func(string, time.Time) {}, dropFiles{hooks: filepath.Join(dir, "hooks"), limits: filepath.Join(dir, "limits")})
}

func (f *fixture) hear(command control.Command) {
	words := command.Op()
	switch command := command.(type) {
	case control.ReportUsage:
		if n, known := command.Tokens(); known {
			words = fmt.Sprint(words, " ", n)
		}
	case control.ReportQuota:
		words = fmt.Sprint(command.Windows, " hard=", command.Hard)
	case control.TurnEnded:
		words = "ended " + string(command.Ending)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.heard = append(f.heard, words)
}

func (f *fixture) enter(o *observer, source string) {
	f.write(o.files.hooks, os.O_APPEND, fmt.Sprintf(`{"hook_event_name":"SessionStart","source":%q,"transcript_path":%q}`+"\n\n", source, f.path))
}

func messageRow(id string, input, output int, stop string) string {
	return fmt.Sprintf(`"type":"assistant","message":{"id":%q,"stop_reason":%s,"usage":{"input_tokens":%d,"output_tokens":%d}}`, id, stop, input, output)
}

const final = `"end_turn"`

func TestEachMessageCountsOnceWithItsFinalCounters(t *testing.T) {
	f := newFixture(t)
	o := f.observed()
	f.now = time.Now()
	f.enter(o, "startup")
	f.record(messageRow("a", 100, 1, "null"))
	o.look()
	f.expect()
	f.record(messageRow("a", 100, 7, final), messageRow("a", 100, 7, final), messageRow("cut", 200, 1, "null"), messageRow("uncounted", 0, 0, final),
		`"type":"assistant","message":{"id":"e","model":"<synthetic>","stop_reason":"stop_sequence"}`)
	o.look()
	f.expect("usage 107", "usage 200", "usage")

	f.path = filepath.Join(strings.TrimSuffix(f.path, ".jsonl"), "subagents/agent-1.jsonl")
	f.record(`"isSidechain":true,` + messageRow("sub", 300, 7, final))
	o.look()
	f.expect("usage 307")
}

func TestOnlyTheCallsOfThisClaudeCount(t *testing.T) {
	f := newFixture(t)
	first := f.path
	f.record(messageRow("history", 1, 1, final), fmt.Sprintf(`"padding":%q`, strings.Repeat("x", tailBytes)), messageRow("recent history", 1, 1, final))
	o := f.observed()
	f.enter(o, "resume")
	f.now = time.Now().Add(-time.Second)
	f.record(messageRow("before the clear", 100, 7, final))
	f.path = filepath.Join(filepath.Dir(first), "cleared.jsonl")
	f.enter(o, "clear")
	f.record(messageRow("after the clear", 100, 7, final))
	o.look()
	f.expect("usage 107", "usage 107")

	f.path, f.now = first, time.Now()
	f.record(messageRow("of another Claude", 1, 1, final))
	o.look()
	f.expect()
}

func TestARedrawnStatusLineIsNoNewReading(t *testing.T) {
	f := newFixture(t)
	o := f.observed()
	for range 2 {
		if err := (StatusLine{File: o.files.limits}).Draw(strings.NewReader(`{"rate_limits":{"seven_day":{"used_percentage":42,"resets_at":9}}}`), t.Output()); err != nil {
			t.Fatal(err)
		}
		o.look()
	}
	f.expect("[{week 0.42 9000}] hard=false")
}
