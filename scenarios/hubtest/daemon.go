package hubtest

import (
	"bytes"
	"errors"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"ahub/actors/engine"
	"ahub/persistence/store"
	"ahub/sim"
)

const stateDir = ".agenthub/state"

// Daemon is a project's hub as a sim.Daemon.
type Daemon struct {
	*Project
	pid int
}

// Start implements sim.Daemon, as do the methods below it.
func (d *Daemon) Start() { d.pid = d.Up("--failpoints").Status().PID }

// Dial follows the link to the socket, whose own path is short enough to connect to.
func (d *Daemon) Dial() (*net.UnixConn, error) {
	path, err := os.Readlink(filepath.Join(d.Dir, stateDir, "hub.sock"))
	if err != nil {
		return nil, err
	}
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: path})
	if err != nil {
		return nil, err
	}
	return conn, conn.SetDeadline(time.Now().Add(Patience))
}

// Kill is Crash for a hub that may be dying already.
func (d *Daemon) Kill() {
	if Alive(d.pid) {
		_ = syscall.Kill(d.pid, syscall.SIGKILL)
	}
	d.Await("the hub is dead", func() bool { return !Alive(d.pid) })
}

// Await is Eventually.
func (d *Daemon) Await(what string, holds func() bool) { Eventually(d.tb, what, holds) }

// Remains stops the hub, and reads its store, its event file and its log.
func (p *Project) Remains() sim.Remains {
	p.tb.Helper()
	p.Stop()
	remains := sim.Remains{Events: []byte(p.Read(stateDir + "/events.jsonl")), Log: []byte(p.Read(stateDir + "/hub.log"))}
	stored, err := store.Open(filepath.Join(p.Dir, stateDir, "store"))
	if err != nil {
		p.tb.Fatal(err)
	}
	err = stored.View(func(r engine.Reader) error {
		return r.Scan("", engine.Ascending, func(key string, value []byte) bool {
			remains.Records = append(remains.Records, engine.Write{Key: key, Value: bytes.Clone(value)})
			return true
		})
	})
	if err := errors.Join(err, stored.Close()); err != nil {
		p.tb.Fatal(err)
	}
	return remains
}
