package sim

import (
	"strings"
	"testing"
	"time"

	"ahub/actors/engine"
	"ahub/protocol/config"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// stage is a world whose clients a test plays by hand. The properties are checked all the same.
type stage struct {
	*World
	t    *testing.T
	user *player
}

type player struct {
	*link
	stage *stage
}

func newStage(t *testing.T, adjust ...func(*Setup)) *stage {
	t.Helper()
	setup := Setup{Seed: 1, Config: config.Default()}
	for _, change := range adjust {
		change(&setup)
	}
	s := &stage{World: NewWorld(engine.NewSystem(), setup), t: t}
	s.user = &player{s.console.link, s}
	t.Cleanup(func() {
		s.witness.checkStore()
		if s.Close(); s.Violation() != nil {
			t.Error(s.Violation())
		}
	})
	return s
}

func noLimits(setup *Setup) { setup.Config.Limits = config.Limits{} }

// settle lets everything happen that needs no timer.
func (s *stage) settle() { s.Advance(50 * time.Millisecond) }

func (s *stage) restart() {
	s.settle()
	s.server.crash(0)
	s.Advance(time.Second)
}

func (s *stage) attach(id envelope.PeerID, kind record.PeerKind, adjust ...func(*control.Hello)) *player {
	hello := control.Hello{Role: control.RolePeer, Peer: id, Kind: kind}
	for _, change := range adjust {
		change(&hello)
	}
	p := &player{s.newLink(hello), s}
	s.settle()
	return p
}

func headless(hello *control.Hello) { hello.Headless = true }

func try[R control.Result](p *player, command control.For[R]) (result R, refusal *control.Error) {
	p.stage.t.Helper()
	answered := false
	ask(p.link, command, func(r R, e *control.Error) { result, refusal, answered = r, e, true })
	for waited := 0; !answered && p.stage.Violation() == nil; waited++ {
		if p.stage.Advance(5 * time.Millisecond); waited > 1000 {
			p.stage.t.Fatalf("%s got no answer", command.Op())
		}
	}
	return result, refusal
}

func do[R control.Result](p *player, command control.For[R]) R {
	p.stage.t.Helper()
	result, refusal := try(p, command)
	if refusal != nil {
		p.stage.t.Fatalf("%s: %v", command.Op(), refusal)
	}
	return result
}

func refused[R control.Result](p *player, command control.For[R], words string) {
	p.stage.t.Helper()
	if _, refusal := try(p, command); refusal == nil || !strings.Contains(refusal.Message, words) {
		p.stage.t.Fatalf("%s was answered %v, and should be refused with %q", command.Op(), refusal, words)
	}
}

func (p *player) say(to envelope.PeerID, text string) control.Sent {
	p.stage.t.Helper()
	sent := do(p, control.Send{To: []envelope.PeerID{to}, Text: text})
	p.stage.witness.acknowledged(sent)
	return sent
}

// taking is what one Take has been answered so far.
type taking struct {
	control.Taken
	t *testing.T
}

func (p *player) listen(route record.Route) *taking {
	box := &taking{t: p.stage.t}
	p.take(control.Take{Route: route}, func(taken control.Taken) {
		if box.Taken = taken; taken.Delivery != nil {
			p.stage.witness.saw(p.hello.Peer, taken.Delivery)
		}
	})
	p.stage.settle()
	return box
}

// has requires a delivery with these words, in this order.
func (b *taking) has(words ...string) *control.Delivery {
	b.t.Helper()
	if b.Delivery == nil {
		b.t.Fatalf("nothing was delivered; want %q", words)
	}
	rest := b.Delivery.Text
	for _, word := range words {
		var found bool
		if _, rest, found = strings.Cut(rest, word); !found {
			b.t.Fatalf("%q is missing or out of order in:\n%s", word, b.Delivery.Text)
		}
	}
	return b.Delivery
}

func (b *taking) lacks(word string) *taking {
	b.t.Helper()
	if strings.Contains(b.has().Text, word) {
		b.t.Fatalf("%q should not be in:\n%s", word, b.Delivery.Text)
	}
	return b
}

func (b *taking) isEmpty() {
	b.t.Helper()
	if b.Delivery != nil {
		b.t.Fatalf("unexpected delivery:\n%s", b.Delivery.Text)
	}
}

// begin reports that a native turn runs and has received d.
func (p *player) begin(turn string, d *control.Delivery) {
	do(p, control.TurnStarted{Turn: turn})
	do(p, control.Receipt{Delivery: d.ID, Outcome: control.Received, Turn: turn})
}

func (s *stage) wantRow(id string, state record.RowState) control.Row {
	s.t.Helper()
	row := do(s.user, control.ShowRow{Row: id})
	if row.State != state {
		s.t.Fatalf("the row is %s (%s), want %s", row.State, row.Reason, state)
	}
	return row
}

func (s *stage) status(id envelope.PeerID) control.PeerStatus {
	for _, peer := range do(s.user, control.GetStatus{}).Peers {
		if peer.ID == id {
			return peer
		}
	}
	s.t.Fatalf("status has no %s", id)
	return control.PeerStatus{}
}

func (s *stage) events(fragment string) int { return strings.Count(string(s.witness.events), fragment) }

func want[T comparable](t *testing.T, what string, got, wanted T) {
	t.Helper()
	if got != wanted {
		t.Fatalf("%s is %v, want %v", what, got, wanted)
	}
}
