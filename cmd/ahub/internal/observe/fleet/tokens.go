package fleet

import (
	"slices"
	"time"

	"ahub/cmd/ahub/internal/transcript"
	"ahub/protocol/observation/agents"
	"ahub/protocol/observation/tree"
	"ahub/protocol/record"
)

// seriesCandidates is more than a series holds, since points with one time or count fall together.
const seriesCandidates = 4 * tree.MaxHistory

// count adds the tokens that the agent's own model calls took within its stretches.
func (m *member) count() {
	times, why := m.changes()
	var points []tree.TokenPoint
	var total transcript.Tokens
	for _, at := range times {
		total = m.tokensAt(at)
		used := total.Processed(m.stretches[0].Kind)
		if used.Known && (len(points) == 0 || used.N > points[len(points)-1].UsedTokens) {
			points = append(points, tree.TokenPoint{At: m.instant(at), UsedTokens: used.N})
		}
	}
	m.Observation.Cost.RunTokens.Reading = agents.Unmeasured[agents.Tokens](why)
	m.TokenUsage = &tree.TokenUsage{Counter: tree.Uncounted(why)}
	m.ResourceHistory = &tree.ResourceHistory{Tokens: tree.TokenSeries{Counter: tree.Uncounted(why)}, Budgets: tree.BudgetSeries{Reason: m.Budget.Reason}}
	if len(points) == 0 {
		return
	}
	last, counter := points[len(points)-1], tree.Counter{Source: tree.CodexTokenCount}
	if m.stretches[0].Kind == record.KindClaude {
		counter.Source = tree.ClaudeUsage
	}
	byKind := agents.Tokens{
		Input: total.Input.Value(), Output: total.Output.Value(), Reasoning: total.Reasoning.Value(),
		CacheRead: total.CacheRead.Value(), CacheWrite: total.CacheWrite.Value(),
	}
	m.Observation.Cost.RunTokens.Reading = agents.Measured(byKind, dated(m.frame, last.At.Time(), byKind))
	m.TokenUsage = &tree.TokenUsage{UsedTokens: &last.UsedTokens, ObservedAt: &last.At, Counter: counter}
	m.ResourceHistory.Tokens = tree.TokenSeries{Series: tree.SeriesOf(points), Counter: counter}
}

// changes returns the first and the latest times at which the count grew, and what to say if none has a count.
func (m *member) changes() (times []time.Time, why agents.Why) {
	if why = m.unread(); why != "" {
		return nil, why
	}
	for _, s := range m.stretches {
		growth, whole := s.Growth(s.Span)
		if !whole || s.Kind != m.stretches[0].Kind || s.DamagedSince(s.From) || growth.Len() > 0 && s.UncountedSince(s.From) {
			return nil, agents.SourceIncomplete
		}
		for i := max(1, growth.Len()-seriesCandidates); i < growth.Len(); i++ {
			times = append(times, growth.At(i).At)
		}
		if growth.Len() > 0 {
			times = append(times, growth.At(0).At)
		}
	}
	slices.SortFunc(times, time.Time.Compare)
	if times = slices.CompactFunc(times, time.Time.Equal); len(times) > seriesCandidates {
		times = slices.Delete(times, 1, len(times)-seriesCandidates+1)
	}
	return times, agents.MeasurementMissing
}

func (m *member) tokensAt(at time.Time) (sum transcript.Tokens) {
	for _, s := range m.stretches {
		if growth, _ := s.Growth(transcript.Span{From: s.From, Until: earlier(s.Until, at)}); growth.Len() > 0 {
			sum = sum.Plus(growth.At(growth.Len() - 1).Tokens)
		}
	}
	return sum
}
