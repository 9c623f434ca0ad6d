package bus

import (
	"crypto/sha256"
	"fmt"
	"math"
	"slices"
	"time"

	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/config"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// limits keeps agents from flooding each other. They start afresh with each run of the hub.
type limits struct {
	config  config.Limits
	buckets map[bucketKey]*bucket
	repeats map[fingerprint]envelope.Millis
	sent    []fingerprint // the keys of repeats, oldest first
}

type fingerprint [sha256.Size]byte

type bucketKey struct {
	rule     string // its name in the config
	from, to envelope.PeerID
}

// bucket holds up to size tokens, and refills at that many per period.
type bucket struct {
	size   int
	period time.Duration
	tokens float64
	at     envelope.Millis
}

func newLimits(settings config.Limits) limits {
	return limits{config: settings, buckets: map[bucketKey]*bucket{}, repeats: map[fingerprint]envelope.Millis{}}
}

// wait refills the bucket and returns how long it is until it has a token.
func (b *bucket) wait(now envelope.Millis) time.Duration {
	perToken := float64(b.period) / float64(b.size)
	b.tokens = min(float64(b.size), b.tokens+float64(max(0, now.Sub(b.at)))/perToken)
	b.at = now
	return time.Duration(max(0, 1-b.tokens) * perToken)
}

// admit charges e to its sender, or refuses it at no cost. A turn's answer cannot be sent again,
// so it loses its importance rather than be refused for that alone.
func (l *limits) admit(s *engine.Step, e *envelope.Envelope, to []envelope.PeerID, parentID string, answer bool) *control.Error {
	if e.From.Reserved() {
		return nil
	}
	keys := l.appendBucket(nil, bucketKey{rule: "sender_per_min", from: e.From}, l.config.SenderPerMin, time.Minute)
	pairs := to
	if len(e.To) == 0 {
		pairs = []envelope.PeerID{"*"}
	}
	for _, id := range pairs {
		keys = l.appendBucket(keys, bucketKey{rule: "pair_per_min", from: e.From, to: id}, l.config.PairPerMin, time.Minute)
	}
	if e.Priority == envelope.Important {
		key := bucketKey{rule: "important_per_hour", from: e.From}
		keys = l.appendBucket(keys, key, l.config.ImportantPerHour, time.Hour)
		if spent := l.buckets[key]; answer && spent != nil && spent.wait(s.Now()) > 0 {
			e.Priority, keys = envelope.Status, keys[:len(keys)-1]
		}
	}

	var repeat fingerprint
	if window := time.Duration(l.config.RepeatWindowS) * time.Second; window > 0 {
		l.forgetRepeats(s.Now(), window)
		repeat = sha256.Sum256(fmt.Appendf(nil, "%s\n%s\n%s\n%s", e.From, slices.Sorted(slices.Values(pairs)), parentID, envelope.OneLine(e.Body)))
		if at, seen := l.repeats[repeat]; seen {
			return refuse(s, e.From, "the same text went to the same peers moments ago (limit repeat_window_s)", window-s.Now().Sub(at))
		}
	}
	var longest time.Duration
	var hit bucketKey
	for _, key := range keys {
		if wait := l.buckets[key].wait(s.Now()); wait > longest {
			longest, hit = wait, key
		}
	}
	if longest > 0 {
		return refuse(s, e.From, fmt.Sprintf("rate limit %s (%d) is reached", hit.rule, l.buckets[hit].size), longest)
	}

	for _, key := range keys {
		l.buckets[key].tokens--
	}
	if l.config.RepeatWindowS > 0 {
		l.repeats[repeat], l.sent = s.Now(), append(l.sent, repeat)
	}
	return nil
}

// appendBucket adds key to keys unless its limit is off.
func (l *limits) appendBucket(keys []bucketKey, key bucketKey, size int, period time.Duration) []bucketKey {
	if size <= 0 {
		return keys
	}
	if l.buckets[key] == nil {
		l.buckets[key] = &bucket{size: size, period: period, tokens: float64(size)}
	}
	return append(keys, key)
}

func (l *limits) forgetRepeats(now envelope.Millis, window time.Duration) {
	for len(l.sent) > 0 && now.Sub(l.repeats[l.sent[0]]).Abs() >= window {
		delete(l.repeats, l.sent[0])
		l.sent = l.sent[1:]
	}
}

func refuse(s *engine.Step, from envelope.PeerID, reason string, wait time.Duration) *control.Error {
	s.Put(record.Limit{Peer: from, Reason: reason, Until: s.Now().Add(wait)})
	s.Mark(msg.MarkRateLimited)
	s.Logf("LIMIT", "%s: %s", from, reason)
	return control.Refusef("%s; wait %.0f s before sending again", reason, math.Ceil(wait.Seconds()))
}
