package native

import (
	"testing"

	"ahub/protocol/envelope"
	"ahub/scenarios/cooperbench/manifest"
)

func FuzzOnlyTheLastTurnOfATranscriptIsOpen(f *testing.F) {
	const at = `{"timestamp":"2027-01-01T00:00:01Z",`
	f.Add(at + `"type":"user"}` + "\n" +
		at + `"type":"assistant","message":{"id":"m","stop_reason":"end_turn","content":[{"type":"tool_use","id":"c","name":"mcp__a__b"}]}}` + "\n" +
		at + `"type":"assistant","message":{"id":"m","usage":{"input_tokens":1}}}` + "\n")
	f.Add(at + `"type":"event_msg","payload":{"type":"task_started"}}` + "\n" +
		at + `"type":"event_msg","payload":{"type":"item_completed","item":{"type":"FileChange","status":"completed","changes":{"a":{"unified_diff":"-a\n+b\n"}}}}}` + "\n" +
		at + `"type":"event_msg","payload":{"type":"task_complete"}}` + "\n")
	f.Fuzz(func(t *testing.T, transcript string) {
		for _, agent := range []envelope.PeerID{manifest.Claude, manifest.Codex} {
			session, err := Read(agent, []byte(transcript))
			for i := 0; err == nil && i < len(session.Turns)-1; i++ {
				if session.Turns[i].End == 0 {
					t.Fatalf("%s has the turns %v", agent, session.Turns)
				}
			}
		}
	})
}
