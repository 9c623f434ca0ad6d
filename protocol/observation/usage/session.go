package usage

import "ahub/protocol/shape"

// Session is one conversation's use. Seat and CwdLabel are aliases that someone chose, never paths.
type Session struct {
	Vendor              Vendor         `json:"vendor"`
	SessionRef          SessionRef     `json:"sessionRef"`
	Seat                shape.Ident    `json:"seat"`
	CwdLabel            shape.Ident    `json:"cwdLabel"`
	Model               *shape.Ident   `json:"model"`
	Effort              *shape.Ident   `json:"effort"`
	StartedAt           shape.Instant  `json:"startedAt"`
	EndedAt             *shape.Instant `json:"endedAt"`
	ObservedAt          shape.Instant  `json:"observedAt"`
	Tokens              Tokens         `json:"tokens"`
	InputIncludesCached bool           `json:"inputIncludesCached"`
	Availability        Availability   `json:"availability" shape:"is=available/partial/unavailable"`
	Reason              *Cause         `json:"reason" shape:"set=availability:!available"`
}

// Tokens are counted as the vendor counts them. Reasoning is a part of Output.
type Tokens struct {
	Input      *int64 `json:"input"`
	Cached     *int64 `json:"cached"`
	CacheWrite *int64 `json:"cacheWrite"`
	Output     *int64 `json:"output"`
	Reasoning  *int64 `json:"reasoning"`
}

// Processed returns all that the model read and wrote, unless a part of that is not known.
func (s Session) Processed() (total int64, known bool) {
	parts := []*int64{s.Tokens.Input, s.Tokens.Output}
	if s.Vendor == Claude {
		parts = append(parts, s.Tokens.Cached, s.Tokens.CacheWrite)
	}
	for _, part := range parts {
		if part == nil || *part > shape.MaxInt-total {
			return 0, false
		}
		total += *part
	}
	return total, true
}

// Check implements shape.Checked.
func (s Session) Check(at *shape.At) {
	checkRef(at.Key("sessionRef"), &s.SessionRef, s.Vendor)
	at.Key("observedAt").Require(s.StartedAt <= s.ObservedAt, "must not be before startedAt")
	at.Key("endedAt").Require(s.EndedAt == nil || s.StartedAt <= *s.EndedAt && *s.EndedAt <= s.ObservedAt, "must be from startedAt to observedAt")
	at.Key("inputIncludesCached").Require(s.InputIncludesCached == (s.Vendor == Codex), "must be true exactly for codex")
	within := func(part, whole *int64) bool { return part == nil || whole == nil || *part <= *whole }
	tokens := at.Key("tokens")
	tokens.Key("reasoning").Require(within(s.Tokens.Reasoning, s.Tokens.Output), "must not exceed output")
	tokens.Key("cached").Require(s.Vendor != Codex || within(s.Tokens.Cached, s.Tokens.Input), "must not exceed input for codex")
	_, known := s.Processed()
	tokens.Require(s.Availability != Available || known, "must add up to a processed total if the session is available")
	tokens.Require(s.Availability != Unavailable || s.Tokens == Tokens{}, "must all be null if the session is unavailable")
}
