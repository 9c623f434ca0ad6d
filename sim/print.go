package sim

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"ahub/protocol/codec"
	"ahub/protocol/config"
	"ahub/protocol/envelope"
)

const defaultPaceMs = 500

// String returns the scenario as a file that Parse reads, without what is the default.
func (s Scenario) String() string { return strings.Join(s.lines(), "\n") + "\n" }

func (s Scenario) lines() []string {
	var lines []string
	if s.About != "" {
		lines = append(lines, "# "+envelope.OneLine(s.About))
	}
	lines = append(lines, fmt.Sprintf("seed %d", s.Seed))
	for _, cast := range s.Agents {
		lines = append(lines, cast.String())
	}
	lines = append(lines, configLines(s.Config)...)
	for _, option := range []string{
		when(s.MishapRate != 0, " mishaps=%v", s.MishapRate), when(s.CheckFailures != 0, " check-failures=%v", s.CheckFailures),
		when(s.CrashAt != 0, " crash-at=%d", s.CrashAt), when(s.Cockpits != 0, " cockpits=%d", s.Cockpits),
		when(s.Condenser, " condenser"), when(!s.Snapshots, " no-snapshots"),
	} {
		if option != "" {
			lines = append(lines, "world"+option)
		}
	}
	for _, part := range s.Vary {
		lines = append(lines, "vary "+string(part))
	}
	var at time.Duration
	for _, step := range s.Steps {
		at += time.Duration(step.AfterMs) * time.Millisecond
		lines = append(lines, fmt.Sprintf("at %v %s", at, step))
	}
	for _, e := range s.Expect {
		lines = append(lines, e.String())
	}
	return lines
}

func when(wanted bool, format string, args ...any) string {
	if !wanted {
		return ""
	}
	return fmt.Sprintf(format, args...)
}

func (c Cast) String() string {
	return fmt.Sprintf("peer %s %s", c.ID, c.Kind) + when(c.Headless, " headless") + when(c.Linked, " linked") + when(c.Willing, " willing") +
		when(c.PaceMs != defaultPaceMs, " pace=%v", time.Duration(c.PaceMs)*time.Millisecond) +
		when(c.Chattiness != 0, " chattiness=%v", c.Chattiness) + when(c.Flakiness != 1, " flakiness=%v", c.Flakiness) +
		when(c.Negotiates, " negotiates") + c.Lengths.String()
}

func (s Step) String() string {
	form := s.Op.Form()
	return string(s.Op) + when(form.Peers > 0, " %s", s.Peer) + when(form.Peers > 1, " %s", s.Other) + when(s.Target != "", " %s", s.Target) +
		when(s.way() > 0, " %s", s.Way) + when(s.N != 0 || s.Op == OpBurst || s.Op == OpRestore, " %s=%d", form.Number, s.N) + when(s.For != 0, " for=%v", s.For)
}

// configLines has a line for each setting that differs from its default, so that shrinking can drop it.
func configLines(cfg config.Config) (lines []string) {
	for _, object := range differences(must(codec.Marshal(cfg)), must(codec.Marshal(config.Default()))) {
		lines = append(lines, "config "+object)
	}
	return lines
}

func differences(value, usual codec.Raw) (objects []string) {
	if bytes.Equal(value, usual) {
		return nil
	}
	var members, usualMembers map[string]codec.Raw
	if codec.Unmarshal(value, &members) != nil || codec.Unmarshal(usual, &usualMembers) != nil {
		return []string{string(value)}
	}
	for _, key := range slices.Sorted(maps.Keys(members)) {
		for _, inner := range differences(members[key], usualMembers[key]) {
			objects = append(objects, fmt.Sprintf("{%q: %s}", key, inner))
		}
	}
	return objects
}
