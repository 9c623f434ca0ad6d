package study

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"ahub/protocol/envelope"
	"ahub/protocol/tool"
	"ahub/scenarios/cooperbench/manifest"
	"ahub/scenarios/cooperbench/native"
)

// Evidence is all that a planned attempt left, as far as it is unchanged, and the verdict of the validity gates.
type Evidence struct {
	Planned
	Record   *Record // nil if the attempt is missing, or its record has changed
	Patch    []byte  // nil if it cannot be read
	Events   *Events
	Sessions map[envelope.PeerID]*native.Session
	// Refusals says why the attempt is invalid.
	Refusals []string
}

// Missing reports whether the attempt wrote no record.
func (e *Evidence) Missing() bool { return e.Planned.Record == "" }

// Unavailable says why the attempt has no score, or returns "" if it is to be graded.
func (e *Evidence) Unavailable() string {
	switch {
	case e.Missing():
		return "missing: it wrote no record"
	case len(e.Refusals) > 0:
		return "invalid: " + strings.Join(e.Refusals, "; ")
	case e.Record.End == Completed || e.Record.End == WallTimeout:
		return ""
	default:
		return strings.TrimSuffix(string(e.Record.End)+": "+e.Record.Detail, ": ")
	}
}

// Active reports whether a moment lies in the time from the assignment to the end.
func (r *Record) Active(at envelope.Millis) bool { return r.AssignedAt <= at && at <= r.EndedAt }

// Evidence reads and judges an attempt. The grader and the ledger both go by it.
func (s *Study) Evidence(planned Planned) *Evidence {
	e := &Evidence{Planned: planned, Sessions: map[envelope.PeerID]*native.Session{}}
	if e.Missing() {
		return e
	}
	var record Record
	if sum, err := ReadJSON(s.AttemptPath(planned.Key, RecordFile), &record); err != nil || sum != planned.Record || record.Key != planned.Key {
		e.refuse(changed("its record"))
		return e
	} else if record.Manifest != s.Prepared.Manifest {
		e.refuse(changed("the manifest"))
		return e
	}
	if e.Record = &record; record.AssignedAt == 0 {
		return e
	}
	s.readFiles(e)
	if record.End == Completed || record.End == WallTimeout {
		e.checkIsolation()
		e.checkTreatment()
	}
	return e
}

func (e *Evidence) refuse(err error) (refused bool) {
	if err != nil && !slices.Contains(e.Refusals, err.Error()) {
		e.Refusals = append(e.Refusals, err.Error())
	}
	return err != nil
}

func (s *Study) readFiles(e *Evidence) {
	var err error
	e.Patch, err = s.Whole(e.Key, "its patch", e.Record.Patch)
	e.refuse(err)
	if lines, _, err := s.prefix(e.Key, "the hub's event file", e.Record.Events); !e.refuse(err) {
		e.Events, err = ReadEvents(lines)
		e.refuse(err)
	}
	for _, agent := range e.Arm.Agents() {
		what := "the transcript of " + string(agent)
		if lines, _, err := s.prefix(e.Key, what, e.Record.Transcripts[agent]); e.refuse(err) {
			continue
		} else if session, err := native.Read(agent, lines); err != nil {
			e.refuse(fmt.Errorf("%s cannot be read: %w", what, err))
		} else {
			e.Sessions[agent] = session
		}
	}
}

// HubHook is the label of the hooks that `ahub claude` adds.
const HubHook = "ahub"

var hubHook = regexp.MustCompile(`^exec ('[^']+'|\S+) hook --headless$|^\{ cat; echo; \} >> ('[^']+'|\S+)$`)

// HookLabel names a hook by its program, without paths or arguments.
func HookLabel(command string) string {
	if hubHook.MatchString(command) {
		return HubHook
	}
	program, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(command), "exec "), " ")
	return "foreign:" + path.Base(strings.Trim(program, `"'`))
}

func (e *Evidence) checkIsolation() {
	for _, agent := range slices.Sorted(maps.Keys(e.Sessions)) {
		var labels []string
		if agent == manifest.Claude {
			labels = slices.Clone(e.Record.Conditions.ProjectHooks)
		}
		for _, hook := range e.Sessions[agent].Hooks {
			labels = append(labels, HookLabel(hook.Command))
		}
		for _, label := range labels {
			if label != HubHook {
				e.refuse(fmt.Errorf("%s had a hook that is not the hub's (%s)", agent, label))
			}
		}
		for _, server := range e.Sessions[agent].Servers {
			if server != tool.Server {
				e.refuse(fmt.Errorf("%s had an MCP server that is not the hub's (%s)", agent, server))
			}
		}
	}
}

// checkTreatment wants working context paths in the turn-free arm, and no facts in the others.
// Whether a cohort formed at all is the agents' doing, and no condition.
func (e *Evidence) checkTreatment() {
	if e.Events == nil {
		return
	}
	if e.Arm != manifest.TurnFree {
		if len(e.Events.Facts) > 0 {
			e.refuse(fmt.Errorf("the hub offered facts in the arm %s", e.Arm))
		}
		return
	}
	verified := map[envelope.PeerID]bool{}
	for _, change := range e.Events.Capabilities {
		if change.At <= e.Record.AssignedAt {
			verified[change.Event.Peer] = change.Event.State == "verified"
		} else if e.Record.Active(change.At) && change.Event.State == "lost" {
			e.refuse(fmt.Errorf("the context path of %s was lost during the work", change.Event.Peer))
		}
	}
	for _, agent := range e.Arm.Agents() {
		if !verified[agent] {
			e.refuse(fmt.Errorf("the context path of %s was not verified before the tasks", agent))
		}
	}
	for _, cohort := range e.Events.Cohorts {
		if e.Record.Active(cohort.At) && !cohort.Event.Silent {
			e.refuse(fmt.Errorf("a cohort was %s without silence during the work", cohort.Event.Event))
		}
	}
}
