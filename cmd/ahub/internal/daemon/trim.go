package daemon

import (
	"runtime/debug"
	"sync/atomic"
	"time"
)

const trimAfter = time.Second

// trimmer gives memory back to the system once the hub falls idle. Left alone, Go takes minutes.
type trimmer struct {
	touched, armed atomic.Bool
}

func (t *trimmer) touch() {
	t.touched.Store(true)
	if !t.armed.Swap(true) {
		time.AfterFunc(trimAfter, t.check)
	}
}

func (t *trimmer) check() {
	if t.touched.Swap(false) {
		time.AfterFunc(trimAfter, t.check)
		return
	}
	t.armed.Store(false)
	debug.FreeOSMemory()
}
