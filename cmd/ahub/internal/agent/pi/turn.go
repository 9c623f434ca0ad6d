package pi

import (
	"context"
	"crypto/rand"
	"regexp"
	"time"

	"ahub/protocol/control"
)

// resumeGrace is how long Pi may take to go on by itself, beyond any delay that it has set.
const resumeGrace = time.Second

// quotaError matches a provider's 429, of which Pi keeps only the text.
var quotaError = regexp.MustCompile(`(?i)\b429\b|rate.?limit|usage.?limit|too many requests`)

// turn is one prompt's work. It spans several of Pi's runs if Pi retries after an error.
type turn struct {
	id       string
	tools    []string // the running calls
	asked    int      // tool calls that the model made, with those that Pi found malformed
	steps    int      // tool calls that reached the launcher
	failures int      // runs that failed since the model last answered

	// halt is why every further call is refused, which makes Pi end its run.
	halt *control.TurnEnded
	// lastRun is the turn's end unless Pi resumes it.
	lastRun *control.TurnEnded
}

// openTurn returns the running turn, which it starts if there is none.
func (a *adapter) openTurn() *turn {
	if a.turn == nil {
		a.turn = &turn{id: rand.Text()}
		a.reportTurn()
	}
	return a.turn
}

func (a *adapter) reportTurn() {
	if a.turn == nil {
		return
	}
	a.hub.Report(control.TurnStarted{Turn: a.turn.id})
	for _, call := range a.turn.tools {
		a.progress(control.ToolStarted, call)
	}
}

func (a *adapter) progress(stage control.Stage, call string, wrote ...string) {
	if a.turn != nil {
		a.hub.Report(control.Progress{Turn: a.turn.id, Stage: stage, Tool: call, Wrote: wrote})
	}
}

// prompted comes before the run of every prompt, the hub's or a person's.
func (a *adapter) prompted(ctx context.Context, _ nothing) addition {
	a.locked(func() {
		if a.turn != nil && a.turn.lastRun != nil {
			a.endTurn(*a.turn.lastRun)
		}
		a.openTurn()
	})
	return addition{Fact: a.look(ctx, control.Boundary{Phase: control.TurnBegins, Via: control.ViaResult})}
}

type runEnd struct {
	Message message `json:"message"`
	Retries struct {
		Enabled     bool  `json:"enabled"`
		Max         int   `json:"maxRetries"`
		BaseDelayMs int64 `json:"baseDelayMs"`
	} `json:"retries"`
}

func (a *adapter) runEnded(run runEnd) {
	a.locked(func() {
		switch t, last := a.turn, run.Message; {
		case t == nil:
		case t.halt != nil:
			a.endTurn(*t.halt)
		case last.StopReason == stopAborted:
			a.endTurn(control.TurnEnded{Ending: control.EndInterrupted})
		case last.StopReason == stopError:
			a.runFailed(run)
		default:
			a.endTurn(control.TurnEnded{Ending: control.EndCompleted, Answer: last.Content.text()})
		}
	})
}

// runFailed waits out the delay of Pi's next retry, since no extension is told whether one comes.
func (a *adapter) runFailed(run runEnd) {
	end := control.TurnEnded{Ending: control.EndFailed, Reason: run.Message.Error}
	if quotaError.MatchString(end.Reason) {
		end.Ending = control.EndQuota
	}
	wait := resumeGrace
	if run.Retries.Enabled && a.turn.failures < run.Retries.Max {
		wait += time.Duration(run.Retries.BaseDelayMs) * time.Millisecond << a.turn.failures
	}
	a.turn.failures++
	a.endUnlessResumed(end, wait)
}

func (a *adapter) endUnlessResumed(end control.TurnEnded, wait time.Duration) {
	a.turn.lastRun = &end
	time.AfterFunc(wait, func() {
		a.locked(func() {
			switch {
			case a.turn == nil || a.turn.lastRun != &end:
			case len(a.summaries) > 0: // Pi compacts a context that has overflowed, and tries again
				a.endUnlessResumed(end, resumeGrace)
			default:
				a.endTurn(end)
			}
		})
	})
}

func (a *adapter) endTurn(end control.TurnEnded) {
	if a.turn == nil {
		return
	}
	a.returnSteers("the turn ended before Pi took it") // first, or a failure would leave them for review
	end.Turn, a.turn = a.turn.id, nil
	a.hub.Report(end)
}
