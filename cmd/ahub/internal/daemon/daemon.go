// Package daemon runs a project's hub: it connects the engine to a socket, a clock and the disk.
package daemon

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"ahub/actors/engine"
	"ahub/actors/hub"
	"ahub/actors/view"
	"ahub/cmd/ahub/internal/ancestry"
	"ahub/cmd/ahub/internal/build"
	"ahub/cmd/ahub/internal/lifecycle"
	"ahub/cmd/ahub/internal/project"
	"ahub/cmd/ahub/internal/registry"
	"ahub/cmd/ahub/internal/web"
	"ahub/persistence/store"
	"ahub/protocol/config"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

const stopLimit = 10 * time.Second

// Options is how a hub is run.
type Options struct {
	// Failpoints, if not nil, turns failpoints on and arms those that it lists, as "name=term;name=term".
	Failpoints *string
	// TurnFree selects that mode, whatever the config says.
	TurnFree bool
	// Starter is the kind of peer whose launcher starts the hub, if one does.
	Starter record.PeerKind
	// Unattended allows every action that would wait for approval.
	Unattended bool
	// Inherit has the descriptors of the lock and the socket, from the binary that this one replaces.
	Inherit []int
	// Listed enters the project in the user's registry.
	Listed bool
	// Ready is called once clients can connect.
	Ready func(lifecycle.Started)
}

// daemon is a running hub.
type daemon struct {
	project    project.Project
	store      *store.Store
	commits    *web.Store // the same store, as the engine writes to it
	web        *web.Server
	host       *host
	tracer     *ancestry.Tracer
	runsChecks bool
	faults     *engine.Faults // nil unless failpoints are on
	run        int
	startedAt  envelope.Millis
	shutdown   context.CancelFunc
	inGit      bool
	unattended bool
	mode       config.Coordination
	budget     config.Budget
	retention  config.Retention
	lock       *os.File
	socket     *os.File // inherited, if not nil
	next       *succession
	unrecorded string // why turns are not recorded, if they are not
	// connections counts those that were accepted, and so names each.
	connections atomic.Uint64

	admitting sync.Mutex // one round at a time
	engine    *engine.Engine
	unflushed chan struct{}
	trimmer   trimmer
	routing   routingFile
}

// Run serves the project until ctx ends, a client asks for a shutdown or the project is deleted.
// After an upgrade it does not return, since the process has become another binary.
func Run(ctx context.Context, p project.Project, options Options) error {
	build.ID()
	for {
		next := &succession{mode: lifecycle.Mode{TurnFree: options.TurnFree, Unattended: options.Unattended, Failpoints: options.Failpoints != nil}}
		err := run(ctx, p, options, next)
		if next.descriptors == nil || ctx.Err() != nil {
			return err
		}
		report(err)
		report(next.become(p))
		options.Inherit, options.Ready = next.descriptors, func(lifecycle.Started) {} // so that this binary goes on
	}
}

func run(ctx context.Context, p project.Project, options Options, next *succession) error {
	inherited := inherit(p, options.Inherit)
	settings, warnings, err := p.LoadConfig()
	if err != nil {
		return err
	}
	if options.TurnFree {
		settings.Coordination = config.TurnFree
	}
	faults, err := armFailpoints(options.Failpoints)
	if err != nil {
		return err
	}
	held, err := inherited.hold(p)
	if err != nil {
		return err
	}
	defer held.Close()

	tuneRuntime()
	ctx, shutdown := context.WithCancel(ctx)
	defer shutdown()
	d := &daemon{project: p, faults: faults, mode: settings.Coordination, budget: settings.Budget, unattended: options.Unattended, shutdown: shutdown, startedAt: envelope.At(time.Now()), unflushed: make(chan struct{}, 1)}
	d.lock, d.socket, d.next, d.retention = held, inherited.socket, next, settings.Retention
	routingWarnings, err := d.routing.load(p)
	if err != nil {
		return err
	}
	warnings = append(warnings, routingWarnings...)
	d.store, err = store.Open(p.StateFile("store"))
	if lifecycle.NoteStore(p, err); err != nil {
		return err
	}
	d.tracer = ancestry.NewTracer(p)
	d.runsChecks = slices.ContainsFunc(record.Classes, func(class record.Class) bool { return settings.Checks.For(class) != "" })
	d.commits = web.Watch(d.store)
	d.host = newHost(p, d.admit, d.commits.Signal)
	defer d.host.close()
	snapshots := d.startJobs(ctx, settings)
	defer d.host.jobs.Close()
	warnings = append(warnings, d.useEndpoint(settings)...)
	crashed, err := d.startEngine(hub.Settings{
		Config: settings, Policy: d.routing.policy.Load, Root: p.Root, Snapshots: snapshots, Unattended: d.unattended, Condenser: d.host.jobs.Endpoint != nil,
	})
	if err == nil {
		for _, warning := range warnings {
			d.host.logf("CONFIG", "%s", warning)
		}
		if settings.Experiments.StaleNotices == config.DeliverStale {
			d.host.logf("CONFIG", "experiments.stale_notices is %q, so notices about closed tasks are handed over", config.DeliverStale)
		}
		if options.Listed {
			_ = registry.Enter(p) // the hub works without, and `ahub doctor` reports it
		}
		go watchProject(ctx, held, shutdown)
		plan, notes := d.planLaunches(settings, crashed, options.Starter)
		warnings = slices.Concat(warnings, notes, d.startWeb(settings))
		err = d.serve(ctx, plan, func() {
			options.Ready(lifecycle.Started{PID: os.Getpid(), Coordination: d.mode, Failpoints: faults != nil, Unattended: d.unattended, Crashed: crashed, Warnings: warnings})
		})
	}
	return errors.Join(err, d.store.Close())
}

// startEngine returns once the store says that no peer is attached, and reports whether the
// previous run crashed.
func (d *daemon) startEngine(settings hub.Settings) (crashed bool, err error) {
	d.admitting.Lock() // a timer may fire before d.engine is set
	defer d.admitting.Unlock()
	err = d.store.View(func(r engine.Reader) error {
		recent, err := view.RecentMessages(r, tailHistory)
		for _, m := range recent {
			d.host.feed.add(control.Entry{At: m.SentAt, Message: m.Public()})
		}
		d.host.feed.restored = uint64(len(recent))
		return err
	})
	var upgrade *lifecycle.Upgrade
	if err == nil {
		upgrade, err = d.checkLegacy()
		settings.Upgraded = upgrade != nil && upgrade.Left != nil
	}
	if err != nil {
		return false, err
	}
	started, meta, err := engine.Start(engine.Options{
		System: engine.NewSystem(), Store: d.commits, Host: d.host, Assemble: settings.Assemble, Faults: d.faults,
	})
	if err != nil {
		return false, err
	}
	d.engine, d.run, d.host.feed.run = started, meta.Run, meta.Run
	d.host.logf("START", "ahub %s, pid %d, run %d", build.Version(), os.Getpid(), meta.Run)
	if meta.AfterCrash {
		d.host.logf("CRASH", "the previous run did not stop cleanly; everything that it acknowledged is kept")
	}
	_ = d.engine.Drain() // a failure shows in status, and the writer mends it
	if err := d.acceptLegacy(upgrade); err != nil {
		return false, errors.Join(err, d.engine.Stop())
	}
	d.trimmer.touch()
	return meta.AfterCrash, nil
}

func (d *daemon) serve(ctx context.Context, plan launches, ready func()) error {
	server, err := d.listen()
	if err != nil {
		d.web.Close()
		return errors.Join(err, d.stopEngine())
	}
	writing, stopWriting := context.WithCancel(context.WithoutCancel(ctx))
	var writer sync.WaitGroup
	writer.Go(func() { d.write(writing) })
	writer.Go(func() { d.watchRouting(writing) })
	writer.Go(func() { d.expire(writing) })
	ready()
	d.launchPeers(ctx, plan) // it gives up when ctx ends

	<-ctx.Done()
	upgrading := d.next.begin(d, server)
	if d.faults != nil {
		d.faults.ClearAll() // or a delay would hold up the stop
	}
	d.web.Close()
	if !upgrading {
		d.stopHeadlessPeers()
	}
	d.host.jobs.Close()
	if !upgrading {
		server.refuseNew()
	}
	stopWriting()
	writer.Wait()
	if err = d.stopEngine(); upgrading {
		err = errors.Join(err, d.leaveLegacy())
	}
	server.close()
	d.host.logf("STOP", "the hub stopped")
	return err
}

func (d *daemon) stopEngine() error {
	d.admitting.Lock()
	defer d.admitting.Unlock()
	return d.engine.Stop()
}

// watchProject stops a hub whose state directory has been deleted, which nobody could reach again.
func watchProject(ctx context.Context, lock *os.File, shutdown func()) {
	held, _ := lock.Stat()
	for ticks := time.Tick(3 * time.Second); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			if found, err := os.Stat(lock.Name()); errors.Is(err, os.ErrNotExist) || err == nil && !os.SameFile(held, found) {
				shutdown()
			}
		}
	}
}
