package hubtest

import (
	"context"
	"slices"
	"syscall"

	"github.com/shirou/gopsutil/v4/process"

	"ahub/protocol/codec"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// Up starts the hub with the given flags of `ahub up`, and returns the project.
func (p *Project) Up(flags ...string) *Project {
	p.tb.Helper()
	p.Run(append([]string{"up"}, flags...)...)
	return p
}

// Stop ends the hub cleanly.
func (p *Project) Stop() {
	p.tb.Helper()
	p.Run("kill")
}

// Crash ends the hub with SIGKILL, and returns once it is dead.
func (p *Project) Crash() {
	p.tb.Helper()
	pid := p.Status().PID
	if pid <= 0 {
		p.tb.Fatalf("status gives the pid %d", pid)
	}
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
		p.tb.Fatal(err)
	}
	Eventually(p.tb, "the hub is dead", func() bool { return !Alive(pid) })
}

// Alive reports whether a process runs. A zombie does not: nobody may be there to reap an orphan.
func Alive(pid int) bool {
	states, err := (&process.Process{Pid: int32(pid)}).StatusWithContext(context.Background())
	return err == nil && !slices.Contains(states, process.Zombie)
}

// Status returns what `ahub status --json` prints.
func (p *Project) Status() control.Status {
	p.tb.Helper()
	return JSON[control.Status](p, "status")
}

// Peer returns one peer's status, or the zero value if the hub does not know it.
func (p *Project) Peer(id envelope.PeerID) control.PeerStatus {
	p.tb.Helper()
	for _, peer := range p.Status().Peers {
		if peer.ID == id {
			return peer
		}
	}
	return control.PeerStatus{}
}

// Queue returns what `ahub queue list --json` prints, with the given flags.
func (p *Project) Queue(flags ...string) []control.Row {
	p.tb.Helper()
	return JSON[[]control.Row](p, append([]string{"queue", "list"}, flags...)...)
}

// Board returns what `ahub board --json` prints.
func (p *Project) Board() []control.Task {
	p.tb.Helper()
	return JSON[[]control.Task](p, "board")
}

func (p *Project) stopHub() {
	var status control.Status
	if codec.Unmarshal([]byte(p.Try("status", "--json").Stdout), &status) != nil || status.PID <= 0 {
		return // no hub runs
	}
	if result := p.Try("kill"); result.Status != 0 {
		p.tb.Errorf("ahub kill: %s", result.Stderr)
		_ = syscall.Kill(status.PID, syscall.SIGKILL)
	}
	Eventually(p.tb, "the hub has ended", func() bool { return !Alive(status.PID) })
}

// AwaitApproval waits until an agent asks for an approval, and returns the first to expire.
func (p *Project) AwaitApproval() record.Permission {
	p.tb.Helper()
	var open []record.Permission
	Eventually(p.tb, "an approval waits", func() bool {
		open = p.Status().Approvals
		return len(open) > 0
	})
	return open[0]
}
