package task

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// keptPromptBytes bounds the prompts that follow a task. The newest always does.
const keptPromptBytes = 16 << 10

func (a *Actor) dispatched(s *engine.Step, m msg.Dispatched) {
	t := &a.task
	t.Class, t.Triaging = m.Class, false
	if a.record(s, envelope.User, record.TaskDispatched, ""); m.Placement.Owner != t.Owner {
		a.move(s, msg.OwnerFound{Move: msg.Move{Cause: msg.Cause{By: envelope.User}, Event: record.TaskReassigned}, Placement: m.Placement})
	}
	if a.planInstructions(s, "Instructions", cmp.Or(m.Prompt, "Go on with it.")); m.Prompt == "" {
		return
	}
	t.Prompts, a.amended = append(slices.Clone(t.Prompts), m.Prompt), true
	for len(t.Prompts) > 1 && len(strings.Join(t.Prompts, "")) > keptPromptBytes {
		t.Prompts = t.Prompts[1:]
	}
}

func (a *Actor) planInstructions(s *engine.Step, heading string, prompts ...string) {
	text := fmt.Sprintf("%s from the user for task #%d:\n%s", heading, a.task.ID, strings.Join(prompts, "\n\n"))
	s.WhenQuiet(msg.Instruct{Tenure: a.task.Tenure(), Text: text})
}

func (a *Actor) instruct(s *engine.Step, m msg.Instruct) {
	if m.Tenure == a.task.Tenure() {
		instructions := a.news(a.task.Owner, envelope.Important, m.Text)
		instructions.Prompt, instructions.Condition = true, record.Condition{Task: a.task.ID}
		s.Send(msg.Bus, instructions)
	}
}
