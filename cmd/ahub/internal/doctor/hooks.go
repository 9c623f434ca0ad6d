package doctor

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"ahub/cmd/ahub/internal/agent/claude"
	"ahub/cmd/ahub/internal/console"
	"ahub/cmd/ahub/internal/earlyhook"
	"ahub/cmd/ahub/internal/project"
)

const timeoutsWindow = 24 * time.Hour

func hooks(ctx context.Context, p project.Project) (f Findings) {
	if file := claude.HooksDisabledBy(ctx, p.WorkTree()); file != "" {
		f.add("hooks", Fail, file+" disables Claude's hooks, so no mail wakes it", "remove disableAllHooks from that file")
	}
	timeouts, _ := os.ReadFile(filepath.Join(p.Root, earlyhook.TimeoutsFile)) // the first timeout makes it
	var count int
	var last string
	for line := range strings.Lines(string(timeouts)) {
		var atMs int64
		var peer string
		_, err := fmt.Sscan(line, &atMs, &peer)
		if age := time.Since(time.UnixMilli(atMs)); err == nil && age < timeoutsWindow {
			count, last = count+1, fmt.Sprintf("of %s, %s ago", peer, console.Span(age))
		}
	}
	if count > 0 {
		f.add("hooks", Warn, fmt.Sprintf("%s timed out in the last day; the last was %s", console.Count(count, "hook", "hooks"), last),
			"keep the hub from being suspended or starved; `ahub logs` shows what it did then")
	}
	return f.orOK("hooks", "no settings file disables them, and none timed out in the last day")
}
