package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"ahub/protocol/codec"
)

const (
	historyEvents = 1_000_000
	readingRounds = 3
)

// reading is what the runs of one command cost.
type reading struct {
	processor, wall []time.Duration
	peakMB          float64
}

// run discards the command's output.
func (r *reading) run(cmd *exec.Cmd) {
	began := time.Now()
	check(cmd.Run())
	r.wall = append(r.wall, time.Since(began))
	r.processor = append(r.processor, cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
	peak := float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS == "linux" {
		peak *= 1024
	}
	r.peakMB = max(r.peakMB, peak/1e6)
}

func (r *reading) seconds() float64 { return percentile(r.processor, 0.5).Seconds() }

func (r *reading) compare(what string, jq *reading, hasTarget bool) {
	ratio, speed, memory := jq.seconds()/r.seconds(), "", ""
	if hasTarget {
		speed, memory = "3x", "50 MB"
	}
	report(what+", processor time", fmt.Sprintf("%.2f s, jq -c . %.2f s: %.2fx as fast", r.seconds(), jq.seconds(), ratio), speed, ratio >= 3)
	report(what+", wall time", fmt.Sprintf("%.2f s, jq -c . %.2f s", percentile(r.wall, 0.5).Seconds(), percentile(jq.wall, 0.5).Seconds()), "", true)
	report(what+", peak memory", fmt.Sprintf("%.0f MB", r.peakMB), memory, r.peakMB < 50)
}

// benchReport reads one long event file with ahub and with jq.
func benchReport(ctx context.Context) {
	if _, err := exec.LookPath("jq"); err != nil {
		report("ahub report", "not measured: install jq", "3x", false)
		return
	}
	h := &hub{root: must(os.MkdirTemp("", "ahub-bench"))}
	defer os.RemoveAll(h.root)
	path := filepath.Join(h.root, ".agenthub/state/events.jsonl")
	check(os.MkdirAll(filepath.Dir(path), 0o700))
	since := writeHistory(path, historyEvents).Format(time.RFC3339)

	var summed, exported, jq reading
	for range readingRounds {
		summed.run(h.command(ctx, "ahub", "report"))
		exported.run(h.command(ctx, "ahub", "export", "--since", since))
		jq.run(exec.CommandContext(ctx, "jq", "-c", ".", path))
	}
	report("event file", fmt.Sprintf("%d events, %d MB", historyEvents, must(os.Stat(path)).Size()/1e6), "", true)
	summed.compare("ahub report", &jq, true)
	exported.compare("ahub export --since", &jq, false)

	// A reader that skipped lines would be fast too.
	var all struct {
		Events  int  `json:"events"`
		Partial bool `json:"partial"`
	}
	check(codec.Unmarshal(h.run(ctx, "report", "--json"), &all))
	var half lineCount
	export := h.command(ctx, "ahub", "export", "--since", since)
	export.Stdout = &half
	if check(export.Run()); all.Events != historyEvents || all.Partial || half != historyEvents/2 {
		check(fmt.Errorf("the report has %+v, and the export %d events", all, half))
	}
}

type lineCount int

func (n *lineCount) Write(data []byte) (int, error) {
	*n += lineCount(bytes.Count(data, []byte("\n")))
	return len(data), nil
}
