package engine

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"ahub/protocol/control"
	"ahub/protocol/envelope"
)

// maxDelay bounds a sleep, since nobody can clear one that a starting hub meets.
const maxDelay = time.Minute

var errorEffects = map[Failpoint]string{
	FailBeforeCommit:   "stores nothing",
	FailAfterCommit:    "hides that the commit is stored",
	FailBeforeHandOver: "withholds a delivery whose intent is stored",
	FailAfterHandOver:  "has no effect",
	FailBeforeJob:      "fails the job before it runs",
	FailAfterJob:       "fails the job after it ran",
	FailHandler:        "is a panic at the end of a handler",
	FailDraining:       "gives an upgrade up while it waits for quiet",
	FailStopped:        "has the old binary go on in place of the new",
	FailStarting:       "ends the new binary before it has written",
	FailVerified:       "ends the new binary just before it serves",
}

// Arm is Set for a term that a person wrote. It refuses those that would hang or panic the hub.
func (f *Faults) Arm(name Failpoint, term string) error {
	if err := checkName(name); err != nil {
		return err
	}
	if err := checkTerm(term); err != nil {
		return fmt.Errorf(`the term for %s is refused: %w; for example: '1*return("full")', 'sleep(200)' or '5*off->return("crash")'`, name, err)
	}
	return f.Set(name, term)
}

// Clear disarms a failpoint, and ends a delay that is under way there.
func (f *Faults) Clear(name Failpoint) error {
	err := checkName(name)
	if err == nil {
		f.points.replace(string(name), nil)
	}
	return err
}

// ClearAll is Clear for every failpoint.
func (f *Faults) ClearAll() {
	for _, name := range everyFailpoint {
		f.points.replace(string(name), nil)
	}
}

// List describes every failpoint.
func (f *Faults) List() (list []control.Failpoint) {
	for _, name := range everyFailpoint {
		described := control.Failpoint{Name: string(name), OnError: errorEffects[name]}
		if armed := f.points.get(string(name)); armed != nil {
			described.Term = armed.term
		}
		list = append(list, described)
	}
	return list
}

func checkName(name Failpoint) error {
	if slices.Contains(everyFailpoint, name) {
		return nil
	}
	return fmt.Errorf("there is no failpoint %q; choose from %v, as in `ahub fault set %s 'sleep(200)'`",
		envelope.Clip(string(name), 64), everyFailpoint, FailBeforeCommit)
}

// The library panics on some malformed terms, such as return(1 and 5*, and ignores others.
// They are compiled for each term, which is rare, and not at the start of every command.
const (
	termStep   = `^(?:\d{1,9}\*|(?:100|\d{1,2}(?:\.\d{1,9})?)%)*([a-z]+)(?:\((.*)\))?$`
	returnable = `^(|true|false|0|[1-9]\d{0,8}|"[\w .,:/-]{0,64}")$`
)

func checkTerm(term string) error {
	steps := strings.Split(term, "->")
	for i, step := range steps {
		parts := regexp.MustCompile(termStep).FindStringSubmatch(step)
		if parts == nil {
			return fmt.Errorf("%q is not of the form [COUNT*][PERCENT%%]ACTION, with at most 100%%", envelope.Clip(step, 64))
		}
		switch action, value := parts[1], parts[2]; action {
		case "off":
			if value != "" {
				return errors.New("off takes no value")
			}
		case "return":
			if !regexp.MustCompile(returnable).MatchString(value) || i < len(steps)-1 && strings.HasSuffix(step, action) {
				return errors.New("return takes true, a number or a few plain words in double quotes")
			}
		case "sleep":
			if delay := delayOf(value); delay <= 0 || delay > maxDelay {
				return fmt.Errorf("sleep takes 1 to %d milliseconds", maxDelay.Milliseconds())
			}
		case "pause", "panic", "break":
			return fmt.Errorf("%s would hang or panic the hub, so use sleep or return", action)
		default:
			return fmt.Errorf("the actions are off, return and sleep, not %q", envelope.Clip(action, 64))
		}
	}
	return nil
}

// delayOf reads 200 or "200ms", and returns zero for anything else.
func delayOf(value string) time.Duration {
	if ms, err := strconv.ParseInt(value, 10, 32); err == nil && strconv.FormatInt(ms, 10) == value {
		return time.Duration(ms) * time.Millisecond
	}
	text := strings.Trim(value, `"`)
	if value != `"`+text+`"` {
		return 0
	}
	delay, _ := time.ParseDuration(text)
	return delay
}
