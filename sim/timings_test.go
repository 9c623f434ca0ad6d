package sim

import (
	"fmt"
	"strings"
	"testing"

	"ahub/actors/engine"
)

func eventAt(clock, kind, fields string) string {
	return fmt.Sprintf(`{"v":1,"at":"2027-01-01T%s.000Z","type":%q,%s}`+"\n", clock, kind, fields)
}

var history = eventAt("09:00:00", "task", `"id":1,"event":"approved","by":"bob","state":"approved"`) +
	eventAt("09:00:00", "task", `"id":2,"event":"proposed","by":"user","state":"proposed"`) +
	eventAt("09:00:00", "task", `"id":2,"event":"assigned","by":"user","state":"proposed","owner":"ann"`) +
	eventAt("09:00:05", "task", `"id":2,"event":"accepted","by":"ann","state":"in_progress","owner":"ann"`) +
	eventAt("09:00:06", "from_the_future", `"peer":[1]`) +
	eventAt("09:02:05", "task", `"id":2,"event":"done","by":"ann","state":"in_review","owner":"ann"`) +
	eventAt("09:02:10", "native_turn_end", `"peer":"ann"`) +
	eventAt("09:02:10", "turn_end", `"peer":"ann","ms":130000`) +
	eventAt("09:02:35", "task", `"id":2,"event":"approved","by":"bob","state":"approved","owner":"ann"`) +
	eventAt("09:02:40", "turn_end", `"peer":"bob","ms":35000`) +
	eventAt("17:00:00", "state", `"peer":"cy","state":"idle"`)

func timingsIn(text string) (*Timings, error) { return ReadTimings("x", strings.NewReader(text), 0) }

func TestEventsGivePeersTurnsAndStagesHoweverTheyWereSaved(t *testing.T) {
	for _, text := range []string{history, "\uFEFF" + strings.ReplaceAll(history, "\n", "\r\n\r\n"), history + `{"v":1,"at":"20`} {
		timings := must(timingsIn(text))
		want(t, "the workload", timings.Workload().String(), `seed 0
peer ann claude willing negotiates turns=2m10s orient=5s work=2m0s
peer bob codex willing negotiates turns=35s review=30s
peer cy mcp willing negotiates
at 10s assign ann docs/d.md
at 32m50s wait
`)
		notes := strings.Join(timings.LeftOut, "\n")
		want(t, "the notes", strings.Contains(notes, "rotated files): 1\npauses, turns and stages cut to 30m: 1"), true)
		want(t, "a torn line is named", strings.Contains(notes, "line 12 is left out"), strings.HasSuffix(text, "20"))
	}
}

func TestBadEventsNameTheirLine(t *testing.T) {
	for line, cause := range map[string]string{
		`{"v":1,"at`:                                       "no event",
		strings.Repeat("x", maxEventBytes+1):               "over 1048576 bytes",
		`{"v":2,"type":"state"}`:                           "version 2",
		`{"v":1,"at":"noon","type":"state"}`:               `"noon" is no time`,
		eventAt("18:00:00", "state", `"peer":1`):           "wrong type",
		eventAt("18:00:00", "state", `"peer":"\u001b[2J"`): `"\x1b[2j" is not a peer name`,
	} {
		_, err := timingsIn(history + line + "\n" + history)
		if err == nil || !strings.HasPrefix(err.Error(), "x, line 12: ") || !strings.Contains(err.Error(), cause) {
			t.Errorf("%.60s: got %v, want %s", line, err, cause)
		}
	}
}

func TestALongHistoryIsCutAndStillPrintsAsAFile(t *testing.T) {
	var events strings.Builder
	for n := range 2000 {
		events.WriteString(eventAt("09:00:00", "envelope", fmt.Sprintf(`"from":"user","to":["p%d"],"kind":"chat"`, n%40)))
		events.WriteString(eventAt("09:00:00", "turn_end", `"peer":"p0","ms":9000000000000000000`))
	}
	timings := must(timingsIn(events.String()))
	want(t, "the first note", timings.LeftOut[0], "line 1240 and all after it are left out, since a run has at most 500 steps and 8h0m0s; `tail -n +1240` gives them")
	drawn := timings.UnderFaults(1).String()
	want(t, "the file, read and written again", parsed(t, drawn).String(), drawn)
}

func TestARecordedRunsFileGivesTheSameRun(t *testing.T) {
	system, timings := engine.NewSystem(), must(timingsIn(history))
	for seed := range uint64(10) {
		drawn := timings.UnderFaults(seed)
		result := drawn.Run(system)
		want(t, "the violation", result.Violation, nil)
		want(t, "the trace", parsed(t, drawn.String()).Run(system).Trace, result.Trace)
	}
}

func compared(t *testing.T, workload string) Comparison {
	t.Helper()
	return must(Compare(t.Context(), parsed(t, workload), 1, 5))
}

func TestTurnsAndStagesTakeTheirLengths(t *testing.T) {
	for workload, seconds := range map[string]float64{
		"peer ann claude turns=10m\nat 20m say ann":                                                      600,
		"peer ann codex turns=10m\nat 20m say ann":                                                       600,
		"peer ann mcp willing orient=1m work=5m\npeer bob codex willing review=2m\nat 9s assign ann src": 480,
	} {
		if got := compared(t, workload).SettleSeconds.Advisory.Mean; got < seconds || got > seconds+15 {
			t.Errorf("%q settles in %v simulated seconds, want %v", workload, got, seconds)
		}
	}
}

func TestOnlyATurnThatMovesNoTaskIsWasted(t *testing.T) {
	c := compared(t, "peer ann codex willing work=5s\nat 20s assign ann src\nat 5m say ann")
	want(t, "turns", c.Turns.Advisory.Mean-c.WastedTurns.Advisory.Mean, 1)
	want(t, "the probe", c.WastedTurns.TurnFree.Mean-c.WastedTurns.Advisory.Mean, 1)
	want(t, "seeds in which advisory mode injects less", c.InjectedBytes.Advisory.Lower, 5)
}

func TestAnAgentNegotiatesOnlyWhenItMayAndANoticeAsks(t *testing.T) {
	questions := func(option, mode string) (n int) {
		_, moments := parsed(t, fmt.Sprintf("peer ann claude willing work=5s %s\npeer bob codex willing work=5s %[1]s\n"+
			"config {\"coordination\": %q}\nat 20s assign ann src\nat 20s assign bob src", option, mode)).Tell()
		for _, moment := range moments {
			if moment.Kind == Sent && strings.Contains(moment.Text, overlapQuestion) {
				n++
			}
		}
		return n
	}
	want(t, "it asks in advisory mode", questions("negotiates", "advisory") > 0, true)
	want(t, "questions in a silent cohort", questions("negotiates", "turn-free"), 0)
	want(t, "questions without the option", questions("", "advisory"), 0)
}
