package claude

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"time"

	"ahub/cmd/ahub/internal/transcript"
	"ahub/protocol/envelope"
	"ahub/protocol/event"
)

const usageSource = "claude-transcript"

func usageOf(r *transcript.ClaudeRow) event.Usage {
	counted := r.Message.Tokens()
	if r.Message.StopReason == "" { // the count is from the start of the response
		counted.Output = transcript.Count{}
	}
	return event.Usage{
		Source: usageSource, ID: fmt.Sprintf("%.16x", sha256.Sum256([]byte(r.Message.ID))), MeasuredAt: envelope.At(r.At),
		RequestedModel: r.Requested, ServedModel: r.Message.Model,
		InputTokens: counted.Input.Value(), OutputTokens: counted.Output.Value(),
		CacheReadTokens: counted.CacheRead.Value(), CacheWriteTokens: counted.CacheWrite.Value(),
	}
}

// callLog is a file of rows, in which those of one message follow each other.
type callLog struct {
	tail
	newest  transcript.ClaudeRow
	pending bool // newest is not reported yet, since a row with its final counters may follow
}

func (l *callLog) add(r transcript.ClaudeRow, report func(event.Usage)) {
	if r.Message.ID != l.newest.Message.ID {
		l.flush(report)
		l.pending = true
	}
	if l.newest = r; r.Message.StopReason != "" {
		l.flush(report)
	}
}

func (l *callLog) flush(report func(event.Usage)) {
	if l.pending {
		l.pending = false
		report(usageOf(&l.newest))
	}
}

// visit is the time that this Claude spends in one session, and the files that record its calls.
type visit struct {
	transcript   string
	resumed      bool
	since, until time.Time // until is zero while it lasts
	logs         map[string]*callLog
}

// read reports the calls that are new.
func (v *visit) read(report func(event.Usage)) {
	v.readLog(v.transcript, report)
	for _, path := range transcript.SubagentFiles(v.transcript) {
		v.readLog(path, report)
	}
}

func (v *visit) readLog(path string, report func(event.Usage)) {
	info, err := os.Stat(path)
	if err != nil {
		return
	}
	log := v.logs[path]
	if log == nil {
		log = &callLog{tail: tailAt(path, v.historyIn(path, info))}
		v.logs[path] = log
	}
	if log.Offset == info.Size() {
		return
	}
	log.eachLine(func(line []byte) {
		r, ok := transcript.ParseClaude(line, `"assistant"`, `"model_call"`)
		// Another Claude may resume a session that this one has left. A subagent runs on.
		if ok && r.IsCall() && !r.At.Before(v.since) && (path != v.transcript || !r.At.After(cmp.Or(v.until, r.At))) {
			log.add(r, report)
		}
	})
}

// historyIn returns how many bytes of a file are surely from before the visit.
func (v *visit) historyIn(path string, info fs.FileInfo) int64 {
	const coarsestFileTime = 2 * time.Second
	switch {
	case v.since.Sub(info.ModTime()) > coarsestFileTime:
		return info.Size()
	case v.resumed && path == v.transcript:
		return max(0, info.Size()-tailBytes)
	default:
		return 0
	}
}
