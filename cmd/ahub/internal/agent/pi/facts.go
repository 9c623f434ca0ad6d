package pi

import (
	"context"
	"time"

	"ahub/cmd/ahub/internal/client"
	"ahub/protocol/codec"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
)

// hubLimit is how long Pi waits for the hub where a person cannot interrupt it.
const hubLimit = 10 * time.Second

// look has the hub look at the work tree, and returns the fact that it offers. One that comes too late is given back.
func (a *adapter) look(ctx context.Context, at control.Boundary) string {
	ctx, cancel := context.WithTimeout(ctx, hubLimit)
	defer cancel()
	offered := make(chan string)
	client.Ask(a.hub, at, func(fact control.Fact) {
		select {
		case offered <- fact.Text:
		case <-ctx.Done():
			if fact.ID != "" {
				a.hub.Report(control.FactReceipt{Fact: fact.ID, Fate: control.FactRefused})
			}
		}
	})
	select {
	case text := <-offered:
		return envelope.Printable(text)
	case <-ctx.Done():
		return ""
	}
}

type toolOutcome struct {
	toolUse
	Content content   `json:"content"`
	Failed  bool      `json:"isError"`
	Details codec.Raw `json:"details"` // each tool has its own
}

func (a *adapter) toolResult(ctx context.Context, outcome toolOutcome) (next addition) {
	after, wrote := outcome.effect()
	next.Fact = a.look(ctx, after) // first, so that an alarm which it raises is in this boundary's mail
	a.locked(func() { a.toolEnded(outcome.ID, wrote...) })
	ctx, cancel := context.WithTimeout(ctx, hubLimit)
	defer cancel()
	_ = a.hub.Flush(ctx) // mail that misses this boundary takes the next
	a.locked(func() { next.Steer = a.releaseSteers() })
	return next
}

// effect returns what a tool says it read or wrote.
func (o toolOutcome) effect() (after control.Boundary, wrote []string) {
	after = control.Boundary{Phase: control.AfterTool, Tool: o.ID, Via: control.ViaResult}
	args, err := o.arguments()
	if err != nil || o.Failed || !o.onFile() {
		return after, nil
	}
	switch {
	case o.Name == readTool:
		after.Read = &control.Read{Path: args.Path, Content: o.Content.text(), Whole: args.Offset == 0 && args.Limit == 0 && !o.cut()}
		return after, nil
	case len(o.Input) > control.MaxFileBytes:
		after.Paths = []string{args.Path}
	case o.Name == writeTool:
		after.Edits = []control.Edit{{Path: args.Path, Content: args.Content}}
	default:
		edit := control.Edit{Path: args.Path}
		for _, change := range args.Edits {
			edit.Replace = append(edit.Replace, control.Replacement{Old: change.Old, New: change.New})
		}
		after.Edits = []control.Edit{edit}
	}
	return after, []string{args.Path}
}

// cut reports whether a read showed less than it was asked for.
func (o toolOutcome) cut() bool {
	var details struct {
		Truncation struct {
			Truncated bool `json:"truncated"`
		} `json:"truncation"`
	}
	return codec.Unmarshal(o.Details, &details) == nil && details.Truncation.Truncated
}
