//go:build clients

package clients

import (
	"strings"
	"testing"

	"ahub/protocol/envelope"
	"ahub/protocol/record"
	"ahub/scenarios/hubtest"
	"ahub/scenarios/manual"
)

func TestEveryCommandOfTheREADMEAndTheTutorial(t *testing.T) {
	for name, page := range map[string]string{"README": manual.README, "tutorial": manual.Tutorial} {
		t.Run(name, func(t *testing.T) {
			rig := New(t, "")
			for _, command := range manual.Commands(t, page) {
				switch {
				case command.NeedsCheckout(): // scenarios/manual runs those, where there is a Go tool
				case command.Line == "ahub console":
					rig.Terminal("sh", "-c", command.Line).Shows("● live")
				case command.NeedsClient() && !strings.Contains(command.Line, "--headless"):
					rig.configureClaude() // it trusts the directory that the page has moved to
					rig.Terminal("sh", "-c", "exec "+command.Line)
					rig.AwaitState(envelope.PeerID(strings.Fields(command.Line)[1]), record.Idle)
				default:
					manual.Reader{Project: rig.Project, T: t}.Type(command)
				}
				if strings.HasSuffix(command.Line, "--owner codex") {
					rig.Codex.Sees(strings.Split(command.Line, "'")[1])
				}
			}
			hubtest.Contains(t, rig.Run("export"), `"owner":"codex"`)
		})
	}
}
