package launch

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"

	"ahub/cmd/ahub/internal/project"
	"ahub/protocol/codec"
	"ahub/protocol/envelope"
)

const recordPrefix, recordSuffix = "runner-", ".json"

var errAlive = errors.New("it is still running")

// Record is what it takes to start a headless peer again. The environment is left out, since it holds keys.
type Record struct {
	Peer    envelope.PeerID `json:"peer"`
	Args    []string        `json:"args"` // of ahub
	Dir     string          `json:"dir"`
	Session string          `json:"session,omitzero"` // the agent's own id
	Seal    string          `json:"seal"`
}

// slot is the right to one peer's Record. Its runner holds it, and the kernel frees it however that dies.
type slot struct {
	peer envelope.PeerID
	path string
	lock *os.File
	// seal is the project's root with the lock's inode and change time. No clone, archive or copy
	// can set those, so a record that has them was written here.
	seal string
}

func claimSlot(p project.Project, peer envelope.PeerID) (*slot, error) {
	if err := peer.Check(); err != nil {
		return nil, err
	}
	name := p.StateFile(recordPrefix + string(peer))
	lock, err := os.OpenFile(name+".lock", os.O_RDWR|os.O_CREATE|syscall.O_NOFOLLOW, 0o600)
	if err != nil {
		return nil, err
	}
	var stat unix.Stat_t
	if err := errors.Join(unix.Flock(int(lock.Fd()), unix.LOCK_EX|unix.LOCK_NB), unix.Fstat(int(lock.Fd()), &stat)); err != nil {
		_ = lock.Close()
		if errors.Is(err, unix.EWOULDBLOCK) {
			return nil, errAlive
		}
		return nil, fmt.Errorf("lock %s: %w", lock.Name(), err)
	}
	return &slot{peer: peer, path: name + recordSuffix, lock: lock, seal: fmt.Sprintf("%s %d %d", p.Root, stat.Ino, stat.Ctim.Nano())}, nil
}

// release unlocks first, since a child that is being forked shares the descriptor for a moment.
func (s *slot) release() {
	_ = unix.Flock(int(s.lock.Fd()), unix.LOCK_UN)
	_ = s.lock.Close()
}

func (s *slot) read() (Record, error) {
	info, err := os.Lstat(s.path)
	if err != nil {
		return Record{}, err
	}
	var data []byte
	if info.Mode().IsRegular() {
		if data, err = os.ReadFile(s.path); err != nil {
			return Record{}, err
		}
	}
	var found Record
	if codec.Unmarshal(data, &found) != nil || found.Seal != s.seal || found.Peer != s.peer {
		return Record{}, fmt.Errorf("%s was not written in this copy of the project, so it is never run; delete it", s.path)
	}
	return found, nil
}

func (s *slot) write(r Record) error {
	r.Peer, r.Seal = s.peer, s.seal
	data, err := codec.Marshal(r)
	if err != nil {
		return err
	}
	return renameio.WriteFile(s.path, data, 0o600)
}
