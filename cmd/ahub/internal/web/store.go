package web

import (
	"bytes"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"ahub/actors/engine"
	"ahub/actors/view"
)

// maxCommitsBehind is how far the board may lag before it is read afresh.
const maxCommitsBehind = 256

// Store is a store whose commits can be followed. No follower holds one up.
type Store struct {
	engine.Store
	seconds prometheus.Histogram
	changed atomic.Pointer[chan struct{}] // nil unless somebody waits

	committing sync.Mutex
	mirrored   chan []engine.Write // nil unless somebody follows; closed once they have missed a commit
}

// Watch wraps the store that an engine is to write to.
func Watch(store engine.Store) *Store {
	return &Store{Store: store, seconds: prometheus.NewHistogram(prometheus.HistogramOpts{
		Name: "ahub_commit_seconds", Help: "How long the store took for each commit.", Buckets: prometheus.ExponentialBuckets(0.000125, 2, 15),
	})}
}

// Changed returns a channel that is closed at the next commit or Signal. Take it before reading.
func (s *Store) Changed() <-chan struct{} {
	for {
		if next := s.changed.Load(); next != nil {
			return *next
		}
		s.changed.CompareAndSwap(nil, new(make(chan struct{})))
	}
}

// Signal tells of a change outside the store.
func (s *Store) Signal() {
	if next := s.changed.Swap(nil); next != nil {
		close(*next)
	}
}

// Commit implements engine.Store.
func (s *Store) Commit(writes []engine.Write) error {
	defer s.Signal()
	s.committing.Lock()
	defer s.committing.Unlock()
	start := time.Now()
	err := s.Store.Commit(writes)
	s.seconds.Observe(time.Since(start).Seconds())
	// A commit that failed may be stored all the same.
	if s.mirrored != nil && (err != nil || !s.pass(writes)) {
		close(s.mirrored)
		s.mirrored = nil
	}
	return err
}

func (s *Store) pass(writes []engine.Write) (passed bool) {
	var copies []engine.Write
	for _, write := range writes {
		if view.Mirrored(write.Key) {
			copies = append(copies, engine.Write{Key: write.Key, Value: bytes.Clone(write.Value)})
		}
	}
	if len(copies) == 0 {
		return true
	}
	select {
	case s.mirrored <- copies:
		return true
	default:
		return false
	}
}

// follow runs read on a snapshot, and returns the mirrored writes of exactly the commits after it.
func (s *Store) follow(read func(engine.Reader) error) (<-chan []engine.Write, error) {
	later := make(chan []engine.Write, maxCommitsBehind)
	s.committing.Lock()
	unlock := sync.OnceFunc(s.committing.Unlock)
	defer unlock()
	s.mirrored = later
	return later, s.View(func(r engine.Reader) error {
		unlock()
		return read(r)
	})
}
