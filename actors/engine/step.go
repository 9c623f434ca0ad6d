package engine

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/google/uuid"

	"ahub/actors/msg"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/event"
	"ahub/protocol/record"
)

// Actor is a piece of the hub's state and the decisions about it. Receive changes only that
// state, and does everything else through the step: it has no clock, no I/O and no goroutine.
type Actor interface {
	Receive(s *Step, m msg.Message)
}

// Placed is an actor and its address.
type Placed struct {
	Address msg.Address
	Actor   Actor
}

// Step is one call of an actor's handler. What it records takes effect when the handler returns.
type Step struct {
	round  *round
	self   msg.Address
	salt   uint64
	faults *Faults
	ids    rand.PCG
	// seeded is the round that ids was last seeded for.
	seeded *round

	mail    []*letter
	spawned []Placed
	stopped bool
	output
}

// output is what steps ask to have stored and done.
type output struct {
	deferred []*letter
	last     []*letter
	changes  []change
	events   []event.Event
	notes    []Note
	answers  []answer
	timers   []timer
	jobs     []job
}

type change struct {
	key    string
	record record.Record // nil to delete
}

type answer struct {
	call    msg.Call
	result  control.Result
	refusal *control.Error
	bounce  *Input
}

type timer struct {
	after  time.Duration
	expiry Input
}

type job struct {
	owner msg.Address
	job   msg.Job
}

func (j job) failure(reason string) Input {
	return Input{To: j.owner, Message: j.job.Failed(reason), Observed: true}
}

// drainInto moves everything in o to the end of into.
func (o *output) drainInto(into *output) {
	move(&into.deferred, &o.deferred)
	move(&into.last, &o.last)
	move(&into.changes, &o.changes)
	move(&into.events, &o.events)
	move(&into.notes, &o.notes)
	move(&into.answers, &o.answers)
	move(&into.timers, &o.timers)
	move(&into.jobs, &o.jobs)
}

func move[T any](to, from *[]T) {
	*to = append(*to, *from...)
	empty(from)
}

// empty keeps a slice's room and lets go of what it refers to.
func empty[T any](list *[]T) {
	clear(*list)
	*list = (*list)[:0]
}

// Now returns when the round's input was admitted.
func (s *Step) Now() envelope.Millis { return s.round.now }

// Round returns the round's number, which grows across all runs of the hub.
func (s *Step) Round() uint64 { return s.round.number }

// Run returns how many times the hub has started.
func (s *Step) Run() int { return s.round.run }

// NewID returns a random UUID that follows from the round's seed and the actor alone.
func (s *Step) NewID() string {
	if s.seeded != s.round {
		s.seeded = s.round
		s.ids.Seed(s.round.seed, s.salt)
	}
	var id uuid.UUID
	binary.LittleEndian.PutUint64(id[:8], s.ids.Uint64())
	binary.LittleEndian.PutUint64(id[8:], s.ids.Uint64())
	id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80 // version 4, RFC 9562 variant
	return id.String()
}

// Send delivers m within this round.
func (s *Step) Send(to msg.Address, m msg.Message) {
	s.mail = append(s.mail, &letter{from: s.self, to: to, message: m})
}

// WhenQuiet delivers m to this actor once no other mail is left in this round.
func (s *Step) WhenQuiet(m msg.Message) {
	s.deferred = append(s.deferred, &letter{from: s.self, to: s.self, message: m})
}

// AtHandOver is WhenQuiet for the round's last phase, which begins when all else is done.
// Nothing in that phase may change a task, so what is learned in it still holds at the commit.
func (s *Step) AtHandOver(m msg.Message) {
	s.last = append(s.last, &letter{from: s.self, to: s.self, message: m})
}

// After delivers m to this actor in a later round, unless the hub restarts or reloads first.
func (s *Step) After(d time.Duration, m msg.Message) {
	s.timers = append(s.timers, timer{after: d, expiry: Input{To: s.self, Message: m, epoch: s.round.epoch}})
}

// Start runs work outside the round. Its result comes to this actor.
func (s *Step) Start(work msg.Job) { s.jobs = append(s.jobs, job{owner: s.self, job: work}) }

// Spawn starts an actor, which can receive this step's mail.
func (s *Step) Spawn(at msg.Address, a Actor) { s.spawned = append(s.spawned, Placed{at, a}) }

// Stop ends this actor. Its mail is answered with msg.Gone from now on.
func (s *Step) Stop() { s.stopped = true }

// Put stores r, as it is when the round ends, under the key that it has now.
func (s *Step) Put(r record.Record) { s.changes = append(s.changes, change{key: r.Key(), record: r}) }

// Delete removes a stored record.
func (s *Step) Delete(key string) { s.changes = append(s.changes, change{key: key}) }

// Emit adds a line to the event file.
func (s *Step) Emit(e event.Event) { s.events = append(s.events, e) }

// Mark says that a rare branch was taken. Only the simulator listens.
func (s *Step) Mark(mark msg.Mark) {
	if s.faults != nil && s.faults.Watcher != nil {
		s.faults.Watcher.Marked(mark)
	}
}

// Logf adds a line to the log.
func (s *Step) Logf(tag, format string, args ...any) {
	s.notes = append(s.notes, Note{Tag: tag, By: s.self, LogOnly: true, Entry: control.Entry{At: s.Now(), Notice: fmt.Sprintf(format, args...)}})
}

// Noticef tells the console, and adds a line to the log.
func (s *Step) Noticef(tag, format string, args ...any) {
	s.notes = append(s.notes, Note{Tag: tag, By: s.self, Entry: control.Entry{At: s.Now(), Notice: fmt.Sprintf(format, args...)}})
}

// Show puts a message on the console and in the log, with why nobody got it if that is so.
func (s *Step) Show(e *envelope.Envelope, undelivered string) {
	s.notes = append(s.notes, Note{Tag: "MSG", Entry: control.Entry{At: s.Now(), Message: e.Public(), Notice: undelivered}})
}

// Ask puts a request for approval on the console. The log gets only the notice.
func (s *Step) Ask(request *record.Permission, notice string) {
	s.notes = append(s.notes, Note{Tag: "APPROVAL", By: s.self, Entry: control.Entry{At: s.Now(), Notice: notice, Approval: request}})
}

// Reply answers call, if anybody waits for it.
func (s *Step) Reply(call msg.Call, result control.Result) {
	s.answer(answer{call: call, result: result})
}

// Refuse answers call with an error.
func (s *Step) Refuse(call msg.Call, why *control.Error) { s.answer(answer{call: call, refusal: why}) }

// HandOver answers call with a delivery. This actor gets bounce if the reply provably goes nowhere.
func (s *Step) HandOver(call msg.Call, taken control.Taken, bounce msg.Message) {
	s.answer(answer{call: call, result: taken, bounce: &Input{To: s.self, Message: bounce, Observed: true}})
}

func (s *Step) answer(a answer) {
	if a.call != 0 {
		s.answers = append(s.answers, a)
	}
}
