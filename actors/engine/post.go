package engine

import (
	"fmt"
	"hash/fnv"
	"log/slog"
	"runtime/debug"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/asynkron/protoactor-go/actor"

	"ahub/actors/msg"
	"ahub/protocol/control"
)

// System is a Proto.Actor system. It is costly to make, so engines may take turns on one.
type System struct {
	proto   *actor.ActorSystem
	spawned atomic.Uint64 // keeps names apart: a stopping actor holds its name for a moment
}

// NewSystem returns a System that logs nothing; the engine reports panics itself.
func NewSystem() *System {
	silent := func(*actor.ActorSystem) *slog.Logger { return slog.New(slog.DiscardHandler) }
	return &System{proto: actor.NewActorSystem(actor.WithLoggerFactory(silent))}
}

// post runs the actors on Proto.Actor and carries their mail within a round.
type post struct {
	system    *System
	scheduler Scheduler
	faults    *Faults
	quiet     chan struct{}

	// mu makes all that one step sends reach the mailboxes before any reaction to it does.
	// Without it the daemon would have interleavings that the simulator never tries.
	mu       sync.Mutex
	cells    map[msg.Address]*cell
	stopped  []*cell
	round    *round
	inFlight int
	output   output
	panicked error
	steps    uint64
}

// cell is the Proto.Actor actor around one Actor.
type cell struct {
	post  *post
	pid   *actor.PID
	actor Actor
	step  Step
	stack []byte // of the panic that is on its way to the supervisor
}

type letter struct {
	from, to msg.Address // from is zero for an input
	message  msg.Message
	cell     *cell
}

func (p *post) spawn(placed Placed) {
	c := &cell{post: p, actor: placed.Actor}
	name := placed.Address.String()
	hash := fnv.New64a()
	hash.Write([]byte(name))
	c.step.self, c.step.salt, c.step.faults = placed.Address, hash.Sum64(), p.faults

	options := []actor.PropsOption{actor.WithGuardian(supervisor{})}
	if p.scheduler != nil {
		options = append(options, actor.WithMailbox(p.scheduler.NewMailbox))
	}
	props := actor.PropsFromProducer(func() actor.Actor { return c }, options...)
	name += "#" + strconv.FormatUint(p.system.spawned.Add(1), 10)
	c.pid, _ = p.system.proto.Root.SpawnNamed(props, name) // fails only for a name in use
	p.cells[placed.Address] = c
}

// stopAll ends every actor. No round may be running.
func (p *post) stopAll() {
	for _, c := range p.cells {
		p.system.proto.Root.Stop(c.pid)
	}
	clear(p.cells)
}

// run delivers an input and all that follows from it, and returns the panic that cut that short.
func (p *post) run(r *round) error {
	p.round, p.panicked = r, nil
	p.exchange([]*letter{{to: r.input.To, message: r.input.Message}})
	for len(p.output.deferred)+len(p.output.last) > 0 {
		phase := &p.output.deferred
		if len(*phase) == 0 {
			phase = &p.output.last
		}
		letters := *phase
		*phase = nil
		p.exchange(letters)
	}
	for _, c := range p.stopped {
		p.system.proto.Root.Stop(c.pid)
	}
	empty(&p.stopped)
	return p.panicked
}

// exchange sends letters and waits until no mail is left.
func (p *post) exchange(letters []*letter) {
	p.mu.Lock()
	for _, l := range letters {
		p.send(l)
	}
	busy := p.inFlight > 0
	p.mu.Unlock()
	if !busy {
		return
	}
	if p.scheduler != nil {
		p.scheduler.RunUntilQuiet()
	}
	<-p.quiet
}

// send needs mu.
func (p *post) send(l *letter) {
	if p.panicked != nil {
		return
	}
	if l.cell = p.cells[l.to]; l.cell != nil {
		p.inFlight++
		p.system.proto.Root.Send(l.cell.pid, l)
		return
	}
	if request, asked := l.message.(msg.Request); asked && request.Call != 0 {
		p.output.answers = append(p.output.answers, answer{call: request.Call, refusal: control.Refusef("there is no %s", l.to)})
	} else if p.cells[l.from] != nil {
		p.send(&letter{to: l.from, message: msg.Gone{To: l.to, Mail: l.message}})
	}
}

// Receive implements actor.Actor.
func (c *cell) Receive(ctx actor.Context) {
	l, ours := ctx.Message().(*letter)
	if !ours {
		return // Proto.Actor's lifecycle messages
	}
	growStack(len(l.to.Name))
	if c.step.stopped {
		c.step.mail = append(c.step.mail, l) // it was in the mailbox already; now it comes back as Gone
	} else {
		c.handle(l)
	}
	c.post.finish(c, nil)
}

// growStack makes room for a handler at once. A mailbox runs on a new goroutine each time it
// wakes, whose stack would otherwise be copied several times, and when it is deepest.
//
//go:noinline
func growStack(i int) byte {
	var frame [10 << 10]byte
	return frame[i%len(frame)]
}

func (c *cell) handle(l *letter) {
	returned := false
	defer func() {
		if !returned {
			c.stack = debug.Stack() // gone by the time the supervisor hears of the panic
		}
	}()
	c.step.round = c.post.round
	c.actor.Receive(&c.step, l.message)
	if err := c.post.faults.Hit(FailHandler); err != nil {
		panic(err)
	}
	returned = true
}

// finish applies what a step recorded, and ends the exchange if it was the last.
func (p *post) finish(c *cell, panicked error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := &c.step
	if p.panicked == nil {
		p.panicked = panicked
	}
	for _, placed := range s.spawned {
		p.spawn(placed)
	}
	if s.stopped && p.cells[s.self] == c {
		delete(p.cells, s.self)
		p.stopped = append(p.stopped, c)
	}
	for _, l := range s.mail {
		p.send(l)
	}
	empty(&s.spawned)
	empty(&s.mail)
	s.drainInto(&p.output)
	p.steps++
	if p.inFlight--; p.inFlight == 0 {
		p.quiet <- struct{}{}
	}
}

// supervisor lets a round with a panic run out, so that the engine can abandon it. Restarting
// the one actor would leave the others holding half of the round.
type supervisor struct{}

// HandleFailure implements actor.SupervisorStrategy.
func (supervisor) HandleFailure(_ *actor.ActorSystem, guardian actor.Supervisor, child *actor.PID, _ *actor.RestartStatistics, reason, message any) {
	if l, ours := message.(*letter); ours {
		l.cell.post.finish(l.cell, &PanicError{
			Summary: fmt.Sprintf("%s panicked on %T: %v", l.to, l.message, reason),
			Stack:   string(l.cell.stack),
		})
	}
	guardian.ResumeChildren(child)
}

// PanicError is a handler's panic.
type PanicError struct {
	Summary string
	Stack   string
}

func (e *PanicError) Error() string { return e.Summary }
