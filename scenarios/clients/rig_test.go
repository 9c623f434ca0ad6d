//go:build clients

package clients

import (
	"testing"

	"ahub/scenarios/mockmodel"
)

func TestMain(m *testing.M) { Main(m) }

// With no hub involved, a failure here is the rig's or a new client version's.
func TestEachClientAnswersInATerminalByItself(t *testing.T) {
	rig := New(t, "")
	for _, client := range []struct {
		name, ready string
		model       Model
	}{{"claude", "❯", rig.Claude}, {"codex", "Ask Codex", rig.Codex}} {
		terminal := rig.Terminal(client.name)
		terminal.Shows(client.ready)
		terminal.Submit(client.model.Script("hello", mockmodel.Say("a scripted greeting")))
		terminal.Shows("a scripted greeting")
	}
}
