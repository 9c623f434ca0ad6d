// Package earlyhook answers `ahub hook` before the rest of the program is initialised, which takes
// longer than the whole hook. Go initialises a package as soon as its imports are, so this one
// imports nothing but os, syscall and locate.
//
// One connection carries one exchange:
//
//	hook → hub   "hook VERSION MODE PEER SESSION CLAUDE_PID STARTED_MS LENGTH\n", then the payload
//	hub → hook   "STATUS LENGTH\n", then what to print; a hang-up instead tells a waiter to ask again
//	hook → hub   one byte, before it prints anything: without it, the agent provably got nothing
package earlyhook

import (
	"os"
	"syscall"

	"ahub/cmd/ahub/internal/locate"
)

// Version is control.Version, whose package cannot be imported here.
const Version = 1

// MaxPayloadBytes is the longest payload that is forwarded. The hub hears nothing of a longer one.
const MaxPayloadBytes = 32 << 20

// Mode says what a hook is for.
type Mode string

// The modes of a hook.
const (
	Event    Mode = "event"    // reports an event, and may bring mail back
	Headless Mode = "headless" // the same for a session whose runner starts and ends its turns
	Wait     Mode = "wait"     // blocks until there is mail to wake the session with
)

// StatusWake is the exit status with which a waiter's standard error wakes Claude.
const StatusWake = 2

const (
	// envClaudePID is set by Claude Code for its hooks.
	envClaudePID = "CLAUDE_PID"
	deadlineMs   = 1500
	redialMs     = 250
	chunkBytes   = 1 << 10 // holds most replies; each fresh page shows in the hook's time
)

func init() {
	if mode := modeOf(os.Args[1:]); mode != "" {
		os.Exit(Answer(mode))
	}
	hideFailpoints()
}

func modeOf(args []string) Mode {
	switch {
	case len(args) == 0 || len(args) > 2 || args[0] != "hook":
		return ""
	case len(args) == 1:
		return Event
	case args[1] == "--wait":
		return Wait
	case args[1] == "--headless":
		return Headless
	default:
		return ""
	}
}

// Answer runs a hook and returns its exit status. No failure shows: the agent's work goes on.
func Answer(mode Mode) int {
	if os.Getenv(locate.EnvPeer) == "" {
		return 0
	}
	h := hook{mode: mode, parent: os.Getppid()}
	h.claude, _ = cutNumber([]byte(os.Getenv(envClaudePID)))
	header := "hook " + digits(Version) + " " + string(mode) + " " + os.Getenv(locate.EnvPeer) + " " + os.Getenv(locate.EnvSession) +
		" " + digits(h.claude) + " " + digits(nowMs()) + " "
	room := len(header + digits(MaxPayloadBytes) + "\n")
	buffer, fits := readPayload(room) // even with no hub, or the client sees a broken pipe
	root, err := locate.Root()
	if !fits || err != nil {
		return 0
	}
	header += digits(int64(len(buffer)-room)) + "\n"
	h.request = buffer[room-len(header):]
	copy(h.request, header)
	for {
		askedMs := nowMs()
		status, answered := h.ask(root)
		if !answered && mode != Wait {
			noteTimeout(root, askedMs)
		}
		if answered || !h.keepsWaiting() {
			return status
		}
		pause := syscall.NsecToTimeval(redialMs * 1e6)
		syscall.Select(0, nil, nil, nil, &pause) //nolint:errcheck // a sleep, whose results differ by system
	}
}

type hook struct {
	mode    Mode
	parent  int
	claude  int64 // its pid, or zero if the client does not say
	request []byte
}

// keepsWaiting reports whether this is a waiter whose Claude is still there. Claude's own pid
// covers a parent that died before this process first looked.
func (h *hook) keepsWaiting() bool {
	return h.mode == Wait && os.Getppid() == h.parent && (h.claude == 0 || syscall.Kill(int(h.claude), 0) == nil)
}

func (h *hook) ask(root string) (status int, answered bool) {
	hub, connected := connect(root)
	if !connected {
		return 0, false
	}
	defer hub.close()
	if !hub.write(h.request) {
		return 0, false
	}
	status, text, answered := hub.readReply(h.keepsWaiting)
	if len(text) == 0 || h.mode == Wait && !h.keepsWaiting() {
		return 0, answered
	}
	hub.write([]byte{'\n'}) // if the hub has died, it finds the delivery in the transcript later
	out := os.Stdout
	if status == StatusWake {
		out = os.Stderr
	}
	_, _ = out.Write(text)
	return status, true
}

// readPayload returns standard input, after room bytes that are left free. The buffer is mapped
// at its full size, since only the pages that are touched cost time, and growing one touches more.
func readPayload(room int) (buffer []byte, fits bool) {
	buffer, err := syscall.Mmap(-1, 0, room+MaxPayloadBytes+1, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON)
	if err != nil {
		return nil, false
	}
	for end, fits := room, true; ; {
		n, err := os.Stdin.Read(buffer[end:])
		if end += n; end == len(buffer) {
			end, fits = room, false
		}
		if err != nil {
			return buffer[:end], fits
		}
	}
}
