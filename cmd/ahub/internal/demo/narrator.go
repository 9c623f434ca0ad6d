package demo

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"ahub/cmd/ahub/internal/client"
	"ahub/cmd/ahub/internal/console"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
)

const (
	margin = "   "
	// excerptLines leaves out the part of a long message that tells a model which tool to call.
	excerptLines = 4
)

// narrator prints the story, and between its lines what `ahub tail` would show.
type narrator struct {
	out    io.Writer
	pace   time.Duration
	scenes int
	cursor uint64
}

func (n *narrator) print(text string) { _, _ = io.WriteString(n.out, text) }

func (n *narrator) scene(ctx context.Context, title string) {
	select {
	case <-time.After(n.pace):
	case <-ctx.Done():
	}
	n.scenes++
	n.print(fmt.Sprintf("\n%d. %s\n\n", n.scenes, title))
}

func (n *narrator) action(who envelope.PeerID, what string) {
	n.indented(fmt.Sprintf("%-8s > %s\n", who, console.Line(what)))
}

func (n *narrator) indented(text string) {
	for line := range strings.Lines(text) {
		n.print(margin + line)
	}
}

// catchUp prints what the hub's feed has gained. It asks for the recent entries, which never waits.
func (n *narrator) catchUp(ctx context.Context, hub *client.Client) error {
	feed, err := client.Do(ctx, hub, control.Tail{})
	if err != nil {
		return err
	}
	fresh := min(int(feed.Cursor-n.cursor), len(feed.Entries))
	for _, entry := range feed.Entries[len(feed.Entries)-fresh:] {
		if entry.Message != nil {
			if lines := strings.Split(entry.Message.Body, "\n"); len(lines) > excerptLines {
				entry.Message.Body = strings.Join(append(lines[:excerptLines], "…"), "\n")
			}
		}
		n.indented(console.Entry(entry))
	}
	n.cursor = feed.Cursor
	return nil
}
