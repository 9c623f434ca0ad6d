// Package store keeps a hub's records in Badger.
package store

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"
	"github.com/tidwall/btree"

	"ahub/actors/engine"
	"ahub/protocol/record"
)

// ReserveBytes is the free space below which nothing is written. Badger writes through memory
// maps, where a full disk is a SIGBUS and not an error.
const ReserveBytes = 32 << 20

// Store is an engine.Store on disk.
type Store struct {
	db       *badger.DB
	dir      *os.File
	mark     *mark
	openRows openRows
}

// Open opens or creates the store in dir.
func Open(dir string) (*Store, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	handle, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	s := &Store{dir: handle}
	if err = cmp.Or(checkFormat(dir), s.checkSpace()); err == nil {
		err = s.openWhole(dir)
	}
	if err != nil {
		_ = handle.Close()
		return nil, fmt.Errorf("open the store in %s: %w", dir, err)
	}
	s.openRows.load(s.db)
	return s, nil
}

func openBadger(dir string) (db *badger.DB, err error) {
	// A transaction may fill 15% of a memtable, which is just over engine.MaxCommitBytes.
	const memTableBytes = 4 << 20
	small := badger.DefaultOptions(dir).WithSyncWrites(true).WithLogger(nil).
		WithMemTableSize(memTableBytes).WithNumMemtables(2).
		WithValueThreshold(engine.MaxCommitBytes).WithValueLogFileSize(16 << 20).
		WithBaseTableSize(2 << 20).WithNumLevelZeroTables(5).WithNumLevelZeroTablesStall(15).WithNumCompactors(2).
		WithCompression(options.None).WithBlockCacheSize(0).WithIndexCacheSize(0).
		WithDetectConflicts(false).WithMetricsEnabled(false).
		WithChecksumVerificationMode(options.OnTableRead)
	// Badger empties a log before it unlinks it, so a kill can leave empty files. Each of those
	// fails one Open, which mends it.
	for range 8 {
		if db, err = badger.Open(small); err == nil || !strings.Contains(err.Error(), "Create a new file") {
			break
		}
	}
	return db, err
}

func (s *Store) checkSpace() error {
	var disk syscall.Statfs_t
	if err := syscall.Fstatfs(int(s.dir.Fd()), &disk); err != nil {
		return os.NewSyscallError("statfs", err)
	}
	if free := disk.Bavail * uint64(disk.Bsize); free < ReserveBytes {
		return fmt.Errorf("the disk is full: %d MiB are free and the store needs %d; free some space", free>>20, ReserveBytes>>20)
	}
	return nil
}

// checkWritable also refuses a directory that has left its path. Badger makes and deletes files
// by path, so it would retry for ever, or damage the store that has taken this one's place.
func (s *Store) checkWritable() error {
	opened, err := s.dir.Stat()
	if err != nil {
		return err
	}
	if found, err := os.Stat(s.dir.Name()); err != nil || !os.SameFile(opened, found) {
		return fmt.Errorf("%s was moved or deleted; run `ahub up` where the project is now", s.dir.Name())
	}
	return s.checkSpace()
}

// Commit implements engine.Store.
func (s *Store) Commit(writes []engine.Write) error {
	return s.openRows.during(writes, func() error { return s.commit(writes) })
}

func (s *Store) commit(writes []engine.Write) error {
	if engine.Weigh(writes) > engine.MaxCommitBytes {
		return engine.ErrTooLarge
	}
	if err := s.checkWritable(); err != nil {
		return err
	}
	var version uint64
	err := s.db.Update(func(txn *badger.Txn) (err error) {
		version = txn.ReadTs() + 1
		for _, write := range writes {
			if write.Value == nil {
				err = txn.Delete([]byte(write.Key))
			} else {
				err = txn.Set([]byte(write.Key), write.Value)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil && len(writes) > 0 {
		s.mark.set(version)
	}
	return err
}

// View implements engine.Store.
func (s *Store) View(read func(engine.Reader) error) error {
	if s.db.IsClosed() {
		return badger.ErrDBClosed
	}
	taken := s.openRows.snapshot(s.db)
	defer taken.txn.Discard()
	return read(taken)
}

// Close releases the store. No Commit or View may be running.
func (s *Store) Close() error {
	defer s.dir.Close()
	defer s.mark.close()
	// Closing writes the memtable out. Its log has all of it, so that can be left undone.
	if err := s.checkWritable(); err != nil {
		return err
	}
	return s.db.Close()
}

type snapshot struct {
	txn      *badger.Txn
	openRows *btree.Set[string]
}

func (s snapshot) Get(key string, use func(value []byte) error) error {
	item, err := s.txn.Get([]byte(key))
	if errors.Is(err, badger.ErrKeyNotFound) {
		return engine.ErrNotFound
	}
	if err != nil {
		return err
	}
	return item.Value(use)
}

func (s snapshot) Scan(prefix string, direction engine.Direction, visit func(key string, value []byte) bool) error {
	backward := direction == engine.Descending
	if prefix == record.OpenRowPrefix && !backward {
		return s.scanOpenRows(visit)
	}
	keys := s.txn.NewIterator(badger.IteratorOptions{Prefix: []byte(prefix), Reverse: backward})
	defer keys.Close()
	start := prefix
	if backward {
		start += "\xff" // after every key with the prefix, since keys are UTF-8
	}
	more := true
	for keys.Seek([]byte(start)); more && keys.Valid(); keys.Next() {
		item := keys.Item()
		err := item.Value(func(value []byte) error {
			more = visit(string(item.Key()), value)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
