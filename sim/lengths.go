package sim

import (
	"slices"
	"strings"
	"time"

	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

const (
	maxLength  = 30 * time.Minute
	maxLengths = 200 // of one activity of one peer
)

// activity is something that can be given a length.
type activity int

const (
	aTurn     activity = iota
	orienting          // from an offer to its accept
	working            // from there, or from a rejection, to the done
	reviewing
)

// lengthOptions has the peer option of each activity.
var lengthOptions = [...]string{aTurn: "turns=", orienting: "orient=", working: "work=", reviewing: "review="}

// stages says what a task in each state waits for.
var stages = map[record.TaskState]activity{
	record.Proposed: orienting, record.InProgress: working, record.ChangesRequested: working, record.InReview: reviewing,
}

// Lengths holds the least that each activity takes an agent. It goes round each list in order.
type Lengths [len(lengthOptions)][]time.Duration

func (l *Lengths) parse(option string, w *words) {
	var list words
	if len(w.left) > 0 {
		list.left, w.left = strings.Split(w.left[0], ","), w.left[1:]
	}
	if len(list.left) > maxLengths {
		w.failf("%s takes at most %d times; remove some", option, maxLengths)
	}
	lengths := &l[slices.Index(lengthOptions[:], option)]
	for len(list.left) > 0 {
		*lengths = append(*lengths, list.duration(0, maxLength))
	}
	if list.err != nil {
		w.failf("%w", list.err)
	}
}

func (l Lengths) String() (text string) {
	for of, lengths := range l {
		before := " " + lengthOptions[of]
		for _, length := range lengths {
			text, before = text+before+length.String(), ","
		}
	}
	return text
}

// diary is how far an agent is in its Lengths.
type diary struct {
	taken    [len(lengthOptions)]int
	turnEnds time.Duration
	underWay map[taskStage]time.Duration // when each ends
	passed   []taskStage
}

type taskStage struct {
	task  envelope.TaskID
	state record.TaskState
}

// endOf returns when an activity that starts now is over.
func (a *agent) endOf(of activity) time.Duration {
	lengths := a.Lengths[of]
	if len(lengths) == 0 {
		return 0
	}
	a.diary.taken[of]++
	return a.world.elapsed + lengths[(a.diary.taken[of]-1)%len(lengths)]
}

// timeLeft returns the time until the agent's turn or one of its stages ends, or zero if none
// is under way. The last phase cuts them short.
func (a *agent) timeLeft() time.Duration {
	left := max(a.diary.turnEnds-a.world.elapsed, 0)
	for _, ends := range a.diary.underWay {
		if until := ends - a.world.elapsed; until > 0 && (left == 0 || until < left) {
			left = until
		}
	}
	if a.world.draining {
		return 0
	}
	return left
}

// goesOn reports whether a turn has another tool call.
func (a *agent) goesOn() bool {
	return len(a.chores) > 0 || a.timeLeft() > 0 || a.Lengths[aTurn] == nil && a.world.chance(0.5)
}

// pause returns the time to the next tool call. A long activity has few, but enough for the watchdog.
func (a *agent) pause() time.Duration {
	if left := a.timeLeft(); left > 0 && len(a.chores) == 0 {
		return min(left, a.think()+a.world.upTo(min(left/2, time.Minute)))
	}
	return a.think()
}

// tooSoon reports whether the agent's stage of a task is not over. It then comes back to the task.
func (a *agent) tooSoon(task control.Task) bool {
	of, staged := stages[task.State]
	mover, now := task.Owner, taskStage{task.ID, task.State}
	if of == reviewing {
		mover = task.Reviewer
	}
	if !staged || mover != a.ID || a.Lengths[of] == nil || slices.Contains(a.diary.passed, now) {
		return false
	}
	if a.diary.underWay == nil {
		a.diary.underWay = map[taskStage]time.Duration{}
	}
	if _, begun := a.diary.underWay[now]; !begun {
		a.diary.underWay[now] = a.endOf(of)
		a.awaitEnd(now)
	}
	return true
}

func (a *agent) awaitEnd(of taskStage) {
	if left := a.diary.underWay[of] - a.world.elapsed; left > 0 && !a.world.draining {
		a.world.after(min(left, drainInterval), func() { a.awaitEnd(of) })
		return
	}
	delete(a.diary.underWay, of)
	a.diary.passed = append(a.diary.passed, of)
	if a.takeOn(of.task); a.session != nil && !a.session.client.busy() {
		a.session.client.prompt() // a fault ended its turn, so a person has it go on
	}
}
