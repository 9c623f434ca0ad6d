package meters

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"ahub/protocol/config"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/observation/governance"
	"ahub/protocol/record"
)

const noon envelope.Millis = 1_798_891_200_000

func reading(window record.WindowID, used float64, age time.Duration) control.AdmissionState {
	r := record.Reading{Window: record.Window{ID: window, Used: used}, At: noon.Add(-age), StaleAt: noon.Add(time.Hour)}
	return control.AdmissionState{
		Peers:  []control.PeerStatus{{ID: "kimi", Kind: record.KindACP, State: record.Idle}},
		Quotas: []record.Quota{{Peer: "kimi", Readings: []record.Reading{r}}},
	}
}

func refusal(age time.Duration) control.AdmissionState {
	return control.AdmissionState{Refused: []record.Dispatch{{Task: 7, At: noon.Add(-age), Reason: "budget-exhausted"}}}
}

func TestEvidenceThatARunningHubSeldomGives(t *testing.T) {
	for _, c := range []struct {
		evidence   Evidence
		path, want string
	}{
		{Evidence{HubErr: context.DeadlineExceeded}, "[unavailableReason,sources.usage.reason,sources.capacity.reason]", `["no-successful-sources","timeout","file-unreadable"]`},
		{Evidence{Hub: reading(record.FiveHours, 0.5, -time.Second)}, "sources.usage.reason", `"future-source"`},
		{Evidence{Hub: reading(record.Tokens, 1.2, time.Minute)}, "state.regimes.0.accounts.0.[state,windows.0.usedPercent]", `["throttle",100]`},
		{Evidence{Hub: refusal(RefusalValidity)}, "[availability,validUntil,admissions.0.regime]", `["fresh","2027-01-02T12:00:00.000Z","metered"]`},
		{Evidence{Hub: refusal(RefusalValidity + time.Millisecond)}, "sources.admissions.[records,dropped]", "[0,[]]"},
		{Evidence{Hub: refusal(-time.Second)}, "sources.admissions.[records,dropped]", `[0,["shape-mismatch"]]`},
	} {
		c.evidence.Budget, c.evidence.MemoryErr = config.Default().Budget, errors.ErrUnsupported
		data, err := governance.Write(c.evidence.Snapshot(noon))
		if got := gjson.GetBytes(data, c.path).Raw; err != nil || got != c.want {
			t.Errorf("%s is %s, want %s: %v", c.path, got, c.want, err)
		}
	}
}
