package jobs

import (
	"context"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"ahub/actors/msg"
)

const announceLimit = 5 * time.Second

// markup is what a Linux desktop would read as tags.
var markup = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// announce shows a line on the desktop, if there is one. The console has it either way.
func announce(ctx context.Context, job msg.Announce) msg.Message {
	ctx, cancel := context.WithTimeout(ctx, announceLimit)
	defer cancel()
	args := []string{"notify-send", "--", "ahub", markup.Replace(job.Text)}
	if runtime.GOOS == "darwin" {
		args = []string{"osascript", "-e", "on run argv", "-e", `display notification (item 1 of argv) with title "ahub"`, "-e", "end run", job.Text}
	}
	_ = exec.CommandContext(ctx, args[0], args[1:]...).Run()
	return msg.Announced{}
}
