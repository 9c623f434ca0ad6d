package replay

import (
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"ahub/protocol/envelope"
	"ahub/protocol/record"
	"ahub/protocol/tool"
	"ahub/scenarios/cooperbench/replay/oracle"
)

// retryWindow is how long the hub takes a second done for a retry of the first.
const retryWindow = 2 * time.Second

func (a *agent) plan() (paths []string) {
	how, byDirectory := a.play.plans, false
	if how == planAnyhow {
		choice := a.play.random.IntN(3)
		how, byDirectory = []planning{planFiles, planFiles, planNothing}[choice], choice == 1
	}
	for _, change := range a.changes {
		named := change.Path
		if dir := path.Dir(named); byDirectory && dir != "." {
			named = dir
		}
		if how == planFiles && !slices.Contains(paths, named) {
			paths = append(paths, named)
		}
	}
	return paths
}

func (a *agent) accept(ctx context.Context) error {
	paths := a.plan()
	return a.ask(ctx, tool.TaskAccept, hubArgs{ID: a.id.Task(), Plan: record.Plan{Paths: paths}}, func(answer string) {
		a.enter(oracle.Entry{Act: oracle.Plans, Paths: paths, Told: answer})
	})
}

// work is all that an agent does from its accept to the end of that turn, with a pause before each call.
func (a *agent) work(ctx context.Context) error {
	var script []func(context.Context) error
	for _, change := range a.changes {
		for hunk := range change.Steps() {
			script = append(script, func(ctx context.Context) error { return a.make(ctx, step{change, hunk}) })
		}
	}
	script = slices.Insert(script, min(1, len(script)), a.says("I have begun. Which lines are yours?"))
	script = append(script, a.says("I am nearly done. Does my change fit yours?"), a.finish, a.says("I am done. Mind my changes."), a.endTurn)
	for _, act := range script {
		if err := a.pause(); err != nil {
			return err
		}
		if err := act(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (a *agent) says(text string) func(context.Context) error {
	return func(ctx context.Context) error {
		wakes := false
		err := a.ask(ctx, tool.Send, hubArgs{To: []envelope.PeerID{a.other().peer}, Text: text}, func(answer string) {
			a.enter(oracle.Entry{Act: oracle.Chats, Told: answer})
			wakes = a.other().idle && !oracle.HeldBack(answer)
		})
		if err == nil && wakes {
			err = a.other().answerMail(ctx)
		}
		return err
	}
}

// finish reports done, and integrates for as long as it is asked to.
func (a *agent) finish(ctx context.Context) error {
	for {
		var requested, wakes bool
		var retryEnds <-chan time.Time
		err := a.ask(ctx, tool.TaskDone, hubArgs{ID: a.id.Task(), Summary: "The feature is in."}, func(answer string) {
			a.enter(oracle.Entry{Act: oracle.Hears, Told: answer})
			if requested, retryEnds = strings.Contains(answer, "integration requested"), time.After(retryWindow); !requested {
				a.enter(oracle.Entry{Act: oracle.Finishes})
				wakes = a.other().idle // for the review
			}
		})
		if err == nil && wakes {
			err = a.other().answerMail(ctx)
		}
		if err != nil || !requested {
			return err
		}
		if err := a.integrate(ctx, retryEnds); err != nil {
			return err
		}
	}
}

func (a *agent) integrate(ctx context.Context, retryEnds <-chan time.Time) error {
	for other := a.other(); !other.ended; {
		if err := other.advance(); err != nil {
			return err
		}
	}
	if err := a.think(ctx); err != nil {
		return err
	}
	select {
	case <-retryEnds:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
