package store

import (
	"errors"
	"strings"
	"sync"

	"github.com/dgraph-io/badger/v4"
	"github.com/tidwall/btree"

	"ahub/actors/engine"
	"ahub/protocol/record"
)

// openRows lists the keys of the open rows. Every message makes one and soon deletes it, and a scan
// of Badger steps over each of those deletions until a compaction, which an idle hub never has.
//
// A key is added before its commit and removed after, so a snapshot's copy lacks none that it holds.
type openRows struct {
	mu   sync.Mutex
	keys btree.Set[string]
}

func (o *openRows) load(db *badger.DB) {
	txn := db.NewTransaction(false)
	defer txn.Discard()
	keys := txn.NewIterator(badger.IteratorOptions{Prefix: []byte(record.OpenRowPrefix)})
	defer keys.Close()
	for keys.Rewind(); keys.Valid(); keys.Next() {
		o.keys.Load(string(keys.Item().Key()))
	}
}

// during runs commit, which applies writes. Commits come one at a time.
func (o *openRows) during(writes []engine.Write, commit func() error) error {
	o.follow(writes, false)
	err := commit()
	o.follow(writes, err == nil) // one that failed may or may not be stored
	return err
}

func (o *openRows) follow(writes []engine.Write, stored bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, write := range writes {
		switch {
		case !strings.HasPrefix(write.Key, record.OpenRowPrefix):
		case write.Value != nil:
			o.keys.Insert(write.Key)
		case stored:
			o.keys.Delete(write.Key)
		}
	}
}

func (o *openRows) snapshot(db *badger.DB) snapshot {
	o.mu.Lock()
	defer o.mu.Unlock()
	return snapshot{txn: db.NewTransaction(false), openRows: o.keys.Copy()}
}

func (s snapshot) scanOpenRows(visit func(key string, value []byte) bool) (err error) {
	s.openRows.Scan(func(key string) bool {
		more := true
		err = s.Get(key, func(value []byte) error {
			more = visit(key, value)
			return nil
		})
		if errors.Is(err, engine.ErrNotFound) {
			err = nil
		}
		return more && err == nil
	})
	return err
}
