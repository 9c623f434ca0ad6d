package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/shirou/gopsutil/v4/process"

	"ahub/cmd/ahub/internal/lifecycle"
	"ahub/cmd/ahub/internal/locate"
	"ahub/cmd/ahub/internal/project"
	"ahub/cmd/ahub/internal/registry"
	"ahub/cmd/ahub/internal/seat"
)

// orphan is a process of ahub's that nothing will end any more.
type orphan struct {
	seat.Process
	story string
}

// Orphans lists those of p and of the user's other projects.
func Orphans(_ context.Context, p project.Project) (f Findings) {
	for _, o := range findOrphans(p) {
		f.add("orphans", Warn, o.story, "ahub doctor --orphans --kill")
	}
	return f.orOK("orphans", "none")
}

// KillOrphans ends them, and says how that went.
func KillOrphans(p project.Project) (f Findings) {
	found := findOrphans(p)
	seat.Terminate(func(map[seat.Process]bool) (living []seat.Process) {
		for _, o := range findOrphans(p) {
			living = append(living, o.Process)
		}
		return living
	})
	for _, o := range found {
		if o.Runs() {
			f.add("orphans", Fail, "still running: "+o.story, "run this again once the disk or device that it waits for answers")
		} else {
			f.add("orphans", OK, "ended: "+o.story, "")
		}
	}
	return f.orOK("orphans", "none")
}

func findOrphans(here project.Project) (found []orphan) {
	projects := []project.Project{here}
	entries, _ := registry.List() // without it, this project is still searched
	for _, entry := range entries {
		projects = append(projects, entry.Project())
		_, err := os.Stat(entry.Project().StateFile(lifecycle.LockFile))
		if hub, same := entry.Hub.Confirm(); same && errors.Is(err, fs.ErrNotExist) {
			found = append(found, orphan{hub, fmt.Sprintf("pid %d is the hub of %s, whose state is gone", hub.PID, entry.Root)})
		}
	}
	launches := map[string]seat.Record{}
	for _, p := range projects {
		records, _ := seat.NewShelf(p).List() // a damaged record proves nothing
		for _, r := range records {
			if r.Session != "" && r.End.GoneAt == 0 && !r.Launcher.Runs() {
				launches[r.Session] = r
			}
		}
	}
	return append(found, leftBy(launches)...)
}

// leftBy finds processes by the random session that each inherited from its launch.
func leftBy(launches map[string]seat.Record) (found []orphan) {
	if len(launches) == 0 {
		return nil
	}
	members := map[string][]*process.Process{}
	all, _ := process.Processes()
	for _, p := range all {
		if session := sessionOf(p); launches[session].Session != "" && int(p.Pid) != os.Getpid() {
			members[session] = append(members[session], p)
		}
	}
	for session, processes := range members {
		// A keeper ends its own, and its launcher may only be out of sight, as in a container.
		if slices.ContainsFunc(processes, isKeeper) {
			continue
		}
		launch := launches[session]
		for _, p := range processes {
			// What a person left running when they closed a session is theirs.
			meantToEnd := launch.End.LeftAt == 0 || slices.ContainsFunc(launch.End.Tree, func(m seat.Process) bool { return m.PID == p.Pid })
			// The session is read again, so that it and the identity are of one process.
			if identity := seat.Identify(p.Pid); meantToEnd && sessionOf(p) == session {
				name, _ := p.Name()
				found = append(found, orphan{identity, fmt.Sprintf("pid %d (%s) was left by %s in %s", p.Pid, name, launch.Peer, launch.Dir)})
			}
		}
	}
	slices.SortFunc(found, func(a, b orphan) int { return int(a.PID - b.PID) })
	return found
}

func sessionOf(p *process.Process) string {
	environment, _ := p.Environ() // another user's cannot be read
	for _, entry := range environment {
		if session, found := strings.CutPrefix(entry, locate.EnvSession+"="); found {
			return session
		}
	}
	return ""
}

func isKeeper(p *process.Process) bool {
	args, _ := p.CmdlineSlice()
	return len(args) > 1 && args[1] == "keep"
}
