package engine

import (
	"bytes"
	"errors"
	"fmt"
	"sync"

	"ahub/protocol/codec"
)

// MaxCommitBytes is the most that one commit, and so one round, may weigh.
const MaxCommitBytes = 512 << 10

// The errors of a Store.
var (
	ErrNotFound = errors.New("no such record")
	ErrTooLarge = fmt.Errorf("the change is larger than the %d KiB that one commit holds", MaxCommitBytes>>10)
)

// Write sets a key, or with a nil Value deletes it.
type Write struct {
	Key   string
	Value []byte
}

// Weigh returns what writes count toward MaxCommitBytes.
func Weigh(writes []Write) int {
	const overheadBytes = 128 // an index node, which also bounds the number of writes
	weight := 0
	for _, write := range writes {
		weight += len(write.Key) + len(write.Value) + overheadBytes
	}
	return weight
}

// Store is an ordered key-value store. Commit and View may run at the same time.
type Store interface {
	// Commit applies all of writes, in order, or none. Once it returns nil they survive a crash.
	Commit(writes []Write) error
	// View runs read on a snapshot that holds every commit which has returned.
	View(read func(Reader) error) error
}

// Direction is the order of a scan.
type Direction bool

// The directions of a scan.
const (
	Ascending  Direction = false
	Descending Direction = true
)

// Reader reads one snapshot. A value is valid only during the call that it is passed to.
type Reader interface {
	// Get passes the value of key to use, or returns ErrNotFound.
	Get(key string, use func(value []byte) error) error
	// Scan visits the keys with prefix until visit returns false.
	Scan(prefix string, direction Direction, visit func(key string, value []byte) bool) error
}

// Get decodes the record under key.
func Get[R any](r Reader, key string) (*R, error) {
	stored := new(R)
	return stored, r.Get(key, func(value []byte) error { return decode(key, value, stored) })
}

// GetOrZero is Get for a record that is zero until it is first written.
func GetOrZero[R any](r Reader, key string) (*R, error) {
	stored, err := Get[R](r, key)
	if errors.Is(err, ErrNotFound) {
		return stored, nil
	}
	return stored, err
}

// All decodes the records with prefix, in key order. Each full batch is decoded on another
// goroutine while the scan goes on, since decoding is most of a start and of a long listing.
func All[R any](r Reader, prefix string) ([]*R, error) {
	const batchRecords = 128
	var decoding sync.WaitGroup
	batches := []*batch[R]{{}}
	err := r.Scan(prefix, Ascending, func(key string, value []byte) bool {
		last := batches[len(batches)-1]
		if last.stored = append(last.stored, Write{Key: key, Value: bytes.Clone(value)}); len(last.stored) == batchRecords {
			decoding.Go(last.decode)
			batches = append(batches, &batch[R]{})
		}
		return true
	})
	batches[len(batches)-1].decode()
	decoding.Wait()
	var all []*R
	for _, b := range batches {
		if all = append(all, b.decoded...); b.damage != nil {
			return all, errors.Join(err, b.damage)
		}
	}
	return all, err
}

type batch[R any] struct {
	stored  []Write
	decoded []*R
	damage  error
}

func (b *batch[R]) decode() {
	for _, stored := range b.stored {
		decoded := new(R)
		if b.damage = decode(stored.Key, stored.Value, decoded); b.damage != nil {
			break
		}
		b.decoded = append(b.decoded, decoded)
	}
	b.stored = nil
}

// Each decodes and visits the records with prefix until visit returns false.
func Each[R any](r Reader, prefix string, direction Direction, visit func(*R) bool) error {
	return EachWhere(r, prefix, direction, nil, visit)
}

// EachWhere is Each for the records whose stored form passes wanted, which is cheaper than decoding them. Nil passes all.
func EachWhere[R any](r Reader, prefix string, direction Direction, wanted func(stored []byte) bool, visit func(*R) bool) error {
	var damage error
	err := r.Scan(prefix, direction, func(key string, value []byte) bool {
		if wanted != nil && !wanted(value) {
			return true
		}
		stored := new(R)
		damage = decode(key, value, stored)
		return damage == nil && visit(stored)
	})
	return errors.Join(err, damage)
}

func decode[R any](key string, value []byte, into *R) error {
	if err := codec.Unmarshal(value, into); err != nil {
		return fmt.Errorf("the stored record %s is damaged: %w", key, err)
	}
	return nil
}
