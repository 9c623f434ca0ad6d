package sim

import (
	"strings"
	"testing"

	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

func TestARefusedReplyLeavesItsParentToTheTurnsAnswer(t *testing.T) {
	s := newStage(t)
	asker, codex := s.attach("a", record.KindMCP), s.attach("codex", record.KindCodex)
	question := asker.say("codex", "[IMPORTANT] which port?")
	d := codex.listen(record.RouteSteer).has("which port?")
	codex.begin("t1", d)
	refused(codex, control.Send{ReplyTo: question.ID, Text: strings.Repeat("x", envelope.MaxBodyChars+1)}, "too long")
	s.wantRow(d.ID, record.Accepted)
	do(codex, control.TurnEnded{Turn: "t1", Ending: control.EndCompleted, Answer: "port 4600"})
	asker.listen(record.RouteInbox).has("port 4600")
}
