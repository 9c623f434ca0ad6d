package sim

import (
	"slices"

	"github.com/asynkron/protoactor-go/actor"
)

// scheduler runs the actors on the caller's goroutine. Each mailbox keeps its order, and the
// seed picks which mailbox goes next.
type scheduler struct {
	pick  func(n int) int
	ready []*mailbox
}

func (s *scheduler) NewMailbox() actor.Mailbox { return &mailbox{scheduler: s} }

func (s *scheduler) RunUntilQuiet() {
	for len(s.ready) > 0 {
		at := s.pick(len(s.ready))
		box := s.ready[at]
		message := box.mail[0]
		if box.mail = slices.Delete(box.mail, 0, 1); len(box.mail) == 0 {
			s.ready = slices.Delete(s.ready, at, at+1)
		}
		box.deliver(message)
	}
}

// mailbox implements actor.Mailbox, whose messages are untyped.
type mailbox struct {
	scheduler *scheduler
	invoker   actor.MessageInvoker
	mail      []any
}

func (m *mailbox) deliver(message any) {
	defer func() {
		if reason := recover(); reason != nil {
			m.invoker.EscalateFailure(reason, message)
		}
	}()
	m.invoker.InvokeUserMessage(message)
}

func (m *mailbox) PostUserMessage(message any) {
	if m.mail = append(m.mail, message); len(m.mail) == 1 {
		m.scheduler.ready = append(m.scheduler.ready, m)
	}
}

// PostSystemMessage acts at once, which is ahead of all mail. The supervisor resumes a suspended
// actor before anything else can run, so those two cancel out.
func (m *mailbox) PostSystemMessage(message any) {
	switch message.(type) {
	case *actor.SuspendMailbox, *actor.ResumeMailbox:
	default:
		m.invoker.InvokeSystemMessage(message)
	}
}

func (m *mailbox) RegisterHandlers(invoker actor.MessageInvoker, _ actor.Dispatcher) {
	m.invoker = invoker
}

func (m *mailbox) Start() {}

func (m *mailbox) UserMessageCount() int { return len(m.mail) }
