package daemon

import (
	"context"
	"sync"

	"ahub/protocol/control"
)

const (
	feedEntries = 512
	feedBytes   = 1 << 20
	tailHistory = 20
)

// feed keeps the newest console entries. Readers fetch them at their own pace, so a slow one
// misses some and holds up nobody.
type feed struct {
	run      int
	restored uint64 // how many entries came from the store

	mu    sync.Mutex
	ring  [feedEntries]control.Entry
	first uint64 // of the entries still kept
	count uint64
	bytes int
	grown chan struct{} // nil unless somebody waits
}

func (f *feed) add(entry control.Entry) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for f.bytes += sizeOf(entry); f.first < f.count && (f.count-f.first == feedEntries || f.bytes > feedBytes); f.first++ {
		f.bytes -= sizeOf(f.ring[f.first%feedEntries])
		f.ring[f.first%feedEntries] = control.Entry{}
	}
	f.ring[f.count%feedEntries] = entry
	f.count++
	if f.grown != nil {
		close(f.grown)
		f.grown = nil
	}
}

func sizeOf(entry control.Entry) int {
	if entry.Approval != nil {
		return len(entry.Approval.Payload)
	}
	if entry.Message == nil {
		return len(entry.Notice)
	}
	return len(entry.Message.Body)
}

// tail returns the entries after a cursor, once there are some or ctx ends.
func (f *feed) tail(ctx context.Context, ask control.Tail) control.Feed {
	f.mu.Lock()
	defer f.mu.Unlock()
	// A cursor is the count plus one, so that zero can mean none.
	next := min(ask.After, f.count+1) - 1
	if ask.Run != f.run {
		next = f.restored // the reader has seen the earlier runs
	}
	if ask.After == 0 {
		next = f.count - min(f.count, tailHistory)
	} else if next == f.count {
		if f.grown == nil {
			f.grown = make(chan struct{})
		}
		grown := f.grown
		f.mu.Unlock()
		select {
		case <-grown:
		case <-ctx.Done():
		}
		f.mu.Lock()
	}
	stretch := control.Feed{Run: f.run, Cursor: f.count + 1}
	if next < f.first {
		stretch.Skipped = f.first - next
	}
	for next += stretch.Skipped; next < f.count; next++ {
		stretch.Entries = append(stretch.Entries, f.ring[next%feedEntries])
	}
	return stretch
}
