package tui

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"ahub/cmd/ahub/internal/console"
	"ahub/protocol/envelope"
)

// The terminal's own colours suit its background, so nothing has to ask what that is.
var (
	bold     = lipgloss.NewStyle().Bold(true)
	faint    = lipgloss.NewStyle().Faint(true)
	selected = lipgloss.NewStyle().Reverse(true)
	good     = lipgloss.NewStyle().Foreground(lipgloss.Green)
	warning  = lipgloss.NewStyle().Foreground(lipgloss.Yellow)
	bad      = lipgloss.NewStyle().Foreground(lipgloss.Red)
)

// frameLines is what the screen takes beside its body: three lines above, and three below.
const frameLines = 6

func (m *model) bodyHeight() int { return max(1, m.height-frameLines) }

func (m *model) View() tea.View {
	view := tea.View{AltScreen: true}
	if m.height <= frameLines || m.width < 20 {
		view.SetContent("Too small")
		return view
	}
	var heading, prompt, hint string
	var body []string
	if r := m.review; r != nil {
		heading = warning.Render(console.Line(fmt.Sprintf("%s asks to use %s", r.Peer, r.Tool))) +
			faint.Render(" · "+r.ID+" · expires in "+console.Span(r.ExpiresAt.Sub(envelope.At(time.Now()))))
		body, prompt, hint = r.view(m.width, m.bodyHeight())
	} else {
		typed, column := m.line.view(m.width - 2)
		heading, body, prompt = m.tabBar(), m.tabBody(), "› "+typed
		hint = "enter send (@peer first, or to all) · ctrl+r approvals · tab views · ↑↓ scroll · ctrl+c quit"
		view.Cursor = tea.NewCursor(2+column, m.height-2)
	}
	if hint = faint.Render(hint); m.outcome.refused {
		hint = bad.Render(console.Line(m.outcome.text))
	} else if m.outcome.text != "" {
		hint = good.Render(console.Line(m.outcome.text))
	}
	rule := faint.Render(strings.Repeat("─", m.width))
	body = append(body, make([]string, m.bodyHeight())...)[:m.bodyHeight()]
	lines := slices.Concat([]string{m.title(), heading, rule}, body, []string{rule, prompt, hint})
	for i, text := range lines {
		lines[i] = ansi.Truncate(text, m.width, "…")
	}
	view.SetContent(strings.Join(lines, "\n"))
	return view
}

func (m *model) title() string {
	o := m.overview
	link, asOf := good.Render("● live"), "; this is as of "+o.At.Time().Format(time.TimeOnly)
	if connected, _ := m.hub.Link(); !connected {
		link = bad.Render("● the hub is away (ahub up)" + asOf)
	} else if time.Since(o.At.Time()) > silenceLimit {
		link = bad.Render("● the hub does not answer" + asOf)
	}
	if waiting := console.Waiting(o); waiting > 0 {
		link += warning.Render(fmt.Sprintf("  %d waiting on you", waiting))
	}
	return bold.Render("ahub") + "  " + link + faint.Render("  "+console.Line(filepath.Base(o.Status.Root))+" · "+o.Status.Coordination)
}

func (m *model) tabBar() (bar string) {
	for i, tab := range tabs {
		if i == m.tab {
			bar += selected.Render(" " + tab.name + " ")
		} else {
			bar += " " + tab.name + " "
		}
	}
	return bar
}

func (m *model) tabBody() []string {
	lines := tabs[m.tab].lines(pane{m.overview, m.width, m.bodyHeight()})
	last := max(0, len(lines)-m.bodyHeight())
	if m.scroll = min(max(0, m.scroll), last); tabs[m.tab].fromEnd {
		return lines[last-m.scroll:]
	}
	return lines[m.scroll:]
}

func wrap(text string, width int) []string {
	return strings.Split(ansi.Wrap(strings.ReplaceAll(strings.TrimRight(text, "\n"), "\t", "    "), max(1, width), ""), "\n")
}

// cell cuts or pads text to a width.
func cell(text string, width int) string {
	text = ansi.Truncate(text, width-1, "…")
	return text + strings.Repeat(" ", max(0, width-ansi.StringWidth(text)))
}
