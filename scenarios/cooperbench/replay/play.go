package replay

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"os"
	"time"

	"ahub/protocol/config"
	"ahub/protocol/control"
	"ahub/protocol/event"
	"ahub/scenarios/cooperbench/gold"
	"ahub/scenarios/cooperbench/replay/oracle"
)

const (
	// playLimit ends a play that waits for what never comes. One takes a few seconds.
	playLimit = 3 * time.Minute
	eventPoll = 20 * time.Millisecond
	// With no batching, mail that is worth a turn starts it at once.
	hubConfig = `{"batch_ms": 0}`
)

// play is a case under way.
type play struct {
	Interleaving
	hub    hub
	files  files
	random *rand.Rand
	agents [2]*agent
	record oracle.Record
}

// perform plays a case in the hub's project, and leaves no process behind.
func perform(ctx context.Context, h hub, c Case, how Interleaving, features [2][]gold.Change) (oracle.Record, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, playLimit, fmt.Errorf("the play did not end within %v", playLimit))
	defer cancel()
	root, err := os.OpenRoot(h.project)
	if err != nil {
		return oracle.Record{}, err
	}
	defer root.Close()
	p := &play{Interleaving: how, hub: h, files: files{root}, random: c.random(), record: oracle.Record{TurnFree: c.Mode == config.TurnFree}}
	if err := p.files.write(".agenthub/config.json", hubConfig); err != nil {
		return p.record, err
	}
	stop, err := h.up(ctx, c.Mode)
	if err != nil {
		return p.record, err
	}
	defer stop()
	for _, id := range oracle.Agents {
		p.agents[id] = &agent{client: client{hub: h, peer: id.Peer()}, id: id, play: p, changes: features[id], pending: map[string]int{}}
		defer p.agents[id].close()
	}
	defer cancel()
	for _, act := range []func(context.Context) error{p.begin, p.interleave, p.conclude} {
		if err := act(ctx); err != nil {
			return p.record, errors.Join(err, context.Cause(ctx))
		}
	}
	return p.record, nil
}

// begin has both agents woken by their offers, and accept them.
func (p *play) begin(ctx context.Context) error {
	for _, a := range p.agents {
		if err := a.connect(ctx); err != nil {
			return err
		}
		a.arm(ctx)
	}
	for _, a := range p.agents {
		if _, err := output(p.hub.command(ctx, "task", "propose", "The feature of "+string(a.peer), "--owner", string(a.peer))); err != nil {
			return err
		}
		if err := a.wake(ctx); err != nil {
			return err
		}
		if err := a.accept(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (p *play) interleave(ctx context.Context) error {
	for _, a := range p.agents {
		for _, change := range a.changes {
			a.pending[change.Path] = change.Steps()
		}
		var abandon func()
		a.resume, abandon = iter.Pull(func(yield func(struct{}) bool) {
			a.yield = yield
			a.failure = a.work(ctx)
			a.yield = nil
		})
		defer abandon()
	}
	if p.stale {
		p.chooseStaleStep()
	}
	for a := p.agents[p.random.IntN(2)]; !a.ended || !a.other().ended; {
		if a.ended || !a.other().ended && p.passes() {
			a = a.other()
		}
		if err := a.advance(); err != nil {
			return err
		}
	}
	return nil
}

func (p *play) passes() bool {
	return p.pace == everyCall || p.pace != whenFinished && p.random.IntN(2) == 0
}

// chooseStaleStep picks one in a file that both change, if there is such a file.
func (p *play) chooseStaleStep() {
	writer := p.agents[p.random.IntN(2)]
	var steps []step
	for _, change := range writer.changes {
		for hunk := range change.Steps() {
			if writer.other().pending[change.Path] > 0 {
				steps = append(steps, step{change, hunk})
			}
		}
	}
	if len(steps) > 0 {
		writer.stale = steps[p.random.IntN(len(steps))]
	}
}

func (p *play) conclude(ctx context.Context) (err error) {
	if p.record.Overlaps, err = p.awaitRest(ctx); err != nil {
		return err
	}
	for _, a := range p.agents {
		if err := a.drain(ctx); err != nil {
			return err
		}
	}
	p.record.Lost, err = ask[[]control.LostEdit](ctx, p.hub, "lost")
	return err
}

// awaitRest waits until the hub has recorded the end of every turn, and so has sent the conflict
// notices that follow from it.
func (p *play) awaitRest(ctx context.Context) (overlaps int, err error) {
	for {
		for _, a := range p.agents {
			if len(a.woken) > 0 {
				if err := a.answerMail(ctx); err != nil {
					return 0, err
				}
			}
		}
		counts, err := p.hub.countEvents(ctx)
		if err != nil || counts[event.TurnEnd{}.Type()] == counts[event.TurnStart{}.Type()] {
			return counts[event.Overlap{}.Type()], err
		}
		time.Sleep(eventPoll)
	}
}
