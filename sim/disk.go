package sim

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"ahub/actors/engine"
)

var errDiskFull = errors.New("the simulated disk is full")

// Disk is an engine.Store in memory, for one goroutine. It holds only what was committed:
// rounds that wait for their commit are the engine's, and go with it in a crash.
type Disk struct {
	records  map[string][]byte
	viewers  int
	full     bool
	onCommit func([]engine.Write)
}

// NewDisk returns an empty disk.
func NewDisk() *Disk { return &Disk{records: map[string][]byte{}} }

// Commit implements engine.Store.
func (d *Disk) Commit(writes []engine.Write) error {
	if engine.Weigh(writes) > engine.MaxCommitBytes {
		return engine.ErrTooLarge
	}
	if d.full {
		return errDiskFull
	}
	if d.viewers > 0 {
		d.records = maps.Clone(d.records)
	}
	for _, write := range writes {
		if write.Value == nil {
			delete(d.records, write.Key)
		} else {
			d.records[write.Key] = slices.Clone(write.Value)
		}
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
	return read(snapshot(d.records))
}

// reader returns what is stored now. It must not outlive the next commit.
func (d *Disk) reader() engine.Reader { return snapshot(d.records) }

type snapshot map[string][]byte

func (s snapshot) Get(key string, use func([]byte) error) error {
	value, stored := s[key]
	if !stored {
		return engine.ErrNotFound
	}
	return use(value)
}

func (s snapshot) Scan(prefix string, direction engine.Direction, visit func(string, []byte) bool) error {
	var keys []string
	for key := range s {
		if strings.HasPrefix(key, prefix) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	if direction == engine.Descending {
		slices.Reverse(keys)
	}
	for _, key := range keys {
		if !visit(key, s[key]) {
			break
		}
	}
	return nil
}
