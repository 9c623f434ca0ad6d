package view

import (
	"slices"

	"ahub/protocol/control"
	"ahub/protocol/record"
	"ahub/protocol/routing"
)

// Screen returns a listing as an agent may see it: without the lines and names that match a PII pattern.
// Titles and notes are screened too, since a pattern may be newer than they are.
func Screen(listing control.Result, policy *routing.Policy) control.Result {
	switch listing := listing.(type) {
	case control.Task:
		return screenTask(listing, policy)
	case control.Tasks:
		for i, task := range listing.Tasks {
			listing.Tasks[i] = screenTask(task, policy)
		}
	case control.Notes:
		for i, note := range listing.Notes {
			listing.Notes[i].Title, listing.Notes[i].Text = policy.Screen(note.Title), policy.Screen(note.Text)
		}
	}
	return listing
}

func screenTask(t control.Task, policy *routing.Policy) control.Task {
	if slices.Contains(t.Signals, "pii") { // a stub, or else shown to its own worker
		return t
	}
	t.Title, t.Detail = policy.Screen(t.Title), policy.Screen(t.Detail)
	t.Refs = record.Refs{
		Repo: policy.Screen(t.Refs.Repo), Branch: policy.Screen(t.Refs.Branch),
		Commit: policy.Screen(t.Refs.Commit), Paths: policy.Harmless(t.Refs.Paths),
	}
	t.Plan = record.Plan{
		Paths: policy.Harmless(t.Plan.Paths), Symbols: policy.Harmless(t.Plan.Symbols),
		Signatures: policy.Harmless(t.Plan.Signatures), InsertionPoints: policy.Harmless(t.Plan.InsertionPoints),
	}
	for i, entry := range t.History {
		t.History[i].Note = policy.Screen(entry.Note)
	}
	return t
}
