package sim

import (
	"errors"
	"slices"
	"sort"
	"strings"

	"ahub/actors/engine"
)

var errDiskFull = errors.New("the simulated disk is full")

// Disk is an engine.Store in memory, for one goroutine. It holds only what was committed:
// rounds that wait for their commit are the engine's, and go with it in a crash.
type Disk struct {
	stored   snapshot
	viewers  int
	full     bool
	onCommit func([]engine.Write)
}

// NewDisk returns an empty disk.
func NewDisk() *Disk { return &Disk{stored: snapshot{values: map[string][]byte{}}} }

// Commit implements engine.Store.
func (d *Disk) Commit(writes []engine.Write) error {
	if engine.Weigh(writes) > engine.MaxCommitBytes {
		return engine.ErrTooLarge
	}
	if d.full {
		return errDiskFull
	}
	if d.viewers > 0 {
		d.stored = d.stored.clone()
	}
	for _, write := range writes {
		d.stored.apply(write)
	}
	if d.onCommit != nil {
		d.onCommit(writes)
	}
	return nil
}

// View implements engine.Store.
func (d *Disk) View(read func(engine.Reader) error) error {
	d.viewers++
	defer func() { d.viewers-- }()
	return read(d.stored)
}

// reader returns what is stored now. It must not outlive the next commit.
func (d *Disk) reader() engine.Reader { return d.stored }

type snapshot struct {
	keys   []string // sorted
	values map[string][]byte
}

func (s snapshot) clone() snapshot {
	values := make(map[string][]byte, len(s.values))
	for key, value := range s.values {
		values[key] = slices.Clone(value)
	}
	return snapshot{slices.Clone(s.keys), values}
}

func (s *snapshot) apply(write engine.Write) {
	old, stored := s.values[write.Key]
	if stored != (write.Value != nil) {
		if at, _ := slices.BinarySearch(s.keys, write.Key); stored {
			s.keys = slices.Delete(s.keys, at, at+1)
		} else {
			s.keys = slices.Insert(s.keys, at, write.Key)
		}
	}
	if write.Value == nil {
		delete(s.values, write.Key)
	} else {
		s.values[write.Key] = append(old[:0], write.Value...)
	}
}

func (s snapshot) Get(key string, use func([]byte) error) error {
	value, stored := s.values[key]
	if !stored {
		return engine.ErrNotFound
	}
	return use(value)
}

func (s snapshot) Scan(prefix string, direction engine.Direction, visit func(string, []byte) bool) error {
	first, _ := slices.BinarySearch(s.keys, prefix)
	keys := s.keys[first:]
	keys = keys[:sort.Search(len(keys), func(i int) bool { return !strings.HasPrefix(keys[i], prefix) })]
	inOrder := slices.All(keys)
	if direction == engine.Descending {
		inOrder = slices.Backward(keys)
	}
	for _, key := range inOrder {
		if !visit(key, s.values[key]) {
			break
		}
	}
	return nil
}
