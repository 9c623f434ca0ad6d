// Package manual runs the commands that README.md and docs/tutorial.md show, and compares what they print.
package manual

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"ahub/protocol/envelope"
	"ahub/protocol/record"
	"ahub/scenarios/hubtest"
)

// The pages, as seen from a package below scenarios.
const (
	README   = "../../README.md"
	Tutorial = "../../docs/tutorial.md"
)

// patience allows for a command that compiles the program.
const patience = 10 * hubtest.Patience

// Command is a line of an `sh` block, or one after "$ " in a `console` block.
type Command struct {
	Line   string
	Output []string // the lines shown below it, in which "…" stands for anything
}

// Commands returns those of a page, in order. The test fails on a block of another kind, which could hide one.
func Commands(tb testing.TB, page string) (commands []Command) {
	tb.Helper()
	for _, block := range regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)\n *```$").FindAllStringSubmatch(Text(tb, page), -1) {
		kind, body := block[1], block[2]
		if kind == "jsonc" {
			continue
		}
		if kind != "sh" && (kind != "console" || !strings.HasPrefix(body, "$ ")) {
			tb.Fatalf("%s has a block that is neither sh, console nor jsonc:\n%s", page, body)
		}
		for line := range strings.SplitSeq(body, "\n") {
			if typed, prompted := strings.CutPrefix(line, "$ "); prompted || kind == "sh" {
				typed, _, _ := strings.Cut(typed, "  # ")
				commands = append(commands, Command{Line: strings.TrimSpace(typed)})
			} else {
				last := &commands[len(commands)-1]
				last.Output = append(last.Output, line)
			}
		}
	}
	return commands
}

// Text returns a page.
func Text(tb testing.TB, page string) string {
	tb.Helper()
	content, err := os.ReadFile(page)
	if err != nil {
		tb.Fatal(err)
	}
	return string(content)
}

// NeedsClient reports whether c starts a real agent. It and all after it on its page are left to scenarios/clients.
func (c Command) NeedsClient() bool {
	return regexp.MustCompile(`^ahub (claude|codex|pi|acp|kimi)\b`).MatchString(c.Line)
}

// NeedsCheckout reports whether c is run in a clone of this repository, and not in a project.
func (c Command) NeedsCheckout() bool {
	return strings.HasPrefix(c.Line, "go ") || strings.HasPrefix(c.Line, "make ")
}

// Reader follows a page in a project.
type Reader struct {
	*hubtest.Project
	T *testing.T
}

// Type runs c in a shell, follows its `cd`, and fails the test unless it succeeds with the output shown.
func (r Reader) Type(c Command) {
	r.T.Helper()
	if peer, joins := strings.CutPrefix(c.Line, "ahub mcp --peer "); joins {
		r.attach(c, envelope.PeerID(peer))
		return
	}
	ctx, cancel := context.WithTimeout(r.T.Context(), patience)
	defer cancel()
	shell := exec.CommandContext(ctx, "sh", "-ec", c.Line)
	shell.Dir, shell.Env, shell.WaitDelay = r.Dir, r.Env, time.Second
	printed, err := shell.CombinedOutput()
	if err != nil {
		r.T.Fatalf("%s: %v\n%s", c.Line, err, printed)
	}
	if !c.Shows(string(printed)) {
		r.T.Fatalf("%s printed:\n%s\nand the page shows:\n%s", c.Line, printed, strings.Join(c.Output, "\n"))
	}
	if _, dir, moves := strings.Cut(c.Line, "&& cd "); moves {
		r.Dir = filepath.Join(r.Dir, dir)
	}
}

// attach leaves an MCP server waiting for input, as it does in a terminal of its own.
func (r Reader) attach(c Command, peer envelope.PeerID) {
	r.T.Helper()
	server := r.Program("sh", "-c", "exec "+c.Line)
	if _, err := server.StdinPipe(); err != nil {
		r.T.Fatal(err)
	}
	r.Start(server)
	hubtest.Eventually(r.T, string(peer)+" is attached", func() bool { return r.Peer(peer).State == record.Idle })
}

// Shows reports whether the page tells the truth about what c printed. It need not show any output.
func (c Command) Shows(printed string) bool {
	pattern := regexp.MustCompile("… *").ReplaceAllString(regexp.QuoteMeta(strings.Join(c.Output, "\n")), ".*")
	return len(c.Output) == 0 || regexp.MustCompile(`(?s)\A`+pattern+`\n\z`).MatchString(printed)
}
