package launch

import (
	"context"
	"fmt"
	"os"
	"sync"

	"ahub/cmd/ahub/internal/project"
	"ahub/protocol/envelope"
)

// memory keeps a runner's Record up to date. It writes none before the agent is ready, so a start
// that fails leaves the record of an earlier runner as it was.
type memory struct {
	mu     sync.Mutex
	slot   *slot // nil in a terminal
	record Record
	ready  bool
}

// RememberSession notes the agent's own id of its session, which is Resumed if the peer is revived.
// It may be called at any time, and does nothing in a terminal.
func (s *Session) RememberSession(id string) {
	m := &s.memory
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.record.Session == id {
		return
	}
	if m.record.Session = id; m.ready {
		if err := m.slot.write(m.record); err != nil {
			warn("its session cannot be resumed after a crash: " + err.Error())
		}
	}
}

// attachRunner is attach for a runner. With revived set, it takes the place of that peer's dead runner.
func attachRunner(ctx context.Context, p project.Project, flags Flags, agent Agent, revived envelope.PeerID) (*Session, error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	var held *slot
	var last Record
	if revived != "" {
		if held, err = claimSlot(p, revived); err == nil {
			last, err = held.read()
		}
		if err != nil {
			return nil, err
		}
		flags.As = revived
	}
	session, err := attach(ctx, p, flags, agent)
	if err != nil {
		return nil, err
	}
	session.Revived, session.Resumed = revived != "", last.Session
	session.memory.slot = held
	session.memory.record = Record{Args: os.Args[1:], Dir: dir, Session: last.Session}
	return session, nil
}

// startRecord writes the first Record, and returns a warning if it cannot.
func (s *Session) startRecord() (warnings []string) {
	m := &s.memory
	m.mu.Lock()
	defer m.mu.Unlock()
	var err error
	if m.slot == nil {
		m.slot, err = claimSlot(s.Project, s.Hub.Peer())
	}
	if err == nil {
		err = m.slot.write(m.record)
	}
	if m.ready = err == nil; !m.ready {
		return []string{fmt.Sprintf("%s cannot be revived after a crash, since the record of that name cannot be replaced: %v", s.Hub.Peer(), err)}
	}
	return nil
}

// endRecord frees the slot for the next runner of this name. One that was stopped on purpose leaves no Record.
func (s *Session) endRecord(onPurpose bool) {
	m := &s.memory
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.slot == nil {
		return
	}
	if m.ready && onPurpose {
		_ = os.Remove(m.slot.path)
	}
	m.ready = false
	m.slot.release()
}
