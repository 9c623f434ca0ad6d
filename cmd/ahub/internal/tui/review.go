package tui

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"ahub/cmd/ahub/internal/console"
	"ahub/protocol/control"
	"ahub/protocol/record"
)

// review is one approval on a screen of its own. No letter does anything there, and Enter alone goes
// back, so typing cannot answer it. It never turns into another request by itself.
type review struct {
	record.Permission
	scroll int
	read   bool // its last line has been on the screen
	ended  bool
	choice int
}

type choice struct {
	label string
	kind  record.ChoiceKind
}

func (r *review) choices() []choice {
	offered := []choice{{"Back", ""}, {"Deny", record.RejectOnce}, {"Allow", record.AllowOnce}, {"Always allow", record.AllowAlways}}
	switch {
	case r.ended:
		return offered[:1]
	case r.Private || !r.read:
		return offered[:2]
	case !slices.Contains(r.Options, record.AllowAlways):
		return offered[:3]
	default:
		return offered
	}
}

func (r *review) chosen() choice {
	if r.ended {
		r.choice = 0
	}
	return r.choices()[r.choice]
}

func (m *model) reviewNext() {
	open := m.overview.Status.Approvals
	if len(open) == 0 {
		m.outcome.text = "nothing waits for your approval"
		return
	}
	m.review = &review{Permission: open[(m.placeOfReview()+1)%len(open)]}
}

func (m *model) pressInReview(key string, steps int) tea.Cmd {
	r := m.review
	r.scroll += steps
	switch key {
	case "left":
		r.choice = max(0, r.choice-1)
	case "right":
		r.choice = min(len(r.choices())-1, r.choice+1)
	case "esc":
		m.review = nil
	case "enter":
		if m.review = nil; r.chosen().kind != "" {
			return m.permit(control.Permit{ID: r.ID, Choice: r.chosen().kind})
		}
	default: // somebody who believes that they are editing a message must not be left on Allow
		r.choice = 0
	}
	return nil
}

// view wraps the payload, so that none of it is beyond the screen's edge.
func (r *review) view(width, height int) (body []string, choices, hint string) {
	switch {
	case r.Private:
		body = wrap("It holds PII, so it is not shown here. Read and allow it with: ahub permit "+r.ID, width)
	case r.Payload == "":
		body = wrap("Its client does not tell what would run.", width)
	default:
		for text := range strings.SplitSeq(ansi.Hardwrap(strings.ReplaceAll(console.Exact(r.Payload), "\t", `\t`), max(1, width-2), true), "\n") {
			body = append(body, faint.Render("│ ")+text)
		}
	}
	last := max(0, len(body)-height)
	r.scroll = min(max(0, r.scroll), last)
	r.read = r.read || r.scroll == last
	for _, c := range r.choices() {
		if c == r.chosen() {
			choices += selected.Render("[" + c.label + "]")
		} else {
			choices += " " + c.label + " "
		}
	}
	switch hint = "←→ choose · enter confirm · ctrl+r next request · esc back"; {
	case r.ended:
		choices += warning.Render("  This request no longer waits.")
	case !r.read:
		choices += warning.Render(fmt.Sprintf("  %d more lines; read to the end to allow it (↓, pgdn)", last-r.scroll))
	}
	return body[r.scroll:], choices, hint
}
