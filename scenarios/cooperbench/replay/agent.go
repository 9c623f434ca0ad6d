package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"ahub/protocol/envelope"
	"ahub/protocol/record"
	"ahub/protocol/tool"
	"ahub/scenarios/cooperbench/gold"
	"ahub/scenarios/cooperbench/replay/oracle"
)

var errAbandoned = errors.New("the play was abandoned")

// agent makes turns and tool calls of a client's hooks, and enters them in the play's record.
type agent struct {
	client
	id      oracle.Agent
	play    *play
	changes []gold.Change
	calls   int
	idle    bool

	// Its script is a coroutine, so that the seed alone decides who goes next.
	yield   func(struct{}) bool
	resume  func() (struct{}, bool)
	ended   bool
	failure error
	pending map[string]int // the steps that it has yet to make, by file
	stale   step
}

type hubArgs struct {
	ID      envelope.TaskID   `json:"id,omitzero"`
	Plan    record.Plan       `json:"plan,omitzero"`
	Summary string            `json:"summary,omitzero"`
	To      []envelope.PeerID `json:"to,omitempty"`
	Text    string            `json:"text,omitzero"`
}

// toolCall is a call whose work may still change how it ends.
type toolCall struct {
	hookInput
	path   string
	failed bool
}

func (a *agent) other() *agent { return a.play.agents[a.id.Other()] }

func (a *agent) enter(e oracle.Entry) {
	e.Agent = a.id
	a.play.record.Entries = append(a.play.record.Entries, e)
}

// pause lets the play choose who goes on.
func (a *agent) pause() error {
	if a.yield != nil && !a.yield(struct{}{}) {
		return errAbandoned
	}
	return nil
}

// advance runs the script to its next pause.
func (a *agent) advance() error {
	_, paused := a.resume()
	a.ended = !paused
	return a.failure
}

// use runs work between the hooks of a tool.
func (a *agent) use(ctx context.Context, call *toolCall, work func() error) error {
	a.calls++
	if call.ToolUse = fmt.Sprint("toolu_", a.calls); call.path != "" {
		call.Input.File = filepath.Join(a.hub.project, call.path)
	}
	report := func(event string, act oracle.Act) error {
		call.Event = event
		told, err := a.hook(ctx, call.hookInput)
		a.enter(oracle.Entry{Act: act, Tool: call.Tool, Path: call.path, Told: told})
		return err
	}
	for _, phase := range []func() error{func() error { return report("PreToolUse", oracle.BeginsCall) }, work} {
		if err := phase(); err != nil {
			return err
		}
		if a.play.pace == anyMoment {
			if err := a.pause(); err != nil {
				return err
			}
		}
	}
	if call.failed {
		return report("PostToolUseFailure", oracle.EndsCall)
	}
	return report("PostToolUse", oracle.EndsCall)
}

// ask calls one of the hub's tools, and has note enter its answer. A held-back chat is no failure.
func (a *agent) ask(ctx context.Context, name string, args hubArgs, note func(answer string)) error {
	return a.use(ctx, &toolCall{hookInput: hookInput{Tool: oracle.Tool("mcp__" + tool.Server + "__" + name)}}, func() error {
		answer, err := a.call(ctx, name, args)
		if note(answer); oracle.HeldBack(answer) {
			return nil
		}
		return err
	})
}

// think is a tool call that touches no file, such as a run of the tests.
func (a *agent) think(ctx context.Context) error {
	return a.use(ctx, &toolCall{hookInput: hookInput{Tool: oracle.Shell}}, func() error { return nil })
}

// beginTurn takes the mail that woke the agent, or else a person's prompt.
func (a *agent) beginTurn(ctx context.Context, mail string) error {
	if a.idle = false; mail != "" {
		a.enter(oracle.Entry{Act: oracle.IsWoken, Told: mail})
	}
	told, err := a.hook(ctx, hookInput{Event: "UserPromptSubmit", Prompt: cmp.Or(mail, "Is anything left?")})
	a.enter(oracle.Entry{Act: oracle.Hears, Told: told})
	return err
}

// endTurn stops, and once more if the Stop hook starts another turn.
func (a *agent) endTurn(ctx context.Context) error {
	mail, err := a.hook(ctx, hookInput{Event: "Stop"})
	if err == nil && mail != "" {
		a.enter(oracle.Entry{Act: oracle.IsWoken, Told: mail})
		_, err = a.hook(ctx, hookInput{Event: "Stop", Continued: true})
	}
	if a.idle = true; a.waiters == 0 {
		a.arm(ctx)
	}
	return err
}

// wake waits for mail, and begins a turn with it.
func (a *agent) wake(ctx context.Context) error {
	mail, err := a.awaitWaiter()
	if err == nil && mail == "" {
		err = errors.New("its waiter ended without mail")
	}
	if err != nil {
		return fmt.Errorf("%s was not woken: %w", a.peer, err)
	}
	return a.beginTurn(ctx, mail)
}

// answerMail is the whole turn of an agent that has finished. It gives no verdict: an approval
// would end the watch over the lines, and make stale the notices that must start no turn.
func (a *agent) answerMail(ctx context.Context) error {
	if err := a.wake(ctx); err != nil {
		return err
	}
	return a.endTurn(ctx)
}

// drain brings out all that the hub still has for an idle agent. Mail that is worth a turn comes
// as a wake or at a Stop, and the rest at a tool call.
func (a *agent) drain(ctx context.Context) error {
	if err := a.beginTurn(ctx, ""); err != nil {
		return err
	}
	a.arm(ctx) // of two waiters one ends at once: with a wake that came before this turn, or replaced
	mail, err := a.awaitWaiter()
	if err == nil && mail != "" {
		err = a.beginTurn(ctx, mail)
	}
	if err != nil {
		return err
	}
	if mail, err = a.hook(ctx, hookInput{Event: "Stop"}); err != nil {
		return err
	} else if mail != "" {
		a.enter(oracle.Entry{Act: oracle.IsWoken, Told: mail})
	}
	return a.think(ctx)
}
