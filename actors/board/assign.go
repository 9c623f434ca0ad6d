package board

import (
	"cmp"
	"fmt"
	"slices"

	"ahub/actors/msg"
	"ahub/protocol/config"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
	"ahub/protocol/routing"
)

// wish is what is asked of routing beyond the task itself.
type wish struct {
	named    envelope.PeerID
	claim    bool // named asks for it itself, so an earlier decline is no bar
	escalate bool
	former   envelope.PeerID // who must not get it again
	freeOnly bool            // only a peer with nothing else to do will do
	explain  bool
}

// candidate is a peer as routing sees it, for one class of task.
type candidate struct {
	msg.Presence
	roles    []config.Role
	bound    bool // its roles are configured, and not just usual for its kind
	load     int  // its open tasks
	demoted  bool
	metered  bool // it has a reading of its quota
	headroom float64
	// exhausted says that an execution budget would stop its turn on the task.
	exhausted bool
}

// situation is all that assignment depends on.
type situation struct {
	wish
	task     *record.Task
	blockage string
	policy   *routing.Policy
	peers    []candidate // by name
	// held returns the share of a reviewer's verdicts on an owner that have stood, if it counts.
	held func(owner, reviewer envelope.PeerID) (share float64, counts bool)
}

type decision struct {
	msg.Placement
	trace []string
}

const (
	noWorkers   = "local_allowed is false for the class"
	outOfBudget = "its execution budget is exhausted"
)

var usualRoles = map[record.PeerKind][]config.Role{
	record.KindClaude: {config.Planner, config.Reviewer},
	record.KindCodex:  {config.Implementer},
	record.KindACP:    {config.Implementer, config.Verifier},
	record.KindPi:     {config.Implementer, config.Verifier},
	record.KindLocal:  {config.Implementer, config.Verifier},
}

func (c *candidate) suits(class record.Class) bool {
	switch class {
	case record.ClassPlan:
		return slices.Contains(c.roles, config.Planner)
	case record.ClassReview:
		return slices.Contains(c.roles, config.Reviewer)
	case record.ClassTest:
		return slices.Contains(c.roles, config.Verifier) || slices.Contains(c.roles, config.Implementer)
	default:
		return slices.Contains(c.roles, config.Implementer)
	}
}

// unavailable says why a peer can take no work now, or returns "".
func unavailable(peer msg.Presence) string {
	switch {
	case peer.State == record.Offline:
		return "it is offline"
	case peer.State == record.Paused:
		return "it is paused"
	case peer.Failing:
		return "its last three deliveries failed"
	}
	return ""
}

// assign chooses a task's owner and reviewer. It is a pure function of the situation.
func assign(at situation) (d decision) {
	if at.blockage != "" {
		d.Why = "it is blocked: " + at.blockage
		d.say(at.explain, "owner: nobody, since %s", d.Why)
		return d
	}
	class := at.policy.Classes[at.task.Class]
	listed, others := class.Peers, true
	switch {
	case at.named != "":
		listed, others = []envelope.PeerID{at.named}, false
	case at.escalate && len(class.EscalateTo) > 0:
		listed, others = class.EscalateTo, false
	}
	d.say(at.explain, "class %s, pii %v; tried first: %s", at.task.Class, at.task.PII, cmp.Or(envelope.JoinPeers(listed), "no list"))
	fit := d.sift(at, "owner", at.line(listed, others, at.task.Class), func(c *candidate) string {
		return at.barsOwner(c, slices.Contains(listed, c.Peer))
	})
	d.orderByHeadroom(at, fit)
	costly := func(c *candidate) bool { return !c.Kind.Worker() || !c.suits(at.task.Class) }
	slices.SortStableFunc(fit, func(a, b *candidate) int {
		return cmp.Or(last(a.demoted || a.Stalled, b.demoted || b.Stalled), last(costly(a), costly(b)), byIdleness(a, b))
	})
	if len(fit) == 0 {
		if at.task.PII && at.named == "" {
			d.Why = "it holds PII, which only a local worker may see; the console can finish or cancel it"
		} else if at.named == "" {
			d.Why = "no peer can take it now"
		}
		d.say(at.explain, "owner: nobody, since %s", d.Why)
	} else {
		d.Owner, d.WorkTree, d.Why = fit[0].Peer, fit[0].WorkTree, ""
		d.say(at.explain, "owner: %s (the demoted and the stalled go last, then all but Pi and local workers, then the busy, then the order above decides)", d.Owner)
	}
	if d.Owner != "" || at.task.PII {
		d.chooseReviewer(at)
	}
	return d
}

func (at situation) barsOwner(c *candidate, listed bool) string {
	switch {
	case at.task.PII && !c.MaySeePII && c.Kind == record.KindLocal:
		return "the task holds PII, and its endpoint is neither loopback nor declared on_premises"
	case at.task.PII && !c.MaySeePII:
		return "the task holds PII, which only a local worker may see"
	case c.Kind.Worker() && at.policy.Classes[at.task.Class].NoWorkers:
		return noWorkers
	case c.Peer == at.former:
		return "the task is leaving it"
	case slices.Contains(at.task.Decliners, c.Peer) && !at.claim:
		return "it has declined the task"
	case !listed && c.bound && !c.suits(at.task.Class):
		return "its roles are for other work"
	case at.freeOnly && (c.load > 0 || c.State == record.Busy):
		return "it has other work"
	case c.exhausted && at.named == "":
		return outOfBudget
	}
	return unavailable(c.Presence)
}

func (d *decision) chooseReviewer(at situation) {
	if at.task.PII {
		d.Reviewer = envelope.User
		d.say(at.explain, "reviewer: user, as for all PII")
		return
	}
	if at.task.Class == record.ClassReview {
		d.say(at.explain, "reviewer: nobody, as for every review")
		return
	}
	why, listed := d.Why, at.policy.Classes[record.ClassReview].Peers
	fit := d.sift(at, "reviewer", at.line(listed, true, record.ClassReview), func(c *candidate) string {
		switch {
		case c.Peer == d.Owner:
			return "it is the owner"
		case c.Kind.Worker() && at.policy.Classes[record.ClassReview].NoWorkers:
			return noWorkers
		case c.bound && !c.suits(record.ClassReview) && !slices.Contains(listed, c.Peer):
			return "it lacks the reviewer role"
		case c.exhausted:
			return outOfBudget
		}
		return unavailable(c.Presence)
	})
	d.Why = why
	d.orderByHeadroom(at, fit)
	at.orderByHeldShare(d, fit)
	if slices.SortStableFunc(fit, byIdleness); len(fit) > 0 {
		d.Reviewer = fit[0].Peer
	}
	d.say(at.explain, "reviewer: %s", cmp.Or(d.Reviewer, "nobody, so its done will approve it"))
}

func (at situation) orderByHeldShare(d *decision, fit []*candidate) {
	swapByScore(fit, func(c *candidate) (share float64, counts bool) {
		if share, counts = at.held(d.Owner, c.Peer); counts {
			d.say(at.explain, "reviewer %s: %.0f%% of its reviews of %s have held", c.Peer, 100*share, d.Owner)
		}
		return share, counts
	})
}

func (d *decision) orderByHeadroom(at situation, fit []*candidate) {
	swapByScore(fit, func(c *candidate) (float64, bool) {
		if c.metered {
			d.say(at.explain, "quota of %s: %.0f%% left for each hour until its reset, and the most goes first", c.Peer, 100*c.headroom)
		}
		return c.headroom, c.metered
	})
}

// swapByScore reorders the candidates that have a score among their own places, best first.
func swapByScore(fit []*candidate, score func(*candidate) (float64, bool)) {
	var places []int
	var scored []*candidate
	scores := map[envelope.PeerID]float64{}
	for i, c := range fit {
		if value, has := score(c); has {
			places, scored, scores[c.Peer] = append(places, i), append(scored, c), value
		}
	}
	slices.SortStableFunc(scored, func(a, b *candidate) int { return cmp.Compare(scores[b.Peer], scores[a.Peer]) })
	for i, place := range places {
		fit[place] = scored[i]
	}
}

// line returns the listed peers, and then perhaps all others: those with less to do first, and
// of those the ones whose roles suit the class.
func (at situation) line(listed []envelope.PeerID, others bool, class record.Class) (line []*candidate) {
	for _, id := range listed {
		if i := slices.IndexFunc(at.peers, func(c candidate) bool { return c.Peer == id }); i >= 0 {
			line = append(line, &at.peers[i])
		}
	}
	first := len(line)
	for i := range at.peers {
		if others && !slices.Contains(listed, at.peers[i].Peer) {
			line = append(line, &at.peers[i])
		}
	}
	slices.SortStableFunc(line[first:], func(a, b *candidate) int {
		byRole := last(!a.suits(class), !b.suits(class))
		if class == record.ClassReview {
			return cmp.Or(byRole, cmp.Compare(a.load, b.load))
		}
		return cmp.Or(cmp.Compare(a.load, b.load), byRole)
	})
	return line
}

// sift returns the candidates that nothing bars, and leaves the last bar in d.Why.
func (d *decision) sift(at situation, as string, line []*candidate, bar func(*candidate) string) (fit []*candidate) {
	for _, c := range line {
		if why := bar(c); why != "" {
			d.Why = why
			d.say(at.explain, "%s %s: skipped, since %s", as, c.Peer, why)
			continue
		}
		fit = append(fit, c)
		if at.explain {
			d.say(true, "%s %s: %s, %d open, demoted %v", as, c.Peer, c.State, c.load, c.demoted)
		}
	}
	return fit
}

func (d *decision) say(explain bool, format string, args ...any) {
	if explain {
		d.trace = append(d.trace, fmt.Sprintf(format, args...))
	}
}

func byIdleness(a, b *candidate) int { return last(a.State != record.Idle, b.State != record.Idle) }

// last orders the one for which a condition holds behind the one for which it does not.
func last(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	default:
		return -1
	}
}
