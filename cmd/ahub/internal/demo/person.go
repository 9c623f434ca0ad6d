package demo

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"ahub/cmd/ahub/internal/client"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// types is a command at the console, whose output must have want in it.
func (s *stage) types(want string, args ...string) step {
	return func(ctx context.Context) error {
		line := "ahub"
		for _, arg := range args {
			if strings.Contains(arg, " ") {
				arg = "'" + arg + "'"
			}
			line += " " + arg
		}
		s.action("you", line)
		return s.show(s.command(ctx, s.binary, args...), want)
	}
}

func (s *stage) show(cmd *exec.Cmd, want string) error {
	printed, err := output(cmd)
	if err != nil {
		return err
	}
	s.result(printed)
	return expect(cmd.String(), printed, want)
}

// checksOutcome holds the hub's own records against the story.
func (s *stage) checksOutcome(ctx context.Context) error {
	for id, integrates := range []bool{false, true} {
		task, err := client.Do(ctx, s.hub, control.ShowTask{Task: envelope.TaskID(id + 1)})
		if err != nil {
			return err
		}
		integrated := slices.ContainsFunc(task.History, func(entry control.HistoryEntry) bool { return entry.Event == record.TaskIntegrated })
		if task.State != record.Approved || integrated != integrates {
			return fmt.Errorf("%w: task #%d is %s, and integrated is %v", errAstray, task.ID, task.State, integrated)
		}
	}
	journal, err := client.Do(ctx, s.hub, control.ListQueue{})
	if err != nil {
		return err
	}
	for _, row := range journal.Rows {
		if row.State != record.Completed && row.State != record.Discarded {
			return fmt.Errorf("%w: delivery %s is %s", errAstray, row.ID, row.State)
		}
	}
	return nil
}
