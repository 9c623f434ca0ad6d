package claude

import (
	"bytes"
	"context"
	"os"
	"sync"
	"time"

	"ahub/protocol/codec"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/event"
)

const (
	observeInterval = 250 * time.Millisecond
	// rowLag is how long the end of a headless turn waits for its last call to reach the transcript.
	rowLag  = time.Second
	rowPoll = 20 * time.Millisecond
)

// dropFiles are where Claude's hooks and status line leave word for its launcher.
type dropFiles struct {
	hooks  string // a payload a line
	limits string // the newest that the status line was given
}

// observer reports a Claude's usage and quota from its launcher, which, unlike the hub, is there
// for as long as Claude is.
type observer struct {
	report  func(control.Command)
	entered func(transcript string, since time.Time)
	files   dropFiles

	mu       sync.Mutex
	hooks    tail
	lookedAt time.Time
	visits   map[string]*visit // by transcript
	current  *visit
	dirs     map[string]string // where each command of the turn runs, by the id of its tool call
	limits   []byte            // as last reported
}

func newObserver(report func(control.Command), entered func(string, time.Time), files dropFiles) *observer {
	return &observer{
		report: report, entered: entered, files: files, hooks: tailAt(files.hooks, 0), lookedAt: time.Now(),
		visits: map[string]*visit{}, dirs: map[string]string{},
	}
}

// run polls until ctx ends, and then reports what is left.
func (o *observer) run(ctx context.Context) {
	for ticks := time.Tick(observeInterval); ctx.Err() == nil; o.look() {
		select {
		case <-ticks:
		case <-ctx.Done():
		}
	}
	o.look()
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, v := range o.visits {
		for _, log := range v.logs {
			log.flush(o.reportUsage)
		}
	}
}

func (o *observer) look() {
	o.mu.Lock()
	defer o.mu.Unlock()
	began := time.Now()
	o.hooks.eachLine(func(line []byte) {
		var hook payload
		switch {
		case codec.Unmarshal(line, &hook) != nil:
		case hook.Event == sessionStart:
			o.enter(hook)
		case hook.Event == preToolUse:
			o.dirs[hook.ToolUse] = hook.Cwd
		}
	})
	o.lookedAt = began
	for _, v := range o.visits {
		v.read(o.reportUsage)
	}
	o.readLimits()
}

// enter begins a visit at the last look. The hook had not run by then, so all that is older is history.
func (o *observer) enter(hook payload) {
	if o.current != nil {
		o.current.until = time.Now()
	}
	v := o.visits[hook.Transcript]
	if v == nil {
		v = &visit{transcript: hook.Transcript, resumed: hook.Source != "startup" && hook.Source != "clear", logs: map[string]*callLog{}}
		o.visits[hook.Transcript] = v
	}
	if v != o.current {
		v.since = o.lookedAt.Truncate(time.Millisecond) // as a row's time is
		o.entered(v.transcript, v.since)
	}
	o.current, v.until = v, time.Time{}
}

func (o *observer) reportUsage(usage event.Usage) {
	o.limits = nil
	o.report(control.ReportUsage{Usage: usage})
}

// readLimits reports a reading again only after a call: a redraw repeats the last one, however old.
func (o *observer) readLimits() {
	data, _ := os.ReadFile(o.files.limits)
	info, err := os.Stat(o.files.limits)
	var limits planLimits
	if err != nil || bytes.Equal(data, o.limits) || codec.Unmarshal(data, &limits) != nil {
		return
	}
	o.limits = data
	o.report(control.ReportQuota{Windows: limits.windows(), MeasuredAt: envelope.At(info.ModTime())})
}

// dirOf returns the directory in which a tool call runs its command, or "".
func (o *observer) dirOf(toolUse string) string {
	o.look()
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.dirs[toolUse]
}

// finishTurn reports the calls of a turn whose last message has the given id, if any.
func (o *observer) finishTurn(message string) {
	for deadline := time.Now().Add(rowLag); ; time.Sleep(rowPoll) {
		if o.look(); message == "" || o.hasRead(message) || time.Now().After(deadline) {
			break
		}
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	clear(o.dirs)
}

func (o *observer) hasRead(message string) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.current == nil { // hooks are off, so there is nothing to wait for
		return true
	}
	log := o.current.logs[o.current.transcript]
	return log != nil && log.newest.Message.ID == message && !log.pending
}
