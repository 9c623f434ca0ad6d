package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"ahub/protocol/codec"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

const (
	coveredFiles = 64
	longFile     = "long.go"
	boundaries   = 1000
)

// cohort is a turn-free hub with two owners of overlapping tasks.
type cohort struct {
	*hub
	member *connection
}

func benchBoundary(ctx context.Context) {
	small, large := startHub(ctx), startHub(ctx)
	defer small.close(ctx)
	defer large.close(ctx)
	check(os.WriteFile(filepath.Join(small.root, longFile), longText(0), 0o644))
	small.fill(ctx, 100)
	large.fill(ctx, 50_000)

	named := []string{longFile, "absent.txt"}
	for i := len(named); i < coveredFiles; i++ {
		named = append(named, filledPath(i))
	}
	countProcesses(ctx, small, named)
	inSmall, inLarge := small.formCohort(ctx, named), large.formCohort(ctx, named)
	times := alternate(boundaries, inSmall.unchanged, inLarge.unchanged)
	report("unchanged boundary, 64 named files", fmt.Sprintf("%.3f ms among 50,000 files, %.3f ms among 100: %.2fx",
		ms(times[1]), ms(times[0]), ms(times[1])/ms(times[0])), "1.2x", ms(times[1]) <= 1.2*ms(times[0]))
	inSmall.measureHooks(ctx)
	inSmall.measureFact(ctx)

	for _, repository := range []struct {
		*hub
		size string
	}{{small, "100"}, {large, "50,000"}} {
		for i := range 10 {
			check(os.WriteFile(filepath.Join(repository.root, fmt.Sprintf("d0/d0/%d.txt", i)), []byte("changed\n"), 0o644))
		}
		times = alternate(50, repository.formCohort(ctx, []string{"d0/d0"}).unchanged, func() { repository.git(ctx, "status") })
		report("  a named directory among "+repository.size+" files", fmt.Sprintf("%.1f ms, git status %.1f ms", ms(times[0]), ms(times[1])), "", true)
	}
}

// formCohort starts the hub afresh, and has the two tasks name paths between them.
func (h *hub) formCohort(ctx context.Context, paths []string) cohort {
	h.forget(ctx)
	h.run(ctx, "up", "--turn-free")
	c := cohort{hub: h}
	for i, owner := range []envelope.PeerID{"other", "claude"} {
		c.member = h.attach(ctx, owner)
		share := [][]string{paths[:len(paths)/2+1], paths[len(paths)/2:]}[i]
		c.member.do(control.Propose{Title: "the work of " + string(owner), Owner: owner, Plan: record.Plan{Paths: share}})
	}
	for fact := c.boundary(); fact.ID != ""; fact = c.boundary() {
		c.readBack(fact)
	}
	return c
}

func (c cohort) boundary() (fact control.Fact) {
	check(codec.Unmarshal(c.member.do(control.Boundary{Phase: control.BeforeTool, Tool: "t1", Via: control.ViaHook}), &fact))
	return fact
}

func (c cohort) readBack(fact control.Fact) {
	c.member.do(control.FactReceipt{Fact: fact.ID, Fate: control.FactReadBack})
}

func (c cohort) unchanged() {
	if fact := c.boundary(); fact.ID != "" {
		check(fmt.Errorf("nothing changed, yet the hub says %q", fact.Text))
	}
}

// countProcesses gives the hub a PATH with nothing but a git that counts its runs.
func countProcesses(ctx context.Context, h *hub, named []string) {
	dir := must(os.MkdirTemp("", "ahub-bench"))
	defer os.RemoveAll(dir)
	wrapper := fmt.Sprintf("#!/bin/sh\necho >>\"$0.log\"\nexec %q \"$@\"\n", must(exec.LookPath("git")))
	check(os.WriteFile(filepath.Join(dir, "git"), []byte(wrapper), 0o755))
	h.env = []string{"PATH=" + dir}
	c := h.formCohort(ctx, named)
	h.env = nil
	before := len(must(os.ReadFile(filepath.Join(dir, "git.log")))) // the hub's start has run it
	alternate(boundaries, c.unchanged)
	runs := len(must(os.ReadFile(filepath.Join(dir, "git.log")))) - before
	report("processes at 1,000 unchanged boundaries", fmt.Sprintf("%d, with one of the 64 files absent", runs), "0", runs == 0)
}

func (c cohort) measureHooks(ctx context.Context) {
	hook := c.newHookRun(ctx)
	for _, event := range []string{"PostToolUse", "PreToolUse"} {
		hook.prepare(event, 0)
		hook.measure(ctx, "ahub hook, "+event+", covering 64 files", 2.5)
	}
	// A hook that gave up early would be fast too, so it must be seen to cover the files.
	check(os.WriteFile(filepath.Join(c.root, "d0/d1/63.txt"), []byte("proof\n"), 0o644))
	if printed := hook.run("ahub", "hook"); !strings.Contains(string(printed), "+proof") {
		check(fmt.Errorf("the hook did not bring the change: %q", printed))
	}
	check(os.WriteFile(filepath.Join(c.root, "d0/d1/63.txt"), []byte("file 63\n"), 0o644))
}

// longText has 2,000 lines, of which the middle one tells the version.
func longText(version int) (text []byte) {
	for line := range 2000 {
		value := line
		if line == 1000 {
			value = -version
		}
		text = fmt.Appendf(text, "\tresult%d := compute(input, %d)\n", line, value)
	}
	return text
}

func (c cohort) measureFact(ctx context.Context) {
	var facts, diffs []time.Duration
	for version := 1; version <= 300; version++ {
		check(os.WriteFile(filepath.Join(c.root, longFile), longText(version), 0o644))
		var fact control.Fact
		times := alternate(1, func() { fact = c.boundary() }, func() { c.git(ctx, "diff") })
		if !strings.Contains(fact.Text, fmt.Sprintf("+\tresult1000 := compute(input, -%d)", version)) {
			check(fmt.Errorf("the fact lacks version %d: %q", version, fact.Text))
		}
		c.readBack(fact)
		facts, diffs = append(facts, times[0]), append(diffs, times[1])
	}
	fact, diff := ms(percentile(facts, 0.5)), ms(percentile(diffs, 0.5))
	report("fact for an edit to a 2,000-line file", fmt.Sprintf("%.2f ms, git diff %.2f ms: %.2fx", fact, diff, fact/diff), "0.5x", fact <= diff/2)
}
