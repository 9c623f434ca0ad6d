package sim

import (
	"slices"
	"strconv"
	"time"

	"ahub/actors/engine"
	"ahub/protocol/codec"
	"ahub/protocol/control"
)

// link is a client process. Like the real client it reconnects, repeats what was not answered
// under the same request id, and sends its reports in order.
type link struct {
	world     *World
	hello     control.Hello
	socket    *socket
	welcomed  bool
	ended     bool
	onConnect func()

	requests uint64
	pending  []*request
	reports  []control.Command
	flushed  []func()
}

// passing lists the errors after which a request is sent again.
var passing = []control.Code{control.CodeOffline, control.CodeWait, control.CodeStorage, control.CodeInternal}

type request struct {
	command control.Command
	id      control.RequestID
	answer  func(engine.Reply)
}

func (w *World) newLink(hello control.Hello) *link {
	hello.Version, hello.Process = control.Version, "p"+strconv.FormatUint(w.random.Uint64(), 36)
	l := &link{world: w, hello: hello}
	l.connect()
	return l
}

func (l *link) connect() {
	if l.ended {
		return
	}
	if l.socket = l.world.server.dial(l.cut); l.socket == nil {
		l.world.after(100*time.Millisecond+l.world.upTo(300*time.Millisecond), l.connect)
		return
	}
	l.hello.Dial++
	l.socket.hello(l.hello, func(reply engine.Reply) {
		if reply.Error != nil {
			l.cut()
			return
		}
		l.welcomed = true
		for _, r := range l.pending {
			l.transmit(r)
		}
		if l.onConnect != nil {
			l.onConnect()
		}
	})
}

// cut drops the connection, and the process makes another.
func (l *link) cut() {
	if l.socket == nil {
		return
	}
	l.socket.close()
	l.socket, l.welcomed = nil, false
	l.world.after(10*time.Millisecond+l.world.upTo(300*time.Millisecond), l.connect)
}

// end is the death of the process.
func (l *link) end() {
	l.ended = true
	l.cut()
}

func (l *link) send(command control.Command, answer func(engine.Reply)) {
	r := &request{command: command, answer: answer}
	if l.requests++; command.Once() {
		r.id = control.RequestID{Caller: l.hello.Process + "." + strconv.FormatUint(l.requests, 10), Seq: 1}
	}
	if l.pending = append(l.pending, r); l.welcomed {
		l.transmit(r)
	}
}

func (l *link) transmit(r *request) {
	on := l.socket
	if repeats(r.command) && l.world.mishap() { // it took the first try for lost
		on.request(r.command, r.id, func(engine.Reply) {})
	}
	on.request(r.command, r.id, func(reply engine.Reply) {
		if e := reply.Error; e != nil && slices.Contains(passing, e.Code) {
			l.world.after(200*time.Millisecond, func() {
				if l.socket == on {
					l.transmit(r)
				}
			})
			return
		}
		l.pending = slices.DeleteFunc(l.pending, func(other *request) bool { return other == r })
		r.answer(reply)
	})
}

func repeats(command control.Command) bool {
	switch command.(type) {
	case control.Receipt, control.FactReceipt:
		return true
	default:
		return command.Once()
	}
}

// ask sends a command until it has a result or is refused.
func ask[R control.Result](l *link, command control.For[R], then func(R, *control.Error)) {
	l.send(command, func(reply engine.Reply) { then(resultOf[R](reply), reply.Error) })
}

func resultOf[R control.Result](reply engine.Reply) (result R) {
	if reply.Error == nil && string(reply.Result) != "{}" { // as most are
		must(0, codec.Unmarshal(reply.Result, &result))
	}
	return result
}

func (l *link) take(take control.Take, then func(control.Taken)) {
	ask(l, take, func(taken control.Taken, _ *control.Error) {
		if taken.Delivery != nil {
			l.hello.LastDelivery = taken.Delivery.Seq
		}
		then(taken)
	})
}

func (l *link) report(command control.Command) {
	if l.reports = append(l.reports, command); len(l.reports) == 1 {
		l.sendReport()
	}
}

func (l *link) sendReport() {
	l.send(l.reports[0], func(engine.Reply) {
		if l.reports = l.reports[1:]; len(l.reports) > 0 {
			l.sendReport()
			return
		}
		waiting := l.flushed
		l.flushed = nil
		for _, then := range waiting {
			then()
		}
	})
}

func (l *link) flush(then func()) {
	if len(l.reports) == 0 {
		then()
	} else {
		l.flushed = append(l.flushed, then)
	}
}
