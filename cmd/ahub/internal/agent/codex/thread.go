package codex

import (
	"fmt"
	"time"

	"ahub/protocol/codec"
	"ahub/protocol/control"
)

// threads is what the adapter knows of app-server's threads.
type threads struct {
	current    string
	enteredAt  time.Time
	subscribed bool // the events of current reach the adapter

	seen     map[string]bool
	moves    int             // counts the signs of a move, so that only the newest one is followed
	hasGoals bool            // this app-server tells every client a thread's goal when one resumes it
	ownGoal  map[string]bool // threads whose next such word comes of the adapter's own resume
}

// watchThreads finds out which thread the terminal shows. app-server announces a new thread,
// but not a resume, which shows only in its side effects.
func (a *adapter) watchThreads(method string, n notice) {
	if !a.followsTerminal {
		return
	}
	t := &a.threads
	switch method {
	case "thread/started":
		t.seen[n.Thread.ID] = true
		if n.Thread.conversation() {
			t.moves++
			a.follow(n.Thread.ID)
		}
	case "thread/goal/cleared", "thread/goal/updated":
		t.hasGoals = true
		if t.ownGoal[n.ThreadID] {
			delete(t.ownGoal, n.ThreadID)
		} else if n.TurnID == "" { // with a turn, it is a goal's progress in the background
			a.consider(n.ThreadID)
		}
	case "thread/status/changed":
		var status tagged
		_ = codec.Unmarshal(n.Status, &status) // an unknown shape is no sign of a move
		loaded := !t.seen[n.ThreadID] && status.Type == "idle"
		typedIn := !t.hasGoals && status.Type == "active" // without goals, no thread works by itself
		t.seen[n.ThreadID] = status.Type != "notLoaded"
		if loaded || typedIn {
			a.consider(n.ThreadID)
		}
	}
}

// consider follows a thread that the terminal seems to have moved to, if it is a conversation.
func (a *adapter) consider(id string) {
	if id == a.threads.current {
		return
	}
	moves := a.threads.moves
	a.call(readThread{ThreadID: id}, func(r result, err error) {
		if err == nil && r.Thread.conversation() && moves == a.threads.moves && id != a.threads.current {
			a.follow(id)
		}
	})
}

// follow makes id the peer's thread, and subscribes to it.
func (a *adapter) follow(id string) {
	if left := a.threads.current; left != "" {
		a.call(leaveThread{ThreadID: left}, func(result, error) {}) // its events are ignored in any case
	}
	a.enter(id)
	subscribe := func(result, error) {
		if a.threads.current != id {
			return
		}
		a.threads.ownGoal[id] = true
		a.call(resume(id, overrides{}), func(r result, err error) {
			switch {
			case a.threads.current != id:
			case err != nil:
				a.end(fmt.Errorf("cannot follow Codex's thread %s: %w", id, err))
			default:
				a.joined(r)
			}
		})
	}
	// A thread can be resumed only once it is on disk, and reading its turns puts an empty one there.
	a.call(readThread{ThreadID: id, IncludeTurns: true}, subscribe)
}

func resume(id string, with overrides) resumeThread {
	return resumeThread{overrides: with, ThreadID: id, ExcludeTurns: true, NewestTurns: limit{1}}
}

// enter forgets the last thread, whose turn may go on unseen.
func (a *adapter) enter(id string) {
	a.threads.current, a.threads.enteredAt, a.threads.subscribed = id, time.Now(), false
	a.turn, a.prompts = nil, nil
	clear(a.offers)
	a.doubtAll("Codex moved to another thread before it showed the message")
	a.dropTake()
	a.hub.Report(control.SessionStarted{})
	a.logf("following thread %s", id)
}

// joined takes the response that subscribed the adapter to its thread.
func (a *adapter) joined(r result) {
	a.threads.subscribed = true
	a.hub.EnterTranscript(r.Thread.Path, a.threads.enteredAt)
	a.meterOf(a.threads.current).model = r.Model
	for _, newest := range r.NewestTurns.Data {
		if newest.Status == "inProgress" {
			a.turnStarted(newest.ID)
		}
	}
}
