package daemon

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/cmd/ahub/internal/jobs"
	"ahub/cmd/ahub/internal/project"
	"ahub/persistence/eventfile"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/event"
)

// host is the real world around the engine.
type host struct {
	admit    func(engine.Input)
	recorded func()
	jobs     *jobs.Runner
	events   *eventfile.File
	log      *eventfile.File
	feed     feed
	buffers  sync.Pool // of *[]byte, for log lines
	lastCall atomic.Uint64

	mu      sync.Mutex
	waiting map[msg.Call]func(engine.Reply)
}

func newHost(p project.Project, admit func(engine.Input), recorded func()) *host {
	return &host{
		admit: admit, recorded: recorded, events: eventfile.New(p.EventFile()), log: eventfile.New(p.LogFile()),
		buffers: sync.Pool{New: func() any { return new([]byte) }}, waiting: map[msg.Call]func(engine.Reply){},
	}
}

func (h *host) close() {
	_ = h.events.Close()
	_ = h.log.Close()
}

func (h *host) Now() envelope.Millis { return envelope.At(time.Now()) }

func (h *host) Random() uint64 { return rand.Uint64() }

// Record goes on if a file cannot be written: the store has what matters.
func (h *host) Record(events []byte, notes []engine.Note) {
	defer h.recorded()
	if len(events) > 0 {
		report(h.events.Append(events))
	}
	buffer := h.buffers.Get().(*[]byte)
	defer h.buffers.Put(buffer)
	lines := (*buffer)[:0]
	for i := range notes {
		lines = appendLogLine(lines, &notes[i])
		if !notes[i].LogOnly {
			h.feed.add(notes[i].Entry)
		}
	}
	if *buffer = lines; len(lines) > 0 {
		report(h.log.Append(lines))
	}
}

func (h *host) RestoreEvents(last []byte) { report(h.events.Complete(last)) }

func report(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "ahub:", err)
	}
}

func (h *host) logf(tag, format string, args ...any) {
	h.Record(nil, []engine.Note{{Tag: tag, LogOnly: true, Entry: control.Entry{At: h.Now(), Notice: fmt.Sprintf(format, args...)}}})
}

// appendLogLine indents every line of a note but the first, so that no text can pass for an entry.
func appendLogLine(lines []byte, note *engine.Note) []byte {
	lines = note.At.Time().UTC().AppendFormat(lines, event.TimeLayout)
	lines = append(append(append(lines, ' '), note.Tag...), ' ')
	text := note.Notice
	if m := note.Message; m != nil {
		to := "*"
		if len(m.To) > 0 {
			to = envelope.JoinPeers(m.To)
		}
		lines = fmt.Appendf(lines, "%s -> %s [%s %s hop %d id %s] ", m.From, to, m.Kind, m.Priority, m.Hop, m.ID)
		if text = m.Body; note.Notice != "" {
			text = "(" + note.Notice + ") " + text
		}
	}
	return append(append(lines, strings.ReplaceAll(envelope.Printable(text), "\n", "\n    ")...), '\n')
}

func (h *host) newCall() msg.Call { return msg.Call(h.lastCall.Add(1)) }

func (h *host) expect(call msg.Call, answer func(engine.Reply)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.waiting[call] = answer
}

func (h *host) Reply(reply engine.Reply) {
	h.mu.Lock()
	answer := h.waiting[reply.Call]
	delete(h.waiting, reply.Call)
	h.mu.Unlock()
	if answer != nil {
		answer(reply)
	}
}

func (h *host) StartTimer(after time.Duration, expiry engine.Input) {
	time.AfterFunc(after, func() { h.admit(expiry) })
}

func (h *host) StartJob(owner msg.Address, job msg.Job) { h.jobs.Start(owner, job) }
