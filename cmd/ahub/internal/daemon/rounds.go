package daemon

import (
	"context"
	"time"

	"ahub/actors/engine"
	"ahub/actors/hub"
	"ahub/actors/msg"
	"ahub/protocol/control"
)

const mendInterval = 250 * time.Millisecond

// admit runs a round on the caller's goroutine, and wakes the writer if there is work for it.
func (d *daemon) admit(in engine.Input) {
	d.admitting.Lock()
	d.engine.Admit(in)
	d.admitting.Unlock()
	d.trimmer.touch()
	if d.engine.Unflushed() > 0 || d.engine.Failure() != nil {
		select {
		case d.unflushed <- struct{}{}:
		default:
		}
	}
}

// write commits rounds as they come. Those admitted during one commit share the next.
func (d *daemon) write(ctx context.Context) {
	for ctx.Err() == nil {
		var retry <-chan time.Time
		wake := d.unflushed
		if d.engine.Drain() != nil {
			d.admitting.Lock()
			_ = d.engine.Mend() // the next Drain says how it went
			d.admitting.Unlock()
			if d.engine.Drain() != nil {
				retry, wake = time.After(mendInterval), nil
			}
		}
		select {
		case <-wake:
		case <-retry:
		case <-ctx.Done():
		}
	}
}

// submit routes a permitted command. answer is called exactly once, and must not block.
func (d *daemon) submit(call msg.Call, caller msg.Caller, command control.Command, id control.RequestID, answer func(engine.Reply)) {
	if dependsOnRouting(command) {
		d.refreshRouting()
	}
	in, refusal := hub.Route(d.store, msg.Request{Call: call, Caller: caller, Command: command}, id)
	if refusal != nil {
		answer(engine.Reply{Error: refusal})
		return
	}
	d.host.expect(call, answer)
	d.admit(in)
}

// ask is submit for a caller that waits on a channel.
func (d *daemon) ask(caller msg.Caller, command control.Command) (msg.Call, chan engine.Reply) {
	call, reply := d.host.newCall(), make(chan engine.Reply, 1)
	d.submit(call, caller, command, control.RequestID{}, func(r engine.Reply) { reply <- r })
	return call, reply
}
