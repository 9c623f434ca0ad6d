package claude

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"ahub/protocol/codec"
	"ahub/protocol/envelope"
	"ahub/protocol/event"
)

const (
	usageSource = "claude-transcript"
	// syntheticModel marks a message that Claude Code wrote itself, such as an error.
	syntheticModel = "<synthetic>"
)

// response is what the provider said of one call.
type response struct {
	ID         string `json:"id"`
	Model      string `json:"model"`
	StopReason string `json:"stop_reason"`
	Usage      struct {
		Input      *int64 `json:"input_tokens"` // without the cached tokens
		Output     *int64 `json:"output_tokens"`
		CacheRead  *int64 `json:"cache_read_input_tokens"`
		CacheWrite *int64 `json:"cache_creation_input_tokens"`
	} `json:"usage"`
}

// callRow is a row that records a model call: one block of a message, or the whole of a call
// outside the conversation, such as a compaction.
type callRow struct {
	Type       string    `json:"type"`
	UUID       string    `json:"uuid"`
	At         time.Time `json:"timestamp"`
	Requested  string    `json:"requestedModel"`
	Message    response  `json:"message"`
	Attachment struct {
		Came *response `json:"came"`
	} `json:"attachment"`
}

func parseCall(line []byte) (r callRow, isCall bool) {
	if !bytes.Contains(line, []byte(`"assistant"`)) && !bytes.Contains(line, []byte(`"model_call"`)) || codec.Unmarshal(line, &r) != nil {
		return r, false
	}
	if came := r.Attachment.Came; came != nil {
		r.Message, r.Message.ID = *came, r.UUID
		return r, true
	}
	return r, r.Type == "assistant" && r.Message.ID != "" && r.Message.Model != syntheticModel
}

func (r *callRow) usage() event.Usage {
	counted := r.Message.Usage
	if counted.Input != nil && counted.Output != nil && *counted.Input+*counted.Output == 0 {
		counted = response{}.Usage // Claude Code writes zeros for a provider that counts nothing
	}
	if r.Message.StopReason == "" { // the count is from the start of the response
		counted.Output = nil
	}
	return event.Usage{
		Source: usageSource, ID: fmt.Sprintf("%.16x", sha256.Sum256([]byte(r.Message.ID))), MeasuredAt: envelope.At(r.At),
		RequestedModel: r.Requested, ServedModel: r.Message.Model,
		InputTokens: counted.Input, OutputTokens: counted.Output, CacheReadTokens: counted.CacheRead, CacheWriteTokens: counted.CacheWrite,
	}
}

// callLog is a file of rows, in which those of one message follow each other.
type callLog struct {
	tail
	newest  callRow
	pending bool // newest is not reported yet, since a row with its final counters may follow
}

func (l *callLog) add(r callRow, report func(event.Usage)) {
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
		report(l.newest.usage())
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
	subagents := filepath.Join(strings.TrimSuffix(v.transcript, ".jsonl"), "subagents")
	_ = filepath.WalkDir(subagents, func(path string, _ fs.DirEntry, _ error) error {
		if strings.HasSuffix(strings.TrimSuffix(path, ".record"), ".jsonl") {
			v.readLog(path, report)
		}
		return nil
	})
}

func (v *visit) readLog(path string, report func(event.Usage)) {
	info, err := os.Stat(path)
	if err != nil {
		return
	}
	log := v.logs[path]
	if log == nil {
		log = &callLog{tail: tail{path: path, offset: v.historyIn(path, info)}}
		v.logs[path] = log
	}
	if log.offset == info.Size() {
		return
	}
	log.eachLine(func(line []byte) {
		r, isCall := parseCall(line)
		// Another Claude may resume a session that this one has left. A subagent runs on.
		if isCall && !r.At.Before(v.since) && (path != v.transcript || !r.At.After(cmp.Or(v.until, r.At))) {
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
