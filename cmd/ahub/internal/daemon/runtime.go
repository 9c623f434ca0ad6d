package daemon

import (
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"time"
)

const (
	trimInterval = 2 * time.Second
	// Badger lets go of one of its eight buffers every two idle seconds, so one trim is not enough.
	trimsPerRest = 10
)

// tuneRuntime suits Go's defaults to a hub, whose heap is small and whose writer mostly waits.
func tuneRuntime() {
	debug.SetGCPercent(200) // the trimmer keeps this from showing at rest
	// Each commit blocks a thread in msync, and Go is slow to hand that thread's turn to another.
	runtime.GOMAXPROCS(max(4, runtime.GOMAXPROCS(0)))
}

// trimmer gives memory back to the system once the hub falls idle. Left alone, Go takes minutes.
type trimmer struct {
	touched, armed atomic.Bool
}

func (t *trimmer) touch() {
	t.touched.Store(true)
	if !t.armed.Swap(true) {
		go t.watch()
	}
}

func (t *trimmer) watch() {
	defer t.armed.Store(false)
	for trims := 0; trims < trimsPerRest; trims++ {
		if time.Sleep(trimInterval); t.touched.Swap(false) {
			trims = -1
		} else {
			debug.FreeOSMemory()
		}
	}
}
