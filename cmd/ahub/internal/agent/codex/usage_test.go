package codex

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

func TestOnlyTheGrowthOfAThreadsTotalIsUsage(t *testing.T) {
	play(t, headless, func(f *fake) {
		update := func(thread string, total, last int) {
			const counts = `{"inputTokens":%d,"outputTokens":%d,"totalTokens":%d}`
			f.notify("thread/tokenUsage/updated", fmt.Sprintf(`{"threadId":%q,"tokenUsage":{"total":`+counts+`,"last":`+counts+`}}`,
				thread, 10*total, total, 11*total, 10*last, last, 11*last))
		}
		answer := func(thread string) {
			f.notify("item/started", fmt.Sprintf(`{"threadId":%q,"item":{"type":"reasoning"}}`, thread))
		}
		f.notify("thread/started", `{"thread":{"id":"new"}}`)
		update("new", 1, 1)
		update("new", 1, 1)  // a refresh
		update("new", 1, 40) // an estimate after a compaction
		update("new", 3, 2)
		update("resumed", 50, 9) // its history
		update("resumed", 53, 3)
		answer("unreplayed")
		update("unreplayed", 70, 4)
		f.notify("thread/started", `{"thread":{"id":"fork","forkedFromId":"new"}}`)
		update("fork", 3, 2)
		f.notify("thread/tokenUsage/updated", `{"threadId":"new","tokenUsage":{"total":{"totalTokens":272000}}}`) // an overflow

		var calls []string
		ids := map[string]bool{}
		for _, report := range f.reports {
			usage := report.(control.ReportUsage)
			calls, ids[usage.ID] = append(calls, fmt.Sprint(*usage.InputTokens, *usage.OutputTokens, *usage.TotalTokens)), true
		}
		f.reports = nil
		if want := []string{"10 1 11", "20 2 22", "30 3 33", "40 4 44"}; !slices.Equal(calls, want) || len(ids) != len(want) {
			t.Errorf("got %q under %d ids, want %q", calls, len(ids), want)
		}
	})
}

func TestQuotaIsPolledAndItsWindowsGoByTheirLength(t *testing.T) {
	play(t, mode{headless: true, quotaPoll: time.Minute}, func(f *fake) {
		reading := func(windows ...record.Window) control.ReportQuota {
			return control.ReportQuota{Windows: windows, MeasuredAt: envelope.At(time.Now())}
		}
		f.refuse(f.sent("account/rateLimits/read"), "authentication required")
		time.Sleep(time.Minute)
		f.answer(f.sent("account/rateLimits/read"), `{"rateLimits":{"primary":{"usedPercent":95,"windowDurationMins":10080,"resetsAt":7},"secondary":null}}`)
		f.reported(reading(record.Window{ID: record.Week, Used: 0.95, ResetsAt: 7000}))

		f.notify("account/rateLimits/updated", `{"rateLimits":{"limitId":"codex_other","primary":{"usedPercent":99}}}`)
		f.notify("account/rateLimits/updated", `{"rateLimits":{"limitId":"codex","primary":null}}`)
		f.notify("account/rateLimits/updated", `{"rateLimits":{"primary":{"usedPercent":10,"resetsAt":null},"secondary":{"usedPercent":20}}}`)
		f.reported(reading(record.Window{ID: record.FiveHours, Used: 0.1}, record.Window{ID: record.Week, Used: 0.2}))
	})
}

func TestOnlyThePlansLimitIsHard(t *testing.T) {
	play(t, headless, func(f *fake) {
		for _, kind := range []string{`"usageLimitExceeded"`, `"rateLimitExceeded"`, `{"httpConnectionFailed":{}}`} {
			f.notify("turn/completed", `{"threadId":"T","turn":{"status":"failed","error":{"codexErrorInfo":`+kind+`}}}`)
		}
		refused := control.TurnEnded{Ending: control.EndQuota}
		f.reported(control.ReportQuota{Hard: true, MeasuredAt: envelope.At(time.Now())}, refused, refused, control.TurnEnded{Ending: control.EndFailed})
	})
}
