package demo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"ahub/cmd/ahub/internal/client"
	"ahub/cmd/ahub/internal/console"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
	"ahub/protocol/tool"
)

const (
	script   = "greet.sh"
	original = "echo \"Hello, world\"\n"
	edited   = "echo \"Hello, ${1:-world}\"\n"
	title    = "Let greet.sh take a name"
	advice   = "With no name it must still greet the world."

	opening = `A real hub runs in a temporary git repository. Its two agents are scripted, so no model or
account is involved, but they use the same MCP tools and hooks as Claude Code.
Lines with a > are what somebody does. Lines with a time are the hub's feed, as in ahub tail.
`
	closing = `
Now with real agents, in your own repository and a terminal each:

   ahub claude
   ahub codex
   ahub task propose 'Something to build' --owner codex && ahub tail
`
)

type story struct {
	*stage
	coder, reviewer *agent
}

func perform(ctx context.Context, on *stage) error {
	s := story{stage: on, coder: &agent{name: "coder", stage: on}, reviewer: &agent{name: "reviewer", stage: on}}
	defer s.coder.leave()
	defer s.reviewer.leave()
	s.print(opening)
	for _, scene := range []struct {
		title string
		play  func(context.Context) error
	}{
		{"Two agents join the checkout.", s.join},
		{"You give one of them a task.", s.assign},
		{"A message reaches the coder in the middle of its turn.", s.interject},
		{"The coder edits the file and reports done. The hub asks the other agent for a review.", s.implement},
		{"The reviewer reads the diff, tries it and approves.", s.review},
		{"The board and the journal agree that nothing is left.", s.check},
	} {
		s.scene(ctx, scene.title)
		if err := scene.play(ctx); err != nil {
			return err
		}
	}
	s.print(closing)
	return nil
}

func (s story) join(ctx context.Context) error {
	for _, a := range []*agent{s.coder, s.reviewer} {
		s.action(a.name, "ahub mcp --peer "+string(a.name))
		if err := a.join(ctx); err != nil {
			return err
		}
		if err := s.catchUp(ctx, s.hub); err != nil {
			return err
		}
	}
	return nil
}

func (s story) assign(ctx context.Context) error {
	s.action(envelope.User, fmt.Sprintf("ahub task propose '%s' --owner %s", title, s.coder.name))
	if _, err := client.Do(ctx, s.hub, control.Propose{Title: title, Owner: s.coder.name}); err != nil {
		return err
	}
	if err := s.catchUp(ctx, s.hub); err != nil {
		return err
	}
	if err := s.read(ctx, s.coder, title); err != nil {
		return err
	}
	if _, err := s.coder.hook(ctx, hookInput{Event: "UserPromptSubmit", Prompt: "Work on your task."}); err != nil {
		return err
	}
	_, err := s.coder.call(ctx, tool.TaskAccept, `{"id": 1, "plan": {"paths": ["`+script+`"]}}`)
	return err
}

func (s story) interject(ctx context.Context) error {
	added, err := s.coder.use(ctx, "Read", func() error {
		s.action(s.coder.name, "Read "+script)
		_, err := s.reviewer.call(ctx, tool.Send, `{"to": ["coder"], "text": "[IMPORTANT] `+advice+`"}`)
		return err
	})
	if err != nil {
		return err
	}
	s.action(s.coder.name, "finishes the Read, and its hook adds this to the result:")
	s.indented(console.Body(added))
	return expect("the coder's hook", added, advice)
}

func (s story) implement(ctx context.Context) error {
	s.action(s.coder.name, "Edit "+script)
	if _, err := s.coder.use(ctx, "Edit", func() error { return os.WriteFile(s.path(script), []byte(edited), 0o600) }); err != nil {
		return err
	}
	if _, err := s.coder.call(ctx, tool.TaskDone, `{"id": 1, "summary": "It takes a name; the default is world."}`); err != nil {
		return err
	}
	_, err := s.coder.hook(ctx, hookInput{Event: "Stop"})
	return err
}

func (s story) review(ctx context.Context) error {
	if err := s.read(ctx, s.reviewer, "the default is world"); err != nil {
		return err
	}
	for _, try := range []struct{ command, want string }{
		{"git diff", "+" + edited},
		{"sh greet.sh hub", "Hello, hub"},
		{"sh greet.sh", "Hello, world"},
	} {
		s.action(s.reviewer.name, try.command)
		words := strings.Fields(try.command)
		printed, err := output(s.command(ctx, words[0], words[1:]...))
		if err == nil {
			s.indented(console.Body(printed))
			err = expect(try.command, printed, try.want)
		}
		if err != nil {
			return err
		}
	}
	if _, err := s.reviewer.call(ctx, tool.Review, `{"id": 1, "verdict": "approved", "note": "Both forms work."}`); err != nil {
		return err
	}
	return s.read(ctx, s.coder, "approved")
}

func (s story) check(ctx context.Context) error {
	s.coder.leave()
	s.reviewer.leave()
	board, err := client.Do(ctx, s.hub, control.ListTasks{})
	if err != nil {
		return err
	}
	journal, err := client.Do(ctx, s.hub, control.ListQueue{})
	if err != nil {
		return err
	}
	now := envelope.At(time.Now())
	s.action(envelope.User, "ahub board")
	s.indented(console.Board(board.Tasks, now))
	s.action(envelope.User, "ahub queue")
	s.indented(console.Queue(journal.Rows, len(journal.Rows), now))
	if len(board.Tasks) != 1 || board.Tasks[0].State != record.Approved {
		return fmt.Errorf("%w: the task is not approved", errAstray)
	}
	for _, row := range journal.Rows {
		if row.State != record.Completed {
			return fmt.Errorf("%w: delivery %s is %s", errAstray, row.ID, row.State)
		}
	}
	return nil
}

func (s story) read(ctx context.Context, a *agent, want string) error {
	mail, err := a.call(ctx, tool.Inbox, `{"wait_s": 10}`)
	if err != nil {
		return err
	}
	return expect("the inbox of "+string(a.name), mail, want)
}

var errAstray = errors.New("the demo went wrong, which is a bug in ahub")

func expect(source, got, want string) error {
	if !strings.Contains(got, want) {
		return fmt.Errorf("%w: %s gave %q, without %q", errAstray, source, got, want)
	}
	return nil
}
