package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"ahub/protocol/control"
	"ahub/protocol/observation/agents"
	"ahub/protocol/observation/tree"
	"ahub/protocol/shape"
)

const (
	smallTranscript = 100_000
	largeTranscript = 100_000_000
	watchFrames     = 1000
	watchWarmUp     = 50 // frames, after which both have a full history and are of one size
	watchTarget     = 1.2
	responseTokens  = 107
)

// watched is a watch of one task, whose owner's transcript grows by a response for each frame.
type watched struct {
	*hub
	transcript *os.File
	responses  int64
	cmd        *exec.Cmd
	frames     *bufio.Reader
	firstFrame time.Duration
}

func startWatched(ctx context.Context, transcriptBytes int) *watched {
	w := &watched{hub: startHub(ctx)}
	owner := w.attach(ctx, "owner")
	owner.do(control.Propose{Title: "Read a great deal", Owner: "owner"})
	w.transcript = must(os.Create(filepath.Join(w.root, "transcript.jsonl")))
	w.closers = append(w.closers, w.transcript)
	seats := filepath.Join(w.root, ".agenthub/state/seats")
	check(os.Mkdir(seats, 0o700))
	check(os.WriteFile(filepath.Join(seats, "1.json"), fmt.Appendf(nil,
		`{"peer":"owner","kind":"claude","session":%q,"startedAt":1,"visits":[{"path":%q,"since":1}]}`, owner.id.Caller, w.transcript.Name()), 0o600))
	for written := 0; written < transcriptBytes; {
		written += w.respond()
	}
	w.cmd = w.command(ctx, "ahub", "observe", "tree", "--watch", "--interval-ms", "10")
	w.frames = bufio.NewReader(must(w.cmd.StdoutPipe()))
	began := time.Now()
	check(w.cmd.Start())
	must(w.frames.ReadBytes('\n'))
	w.firstFrame = time.Since(began)
	return w
}

// respond appends a call of a tool and its result.
func (w *watched) respond() (bytes int) {
	w.responses++
	return must(fmt.Fprintf(w.transcript,
		`{"type":"assistant","timestamp":%[1]q,"sessionId":"s","message":{"id":"msg_%[2]d","model":"m","stop_reason":"tool_use",`+
			`"content":[{"type":"tool_use","name":"Read","input":{"file_path":"docs/guide.md"}}],`+
			`"usage":{"input_tokens":100,"cache_creation_input_tokens":0,"cache_read_input_tokens":0,"output_tokens":7}}}`+"\n"+
			`{"type":"user","timestamp":%[1]q,"sessionId":"s","message":{"content":[{"type":"tool_result","content":%[3]q}]}}`+"\n",
		shape.InstantOf(time.Now()), w.responses, strings.Repeat("A line of the file.\n", 100)))
}

func (w *watched) frame() {
	w.respond()
	must(w.frames.ReadBytes('\n'))
}

func (w *watched) process() *process.Process { return &process.Process{Pid: int32(w.cmd.Process.Pid)} }

func (w *watched) processorMs() float64 {
	times := must(w.process().Times())
	return 1000 * (times.User + times.System)
}

// requireEveryResponse fails unless a frame soon counts all, since a watch that skipped the file would be cheap too.
func (w *watched) requireEveryResponse() {
	for range 100 {
		issues := must(tree.ReadLine(must(w.frames.ReadBytes('\n')))).Snapshot.Issues
		if agents.Is(issues[0].Dispatches[0].Agents[0].TokenUsage.UsedTokens, w.responses*responseTokens) {
			return
		}
	}
	check(fmt.Errorf("no frame counts all %d responses", w.responses))
}

func (w *watched) close(ctx context.Context) {
	_ = w.cmd.Process.Kill()
	_ = w.cmd.Wait()
	w.hub.close(ctx)
}

func benchWatch(ctx context.Context) {
	large := startWatched(ctx, largeTranscript)
	defer large.close(ctx)
	small := startWatched(ctx, smallTranscript)
	defer small.close(ctx)
	alternate(watchWarmUp, small.frame, large.frame)
	smallBefore, largeBefore := small.processorMs(), large.processorMs()
	alternate(watchFrames, small.frame, large.frame)
	smallMs, largeMs := (small.processorMs()-smallBefore)/watchFrames, (large.processorMs()-largeBefore)/watchFrames
	small.requireEveryResponse()
	large.requireEveryResponse()
	report("watch frame, 100 MB transcript, processor time",
		fmt.Sprintf("%.2f ms, beside 100 kB %.2f ms: %.2fx", largeMs, smallMs, largeMs/smallMs), fmt.Sprint(watchTarget, "x"), largeMs/smallMs <= watchTarget)
	report("its first frame", fmt.Sprintf("%.0f ms, beside 100 kB %.0f ms", ms(large.firstFrame), ms(small.firstFrame)), "", true)
	report("its resident memory", fmt.Sprintf("%d MB, beside 100 kB %d MB", must(large.process().MemoryInfo()).RSS/1e6, must(small.process().MemoryInfo()).RSS/1e6), "", true)
}
