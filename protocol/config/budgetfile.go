package config

import (
	"strings"

	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// noLimit stands for a limit that the file leaves out.
const noLimit = -1

type budgetFile struct {
	ID     string            `json:"id"`
	Kind   record.BudgetKind `json:"kind" oneof:"run task"`
	Task   envelope.TaskID   `json:"taskId"`
	Peers  []envelope.PeerID `json:"peers"`
	Limits struct {
		ModelCalls int64 `json:"model_calls"`
		ToolCalls  int64 `json:"tool_calls"`
		ElapsedMs  int64 `json:"elapsed_ms" max:"1e12"`
		Tokens     int64 `json:"tokens" max:"1e12"`
	} `json:"limits"`
}

// ParseBudget reads an execution budget. It is strict, since an unknown key may be a limit that its author relies on.
func ParseBudget(file File) (record.BudgetTerms, error) {
	var read budgetFile
	l := &read.Limits
	l.ModelCalls, l.ToolCalls, l.ElapsedMs, l.Tokens = noLimit, noLimit, noLimit, noLimit
	if err := ParseStrict(file, &read); err != nil {
		return record.BudgetTerms{}, err
	}
	terms := record.BudgetTerms{ID: strings.TrimSpace(read.ID), Kind: read.Kind, Task: read.Task, Limits: map[record.Unit]int64{}}
	for _, peer := range read.Peers {
		terms.Peers = append(terms.Peers, peer.Normal())
	}
	for i, limit := range []int64{l.ModelCalls, l.ToolCalls, l.ElapsedMs, l.Tokens} {
		if limit != noLimit {
			terms.Limits[record.Units[i]] = limit
		}
	}
	return terms, nil
}
