package demo

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"ahub/protocol/tool"
)

const (
	script   = "greet.sh"
	original = "name=world\ngreeting=Hello\necho \"$greeting, $name\"\n"
	takeName = "name=${1:-world}"
	usage    = "# Usage: greet.sh [NAME]"
	// staleCopy has the first edit of the other agent, and not its second.
	staleCopy = takeName + "\ngreeting=${GREETING:-Hello}\necho \"$greeting, $name\"\n"
	question  = "Are you done with greet.sh?"

	opening = `A real hub runs in turn-free mode, in a temporary git repository. Its two agents are scripted, so
no model or account is involved, but they use the same MCP tools and hooks as Claude Code.
A > marks what somebody does, and a < what the hub adds to an agent's context.
`
	closing = `
Now with real agents, in your own repository and a terminal each:

   ahub up --turn-free
   ahub claude
   ahub codex
   ahub task propose 'Something to build' --owner codex && ahub tail

Without --turn-free, agents settle overlaps by message. Lost edits are caught either way.
`
)

// step is one thing that happens. It fails if the hub did not do what the narration says.
type step func(context.Context) error

type scene struct {
	title string
	steps []step
}

func story(you *stage, a, b *agent) []scene {
	return []scene{
		{"Two agents join, and the hub checks that its context reaches them.", []step{
			a.joins, b.joins, a.beginsTurn, b.beginsTurn,
			a.quotes("at its first prompt", "checks that context reaches you"), b.quotes("at its first prompt", "checks that context reaches you"),
			a.endsTurn, b.endsTurn,
		}},
		{"You give each a task in the same file. They become a silent cohort.", []step{
			you.types("owner agent-a", "task", "propose", "Take a name", "--path", script, "--owner", "agent-a"),
			you.types("Do not message them", "task", "propose", "Take a greeting", "--path", script, "--owner", "agent-b"),
			a.beginsTurn, a.calls(tool.Inbox, `{}`, ""), a.knows("Take a name"), a.calls(tool.TaskAccept, `{"id": 1}`, ""), a.reads,
			b.beginsTurn, b.calls(tool.Inbox, `{}`, ""), b.knows("Take a greeting"), b.calls(tool.TaskAccept, `{"id": 2}`, ""), b.reads,
		}},
		{"One edits the file. The other is shown the diff at its next tool call, which costs no turn.", []step{
			a.edits("to take a name", "name=world", takeName),
			b.runs("sh greet.sh", "Hello, world"),
			b.quotes("with that tool call", "(changed by agent-a)"), b.knows("+" + takeName),
		}},
		{"So a message between them would only cost a turn. The hub holds it back.", []step{
			b.calls(tool.Send, `{"to": ["agent-a"], "text": "`+question+`"}`, "not delivered to agent-a"),
		}},
		{"One overwrites a line that it had not been shown. The hub catches that, and you put it back.", []step{
			a.edits("to add a usage line", takeName, usage+"\n"+takeName),
			b.writes("whole, from a copy without that line", staleCopy),
			b.quotes("with that tool call; agent-a is told too", "agent-b overwrote them"),
			you.types(script, "lost", "restore", "1"),
			a.runs("cat greet.sh", usage+"\n"+staleCopy), a.knows("Lost edit 1"),
		}},
		{"The last to finish is asked to check that the two changes fit together.", []step{
			a.calls(tool.TaskDone, `{"id": 1, "summary": "It takes a name."}`, "in_review"), a.endsTurn,
			you.types("silent", "cohorts"),
			b.calls(tool.TaskDone, `{"id": 2, "summary": "It takes a greeting."}`, "integration requested"),
			b.runs("GREETING=Hi sh greet.sh hub", "Hi, hub"),
			b.outwaitsRetries,
			b.calls(tool.TaskDone, `{"id": 2, "summary": "It takes a greeting, also with a name."}`, "in_review"),
		}},
		{"Each reviews the other's work.", []step{
			b.calls(tool.Inbox, `{}`, ""), b.knows("It takes a name."),
			b.calls(tool.Review, `{"id": 1, "verdict": "approved"}`, "approved"), b.endsTurn,
			a.beginsTurn, a.calls(tool.Inbox, `{}`, ""), a.knows("also with a name."),
			a.runs("GREETING=Hi sh greet.sh", "Hi, world"),
			a.calls(tool.Review, `{"id": 2, "verdict": "approved"}`, "approved"), a.endsTurn,
			b.beginsTurn, b.endsTurn, b.knows("Task #2 was approved"),
		}},
		{"Both tasks are approved, and no message passed between the agents.", []step{
			a.neverHeard(question), you.types("approved", "board"), you.checksOutcome,
		}},
	}
}

func perform(ctx context.Context, on *stage, a, b *agent) error {
	on.print(opening)
	for _, scene := range story(on, a, b) {
		on.scene(ctx, scene.title)
		for _, play := range scene.steps {
			if err := play(ctx); err != nil {
				return err
			}
		}
	}
	on.print(closing)
	return nil
}

var errAstray = errors.New("the demo went wrong, which is a bug in ahub")

func expect(source, got, want string) error {
	if !strings.Contains(got, want) {
		return fmt.Errorf("%w: %s gave %q, without %q", errAstray, source, got, want)
	}
	return nil
}
