package engine

import (
	"errors"
	"fmt"
	"slices"

	"ahub/actors/msg"
)

// Failpoint names a place where a fault can be injected.
type Failpoint string

// The failpoints. At each, the term return("crash") ends the hub, and any other return is an error.
const (
	FailBeforeCommit   Failpoint = "commit/before"   // an error stores nothing
	FailAfterCommit    Failpoint = "commit/after"    // an error hides that the commit is stored
	FailBeforeHandOver Failpoint = "handover/before" // an error withholds a stored delivery
	FailAfterHandOver  Failpoint = "handover/after"  // an error has no effect
	FailBeforeJob      Failpoint = "job/before"      // an error fails the job unrun
	FailAfterJob       Failpoint = "job/after"       // an error fails the job that ran
	FailHandler        Failpoint = "round/handler"   // an error is a panic, after the handler's work
)

// The failpoints between the steps of an upgrade, which the daemon takes.
const (
	FailDraining Failpoint = "upgrade/draining" // an error gives the upgrade up
	FailStopped  Failpoint = "upgrade/stopped"  // an error has the old binary go on
	FailStarting Failpoint = "upgrade/starting" // an error ends the new one before it has written
	FailVerified Failpoint = "upgrade/verified" // an error ends it just before it serves
)

// UpgradeFailpoints lists those.
var UpgradeFailpoints = []Failpoint{FailDraining, FailStopped, FailStarting, FailVerified}

// Failpoints lists the engine's own.
var Failpoints = []Failpoint{
	FailBeforeCommit, FailAfterCommit, FailBeforeHandOver, FailAfterHandOver, FailBeforeJob, FailAfterJob, FailHandler,
}

var everyFailpoint = slices.Concat(Failpoints, UpgradeFailpoints)

// ErrInjected is the cause of every injected error.
var ErrInjected = errors.New("injected fault")

// Faults is one hub's failpoints. The nil *Faults never fires.
type Faults struct {
	points registry
	crash  func()
	// Watcher, if set before the hub starts, hears of every mark and failpoint.
	Watcher Watcher
}

// Watcher is how the simulator learns what a run reached.
type Watcher interface {
	Marked(msg.Mark)
	Passing(Failpoint)
	Fired(Failpoint)
}

// NewFaults returns failpoints that are all off. crash ends the hub and does not return.
func NewFaults(crash func()) *Faults { return &Faults{crash: crash} }

// Set arms a failpoint with a pingcap/failpoint term, such as 3*off->1*return("crash").
func (f *Faults) Set(name Failpoint, term string) error {
	if !slices.Contains(everyFailpoint, name) {
		return fmt.Errorf("there is no failpoint %q; choose from %v", name, Failpoints)
	}
	return f.points.Enable(string(name), term)
}

// Hit evaluates a failpoint, and returns the error that it injects.
func (f *Faults) Hit(name Failpoint) error {
	if f == nil {
		return nil
	}
	if f.Watcher != nil {
		f.Watcher.Passing(name)
	}
	value, _ := f.points.Eval(string(name)) // the error says only that it is not armed
	if value == nil {
		return nil
	}
	if f.Watcher != nil {
		f.Watcher.Fired(name)
	}
	if value == "crash" {
		f.crash()
	}
	return fmt.Errorf("%w at %s", ErrInjected, name)
}
