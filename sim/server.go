package sim

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"ahub/actors/engine"
	"ahub/actors/hub"
	"ahub/actors/msg"
	"ahub/actors/view"
	"ahub/protocol/codec"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// errCrash unwinds the hub from a failpoint, as the daemon's SIGKILL does.
var errCrash = errors.New("simulated crash")

// server stands in for the daemon: it hosts the engine and carries requests to it.
type server struct {
	world     *World
	system    *engine.System
	settings  hub.Settings
	disk      *Disk
	scheduler *scheduler
	inputs    uint64
	steps     uint64 // of the runs that have ended
	live      *live  // if set, a real hub takes the engine's place

	// The rest belongs to one run of the hub. engine is nil between runs.
	engine      *engine.Engine
	faults      *engine.Faults
	run         int
	life        int // tells the timers and jobs of one run from those of the next
	connections uint64
	sockets     []*socket
	lastCall    msg.Call
	waiting     map[msg.Call]func(engine.Reply)
	observing   int // looks at the tree that are under way
	writing     bool
	drainedAt   int                              // the witness's count of upsets when the actors were last told to drain, or 0
	drained     map[envelope.PeerID]*record.Peer // the peers that there were then
	lanes       map[string]time.Duration         // when each line of jobs is free
}

func newServer(w *World, system *engine.System, settings hub.Settings) server {
	disk := NewDisk()
	disk.onCommit = func(writes []engine.Write) {
		w.witness.committed(writes)
		w.cockpits.committed(writes)
	}
	pick := func(n int) int {
		if n == 1 {
			return 0
		}
		return w.random.IntN(n)
	}
	return server{world: w, system: system, settings: settings, disk: disk, scheduler: &scheduler{pick: pick}}
}

func (s *server) start() {
	if s.live != nil {
		s.live.start()
		return
	}
	if s.engine != nil {
		return
	}
	s.faults, s.waiting = engine.NewFaults(func() { panic(errCrash) }), map[msg.Call]func(engine.Reply){}
	s.faults.Watcher = s.world
	s.lanes, s.observing = map[string]time.Duration{}, 0
	s.world.witness.upsets++
	started, meta, err := engine.Start(engine.Options{
		System: s.system, Store: s.disk, Host: s, Assemble: s.assemble, Scheduler: s.scheduler, Faults: s.faults,
	})
	if err != nil {
		if !errors.Is(err, errDiskFull) {
			s.world.witness.fail(StoreIsWhole, "the hub cannot start: %v", err)
		}
		s.world.after(time.Second, s.start)
		return
	}
	s.engine, s.run = started, meta.Run
	s.world.cockpits.open()
	s.world.narratef(Logged, hubLane, "", "run %d of the hub starts", s.run)
	s.wakeWriter()
}

// assemble makes a panic over what is stored a failure of this run, and not the end of the search.
func (s *server) assemble(stored engine.Reader) (actors []engine.Placed, err error) {
	defer func() {
		if reason := recover(); reason != nil {
			err = fmt.Errorf("loading its store panicked: %v", reason)
			s.world.witness.fail(StoreIsWhole, "the hub cannot start: %v", err)
		}
	}()
	return s.settings.Assemble(stored)
}

// guard runs do, and turns a crash at a failpoint into the end of this run of the hub.
func (s *server) guard(do func()) {
	defer func() {
		if reason := recover(); reason != nil {
			if err, _ := reason.(error); !errors.Is(err, errCrash) {
				panic(reason)
			}
			if downtime := s.world.upTo(2 * time.Second); s.engine == nil {
				s.world.after(downtime, s.start) // it died while it started
			} else {
				s.crash(downtime)
			}
		}
	}()
	do()
}

// crash loses the rounds that are not committed, and starts the hub again after downtime.
func (s *server) crash(downtime time.Duration) {
	if s.engine == nil {
		return
	}
	s.halt()
	s.severAll()
	s.world.cockpits.close()
	s.world.witness.checkStore()
	s.world.after(downtime, s.start)
}

func (s *server) severAll() {
	for _, socket := range s.sockets {
		socket.sever()
	}
	s.sockets = nil
}

func (s *server) halt() {
	if s.engine != nil {
		s.engine.Halt()
		s.steps += s.engine.Steps()
		s.engine, s.writing = nil, false
		s.life++
	}
}

// later runs do after d, unless this run of the hub has ended by then.
func (s *server) later(d time.Duration, do func()) {
	life := s.life
	s.world.after(d, func() {
		if s.life == life {
			do()
		}
	})
}

func (s *server) admit(in engine.Input) {
	s.inputs++
	s.engine.Admit(in)
	s.wakeWriter()
}

func (s *server) wakeWriter() {
	if !s.writing && (s.engine.Unflushed() > 0 || s.engine.Failure() != nil) {
		s.writing = true
		s.later(s.world.lag(), s.write)
	}
}

func (s *server) write() {
	if _, err := s.engine.Flush(); err != nil && s.engine.Mend() != nil {
		s.later(250*time.Millisecond, s.write)
		return
	}
	s.writing = false
	s.wakeWriter()
}

// serve handles a command as the daemon does, and returns its call if it has one.
func (s *server) serve(caller msg.Caller, command control.Command, id control.RequestID, answer func(engine.Reply)) msg.Call {
	if caller.Role != control.RoleConsole {
		plain := answer
		answer = func(reply engine.Reply) {
			s.world.witness.screened(caller, reply.Result)
			plain(reply)
		}
	}
	if finish, done := command.(control.Finish); done {
		s.world.witness.doneSent(finish.Task, caller.Peer)
	}
	refusal := hub.Permit(caller, command)
	var listing control.Result
	if refusal == nil {
		listing, refusal = hub.List(s.disk, caller, command, s.Now())
	}
	if refusal == nil && listing != nil {
		if caller.Role != control.RoleConsole {
			listing = view.Screen(listing, s.settings.Policy())
		}
		answer(engine.Reply{Result: must(codec.Marshal(listing))})
		return 0
	}
	s.lastCall++
	var in engine.Input
	if refusal == nil {
		in, refusal = hub.Route(s.disk, msg.Request{Call: s.lastCall, Caller: caller, Command: command}, id)
	}
	if refusal != nil {
		answer(engine.Reply{Error: refusal})
		return 0
	}
	s.waiting[in.Call] = answer
	s.admit(in)
	return in.Call
}

func (s *server) forget(closed *socket) {
	s.sockets = slices.DeleteFunc(s.sockets, func(other *socket) bool { return other == closed })
}

// Now implements engine.Host, as do the methods below it.
func (s *server) Now() envelope.Millis { return s.world.now() }

func (s *server) Random() uint64 { return s.world.random.Uint64() }

func (s *server) Record(events []byte, notes []engine.Note) {
	s.world.witness.appendEvents(events)
	for i := range notes {
		s.world.witness.noted(&notes[i])
	}
}

func (s *server) RestoreEvents(last []byte) { s.world.witness.restoreEvents(last) }

func (s *server) Reply(reply engine.Reply) {
	s.world.mix(uint64(reply.Call), reply.Result)
	answer := s.waiting[reply.Call]
	if answer == nil {
		s.world.witness.fail(OneReply, "call %d was answered twice, or never made", reply.Call)
		return
	}
	delete(s.waiting, reply.Call)
	answer(reply)
}

func (s *server) StartTimer(after time.Duration, expiry engine.Input) {
	s.later(after, func() { s.admit(expiry) })
}

// must is for errors that only a bug in the simulator can cause.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
