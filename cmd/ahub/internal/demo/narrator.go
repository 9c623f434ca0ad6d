package demo

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"ahub/cmd/ahub/internal/console"
	"ahub/protocol/envelope"
)

const (
	margin = "   "
	// textWidth keeps a result, with its margin, within 100 columns.
	textWidth = 84
)

// narrator prints the story.
type narrator struct {
	out    io.Writer
	pace   time.Duration
	scenes int
}

func (n *narrator) print(text string) { _, _ = io.WriteString(n.out, text) }

func rest(ctx context.Context, length time.Duration) {
	select {
	case <-time.After(length):
	case <-ctx.Done():
	}
}

func (n *narrator) scene(ctx context.Context, title string) {
	rest(ctx, n.pace)
	n.scenes++
	n.print(fmt.Sprintf("\n%d. %s\n\n", n.scenes, title))
}

func (n *narrator) action(who envelope.PeerID, what string) { n.heading(who, ">", what) }

func (n *narrator) heading(who envelope.PeerID, direction, what string) {
	n.print(fmt.Sprintf("%s%-7s %s %s\n", margin, who, direction, console.Line(what)))
}

// result prints text below an action, with long lines broken at spaces.
func (n *narrator) result(text string) {
	for line := range strings.SplitSeq(envelope.Printable(strings.TrimSpace(text)), "\n") {
		indent := len(line) - len(strings.TrimLeft(line, " "))
		for len(line) > textWidth && strings.LastIndex(line[:textWidth], " ") > indent {
			end := strings.LastIndex(line[:textWidth], " ")
			n.quoted(line[:end])
			line = line[:indent] + line[end+1:]
		}
		n.quoted(line)
	}
}

func (n *narrator) quoted(line string) {
	n.print(strings.TrimRight(fmt.Sprintf("%s%7s | %s", margin, "", line), " ") + "\n")
}
