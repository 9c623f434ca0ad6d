// Package tui is `ahub console`: the hub's overview in a terminal, with a message line and approvals.
package tui

import (
	"context"
	"fmt"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"ahub/cmd/ahub/internal/client"
	"ahub/cmd/ahub/internal/console"
	"ahub/cmd/ahub/internal/pace"
	"ahub/protocol/control"
	"ahub/protocol/record"
)

// silenceLimit is how long a hub may say nothing before the screen calls itself stale.
const silenceLimit = 3 * pace.Heartbeat

type model struct {
	hub           *client.Client
	send          func(control.Send) tea.Cmd
	permit        func(control.Permit) tea.Cmd
	width, height int
	overview      control.Overview
	tab           int
	scroll        int // lines from the tab's resting end
	line          line
	sending       bool
	review        *review // the approval that is being read, if one is
	outcome       outcome
}

type tick struct{}

// outcome is the hub's answer to what the person last did.
type outcome struct {
	text    string
	refused bool
}

// sent is the outcome of a message.
type sent outcome

func outcomeOf(text string, err error) outcome {
	if err != nil {
		return outcome{err.Error(), true}
	}
	return outcome{text: text}
}

// Run shows the console until the person leaves or ctx ends.
func Run(ctx context.Context, hub *client.Client) error {
	first, err := client.Do(ctx, hub, control.GetOverview{})
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	m := &model{hub: hub, overview: first}
	m.send = func(message control.Send) tea.Cmd {
		return func() tea.Msg {
			result, err := client.Do(ctx, hub, message)
			return sent(outcomeOf(result.String(), err))
		}
	}
	m.permit = func(answer control.Permit) tea.Cmd {
		return func() tea.Msg {
			result, err := client.Do(ctx, hub, answer)
			return outcomeOf(fmt.Sprintf("answered %s: %s", result.Peer, result.Choice), err)
		}
	}
	program := tea.NewProgram(m, tea.WithContext(ctx), tea.WithoutSignalHandler())
	go follow(ctx, hub, first.Round, program)
	if _, err := program.Run(); ctx.Err() == nil {
		return err
	}
	return nil
}

func follow(ctx context.Context, hub *client.Client, round uint64, program *tea.Program) {
	for ctx.Err() == nil {
		overview, err := client.Await(ctx, hub, control.GetOverview{After: round})
		if err != nil {
			program.Send(outcomeOf("", err))
			pace.AwaitChange(ctx, nil)
			continue
		}
		round = overview.Round
		program.Send(overview)
		pace.Rest(ctx, time.Since(overview.At.Time()))
	}
}

func (m *model) Init() tea.Cmd {
	return tea.Tick(time.Second, func(time.Time) tea.Msg { return tick{} })
}

func (m *model) Update(message tea.Msg) (tea.Model, tea.Cmd) {
	switch message := message.(type) {
	case tick:
		return m, m.Init()
	case tea.WindowSizeMsg:
		m.width, m.height = message.Width, message.Height
	case control.Overview:
		m.overview = message
		if m.review != nil && m.placeOfReview() < 0 {
			m.review.ended = true
		}
	case outcome:
		m.outcome = message
	case sent:
		if m.outcome, m.sending = outcome(message), false; !message.refused {
			m.line.dropSent()
		}
	case tea.PasteMsg:
		if m.review == nil {
			m.line.insert(message.Content)
		}
	case tea.KeyPressMsg:
		return m, m.press(message)
	}
	return m, nil
}

func (m *model) press(key tea.KeyPressMsg) tea.Cmd {
	name := key.String()
	m.outcome = outcome{}
	steps := map[string]int{"up": -1, "down": 1, "pgup": -m.bodyHeight(), "pgdown": m.bodyHeight()}[name]
	switch {
	case name == "ctrl+c":
		return tea.Quit
	case name == "ctrl+r":
		m.reviewNext()
	case m.review != nil:
		return m.pressInReview(name, steps)
	case steps != 0 && tabs[m.tab].fromEnd:
		m.scroll -= steps
	case steps != 0:
		m.scroll += steps
	case name == "tab":
		m.tab, m.scroll = (m.tab+1)%len(tabs), 0
	case name == "shift+tab":
		m.tab, m.scroll = (m.tab+len(tabs)-1)%len(tabs), 0
	case name != "enter":
		m.line.edit(key)
	case !m.sending && console.Line(string(m.line.text)) != "":
		m.sending, m.outcome = true, outcome{text: "sending…"}
		return m.send(control.Addressed(m.line.markSent()))
	}
	return nil
}

// placeOfReview returns where the request that is being read stands among the open ones, or -1.
func (m *model) placeOfReview() int {
	return slices.IndexFunc(m.overview.Status.Approvals, func(p record.Permission) bool { return m.review != nil && p.ID == m.review.ID })
}
