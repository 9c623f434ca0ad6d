package cli_test

import (
	"testing"

	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
	"ahub/scenarios/hubtest"
)

type adapter struct{ *hubtest.Adapter }

func attachAs(t *testing.T, p *hubtest.Project, name envelope.PeerID, kind record.PeerKind) *adapter {
	t.Helper()
	a, refusal := tryAttach(t, p, control.Hello{Peer: name, Kind: kind})
	if refusal != nil {
		t.Fatal(refusal)
	}
	return a
}

func tryAttach(t *testing.T, p *hubtest.Project, hello control.Hello) (*adapter, *control.Error) {
	t.Helper()
	a, refusal := p.Attach(hello)
	return &adapter{a}, refusal
}

func (a *adapter) send(command control.Command) { a.Send(command) }

func resultOf[R control.Result](a *adapter) R { return hubtest.ResultOf[R](a.Adapter) }

func do[R control.Result](a *adapter, command control.For[R]) R {
	return hubtest.Do(a.Adapter, command)
}
