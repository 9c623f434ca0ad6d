package accounts

import (
	"cmp"
	"time"

	"ahub/cmd/ahub/internal/transcript"
	"ahub/protocol/envelope"
	"ahub/protocol/observation/usage"
	"ahub/protocol/shape"
)

// elsewhere is the alias for the seat and the directory of a session that no peer of the project was in.
const elsewhere = "other"

// stretch is a time in which a session was, or may have been, at work. One of unknown end has a zero until.
type stretch struct{ from, until time.Time }

// readFamily takes in a session and its subagents, each of which is a session of its own.
func (l *ledger) readFamily(root *transcript.Log, peer envelope.PeerID) {
	if root.Read() != nil {
		l.fellShort(usage.PartialScan)
		return
	}
	below, whole := root.Descendants()
	if !whole {
		l.fellShort(usage.PartialScan)
	}
	tokens := root.Total().Tokens
	for _, child := range below {
		switch {
		case child.Side:
			tokens = tokens.Plus(child.Total().Tokens)
			l.noteActivity(child)
		case l.vendor == usage.Claude: // whose subagents have short ids, for use within one session
			l.take(child, root.ID+"/"+child.ID, child.Total().Tokens, peer)
		default:
			l.take(child, child.ID, child.Total().Tokens, peer)
		}
	}
	l.take(root, root.ID, tokens, peer)
}

func (l *ledger) take(log *transcript.Log, identity string, tokens transcript.Tokens, peer envelope.PeerID) {
	l.noteActivity(log)
	if log.ID == "" {
		if len(log.Tokens.Items) > 0 {
			l.fellShort(usage.ShapeMismatch)
		}
		return
	}
	ref := l.Key.session(l.vendor, identity)
	if l.inFile[log.Path] = ref; l.known[ref] || log.Last.Before(l.Since) {
		return
	}
	s := usage.Session{
		Vendor: l.vendor, SessionRef: ref, Seat: cmp.Or(l.Seat, shape.Ident(peer), elsewhere), CwdLabel: elsewhere,
		Model: nameOf(log.Model), Effort: nameOf(log.Effort), StartedAt: shape.InstantOf(log.First), ObservedAt: shape.InstantOf(log.Last),
		InputIncludesCached: l.vendor == usage.Codex, Availability: usage.Available,
		Tokens: usage.Tokens{
			Input: tokens.Input.Value(), Cached: tokens.CacheRead.Value(), CacheWrite: tokens.CacheWrite.Value(),
			Output: tokens.Output.Value(), Reasoning: tokens.Reasoning.Value(),
		},
	}
	if peer != "" {
		s.CwdLabel = l.Label
	}
	if end := log.Turn().End; !end.IsZero() {
		s.EndedAt = new(shape.InstantOf(end))
	}
	l.known[ref], l.sessions = true, append(l.sessions, judged(s, log))
	l.takeLimits(log, ref, l.accountOf(peer, log.Path))
}

// judged says how far a session's counts can be trusted.
func judged(s usage.Session, log *transcript.Log) usage.Session {
	_, known := s.Processed()
	_, neverFell := log.Growth(transcript.Span{Until: log.Last})
	switch {
	case s.Tokens == usage.Tokens{}:
		s.Availability, s.Reason = usage.Unavailable, new(usage.NoReading)
	case skipped(log):
		s.Availability, s.Reason = usage.Partial, new(usage.PartialScan)
	case !known || log.UncountedSince(time.Time{}) || !neverFell && !log.Tokens.Cut:
		s.Availability, s.Reason = usage.Partial, new(usage.IncompleteTokens)
	}
	at := shape.Root("session")
	if s.Check(at); at.Err() != nil { // a part is more than its whole
		s.Tokens, s.Availability, s.Reason = usage.Tokens{}, usage.Unavailable, new(usage.ShapeMismatch)
	}
	return s
}

func skipped(log *transcript.Log) bool { return log.Faults.Any() || log.Unfinished }

func nameOf(values transcript.Values) *shape.Ident {
	name := shape.Ident(values.Newest().Text)
	if !shape.Allows(name) || shape.HasSecretMark(string(name)) {
		return nil
	}
	return &name
}

func (l *ledger) noteActivity(log *transcript.Log) {
	if skipped(log) && (log.Last.IsZero() || !log.Last.Before(l.Since)) {
		l.fellShort(usage.PartialScan)
	}
	turns := log.Turns.Items
	if log.Side || len(turns) == 0 && len(log.Tokens.Items) > 0 {
		l.activity = append(l.activity, stretch{log.First, log.Last})
		return
	}
	if log.Turns.Cut {
		l.activity = append(l.activity, stretch{log.First, turns[0].Start})
	}
	for i, turn := range turns {
		if turn.End.IsZero() && i+1 < len(turns) {
			turn.End = turns[i+1].Start
		}
		l.activity = append(l.activity, stretch{turn.Start, turn.End})
	}
	for _, point := range log.Tokens.Items { // a compaction calls the model between turns
		l.activity = append(l.activity, stretch{point.At, point.At})
	}
}
