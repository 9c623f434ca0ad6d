package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"ahub/cmd/ahub/internal/client"
	"ahub/cmd/ahub/internal/console"
	"ahub/cmd/ahub/internal/endpoint"
	"ahub/cmd/ahub/internal/inquiry"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
)

const maxQuestionChars = 2000

type askCmd struct {
	format
	Question []string `arg:"" help:"What you want to know about the tasks, the notes or the log."`
	Remember bool     `help:"Save the answer as a note for every peer."`
}

// finding is what `ahub ask` prints: an answer and what it cites, or else all the evidence.
type finding struct {
	Answer   string         `json:"answer,omitzero"`
	Evidence []inquiry.Item `json:"evidence"`
}

func (*askCmd) Help() string {
	return `The endpoint's model answers from the board, the notes and the log, and must cite them.
Without an answer that does, or without an endpoint, you get the evidence itself.

Examples:
  ahub ask 'Why was task 3 rejected?'
  ahub ask --remember 'Which date format did we choose?'`
}

func (c *askCmd) Run(ctx context.Context, g *globals) error {
	question := strings.TrimSpace(strings.Join(c.Question, " "))
	if question == "" || envelope.Clip(question, maxQuestionChars) != question {
		return fmt.Errorf("a question has 1 to %d characters", maxQuestionChars)
	}
	p, err := g.projectOfPerson("ask")
	if err != nil {
		return err
	}
	settings, _, configErr := p.LoadConfig()
	policy, _, routingErr := p.LoadRouting()
	if err := errors.Join(configErr, routingErr); err != nil {
		return err
	}
	hub, err := g.dial(ctx)
	if err != nil {
		return err
	}
	defer hub.Close()
	// A note goes to every peer, so an answer that is to become one must not rest on PII.
	sources := inquiry.Sources{Hub: hub, LogFile: p.LogFile(), Policy: policy, WithPII: settings.Endpoint.MaySeePII() && !c.Remember}
	evidence, err := sources.Gather(ctx, question)
	if err != nil {
		return err
	}

	var found finding
	model, unanswered := endpoint.New(p, settings.Endpoint)
	if unanswered == nil && policy.Sensitive(question) && !settings.Endpoint.MaySeePII() {
		unanswered = errors.New("the question matches a PII pattern, and the endpoint is not on your premises")
	}
	if unanswered == nil {
		found.Answer, found.Evidence, unanswered = inquiry.Answer(ctx, model, question, evidence)
	}
	if unanswered != nil {
		warn(unanswered.Error() + "\nhere is the evidence instead")
		found.Evidence = evidence
	}
	if err := show(c.format, found, found.text); err != nil || !c.Remember {
		return err
	}
	if unanswered != nil {
		return errors.New("there is no answer to remember")
	}
	_, err = client.Do(ctx, hub, control.Remember{Title: envelope.Clip(envelope.OneLine(question), 100), Text: found.Answer})
	return err
}

func (f finding) text() string {
	evidence := envelope.Printable(inquiry.Lines(f.Evidence))
	if f.Answer == "" {
		return evidence
	}
	return console.Hanging(f.Answer) + "\n" + evidence
}
