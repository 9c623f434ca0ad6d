package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"ahub/protocol/codec"
	"ahub/protocol/envelope"
	"ahub/protocol/event"
	"ahub/protocol/record"
	"ahub/scenarios/hubtest"
)

const (
	liveEvents    = ".agenthub/state/events.jsonl"
	rotatedEvents = ".agenthub/state/events-2026-01-02T00-00-00.000.jsonl"
)

func january(day int) time.Time { return time.Date(2026, 1, day, 12, 0, 0, 0, time.UTC) }

func eventLines(t *testing.T, at time.Time, events ...event.Event) string {
	t.Helper()
	var lines []byte
	for _, e := range events {
		var err error
		lines, err = event.AppendLine(lines, envelope.At(at), e)
		must(t, err)
	}
	return string(lines)
}

func compactReport(t *testing.T, p *hubtest.Project, flags ...string) string {
	t.Helper()
	report := hubtest.JSON[codec.Raw](p, append([]string{"report"}, flags...)...)
	must(t, report.Compact())
	return string(report)
}

func TestTheReportSumsUpEveryKindOfEventAcrossRotations(t *testing.T) {
	t.Parallel()
	p := hubtest.New(t, "")
	contains(t, p.Run("report"), "No events yet")
	p.Write(rotatedEvents, eventLines(t, january(1),
		event.TurnStart{Peer: "ann"}, event.TurnEnd{Peer: "ann", Ms: 90_000},
		event.TurnStart{Peer: "ann"}, event.TurnEnd{Peer: "ann", Ms: 30_000, Ending: "quota"},
		event.Usage{Peer: "ann", Source: "stream", RequestedModel: "big", ServedModel: "big-1\x1b[2J\n", InputTokens: new(int64(1200)), OutputTokens: new(int64(0))},
		event.Tokens{Peer: "ann", N: 1200},
		event.Usage{Peer: "ann", Source: "stream", RequestedModel: "big"},
		event.Envelope{Task: 2}, event.Envelope{Task: 1, Dropped: "hop"}, event.Envelope{Task: 2}, event.Envelope{Dropped: "fyi"},
	))
	p.Write(liveEvents, eventLines(t, january(3),
		event.TurnStart{Peer: "bob"}, event.TurnStart{Peer: "bob"}, event.TurnEnd{Peer: "bob", Ms: 6000},
		event.Usage{Peer: "pi", Source: "rpc", Provider: "one", TotalTokens: new(int64(5))}, event.Tokens{Peer: "pi", N: 5},
		event.Usage{Peer: "pi", Source: "rpc", Provider: "two", TotalTokens: new(int64(7))}, event.Tokens{Peer: "pi", N: 7},
		event.Stale{Task: 1}, event.Quiet{}, event.Quiet{}, event.Overflow{}, event.Undeliverable{}, event.Conflict{}, event.LostEdit{Lines: 3},
		event.Overlap{Task: 2, Others: []event.Other{{Task: 1}, {Task: 3}}}, event.Overlap{Task: 1, Others: []event.Other{{Task: 2}}},
		event.Task{Event: record.TaskProposed}, event.Task{Event: record.TaskProposed}, event.Task{Event: record.TaskDone},
		event.Approval{Event: "asked"}, event.Approval{Event: "denied"}, event.State{Peer: "ann"},
		event.Quota{Peer: "ann", Hard: true, Windows: []record.Window{{ID: record.FiveHours, Used: 0.95}}},
		event.Quota{Peer: "ann", Windows: []record.Window{{ID: record.FiveHours, Used: 0.1, ResetsAt: envelope.At(january(4))}}},
		event.Quota{Peer: "bob", Hard: true},
	))
	want, err := os.ReadFile("testdata/report.txt")
	must(t, err)
	equal(t, "the text", p.Run("report"), string(want))
	contains(t, compactReport(t, p),
		`{"peer":"bob","turns":2,"endings":{"completed":1,"unended":1},"busyMinutes":0.1,"calls":0,"tokens":{"sum":null,"calls":0}}`,
		`"tokens":{"sum":null,"calls":2},"severalProviders":true`,
		`"calls":2,"inputTokens":{"sum":1200,"calls":1},"outputTokens":{"sum":0,"calls":1},"cacheReadTokens":{"sum":null,"calls":0}`,
		`"peak":null,"last":null`, "recorded calls only")

	contains(t, compactReport(t, p, "--since", "2026-01-02"), `"events":25,`, `"messages":{"total":0,`)
	contains(t, p.Run("report", "--since", "2026-02-01"), "No events since 2026-02-01")
	contains(t, p.Refused("report", "--since", "lately"), "--since", "such as 7d")
}

func TestTheReportCountsAndSkipsDamagedLines(t *testing.T) {
	t.Parallel()
	p := hubtest.New(t, "")
	good := eventLines(t, january(1), event.Envelope{})
	long := eventLines(t, january(1), event.Conflict{Paths: []string{strings.Repeat("x", 200_000)}})
	p.Write(liveEvents, good[:40]+"\n"+strings.Repeat("\x00", 5<<20)+"\n"+good[:len(good)-1]+good+"null\n"+
		strings.Replace(good, `"hop":0`, `"hop":"x"`, 1)+strings.Replace(good, "envelope", "of_a_later_version", 1)+long+good+good[:40])
	contains(t, compactReport(t, p), `"events":3,"damagedLines":5,`, `"messages":{"total":1,`, `"conflicts":1,`)
	contains(t, p.Run("report"), "Skipped 5 damaged lines")
}

func TestTheReportSaysWhenItLeavesNamesOut(t *testing.T) {
	t.Parallel()
	p := hubtest.New(t, "")
	var events []event.Event
	for n := range 300 {
		events = append(events, event.TurnEnd{Peer: envelope.PeerID(fmt.Sprint("peer-", n))}, event.Envelope{Task: envelope.TaskID(min(n+1, 299))})
	}
	p.Write(liveEvents, eventLines(t, january(1), events...))
	report := compactReport(t, p)
	contains(t, report, `"partial":true`, `"tasks":299,"busiestTasks":[{"task":299,"messages":2},{"task":1,`, `{"task":9,"messages":1}]`)
	equal(t, "peers", strings.Count(report, `"busyMinutes"`), 256)
	contains(t, p.Run("report"), "too many names")
}

func TestAnOlderRotationIsNotRead(t *testing.T) {
	t.Parallel()
	p := hubtest.New(t, "")
	recent := eventLines(t, january(3), event.Envelope{})
	p.Write(rotatedEvents, "damage, which shows that it was read\n")
	p.Write(liveEvents, recent)
	must(t, os.Chtimes(filepath.Join(p.Dir, rotatedEvents), january(1), january(1)))
	equal(t, "export", p.Try("export", "--since", "2026-01-02"), hubtest.Result{Stdout: recent})
	contains(t, compactReport(t, p, "--since", "2026-01-02"), `"damagedLines":0`)
	contains(t, compactReport(t, p, "--since", "2026-01-01"), `"damagedLines":1`)
}

func TestTheReportReadsWhatARunningHubWrites(t *testing.T) {
	p := running(t)
	p.Connect("ann")
	p.Run("task", "propose", "work", "--owner", "ann")
	hubtest.Eventually(t, "the offer is counted", func() bool { return strings.Contains(compactReport(t, p), `"busiestTasks":[{"task":1,`) })
	contains(t, compactReport(t, p), `"damagedLines":0`, `"proposed":1`)
}
