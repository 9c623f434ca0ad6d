package sim

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/codec"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// witness checks the properties. It sees commits, log lines, events and what agents read, and
// never looks inside an actor.
type witness struct {
	world     *World
	violation *Violation
	testimony *Testimony // if set, keeps what the clients can say
	commits   int
	injected  int // rounds that a failpoint cut short

	tokens      int
	messages    map[string]*record.Message // by id
	byToken     map[string]string          // the id of the message or task that carries each token
	answers     map[string][]envelope.PeerID
	owed        []copyOf // of acknowledged sends and workflow messages
	seen        map[copyOf]*reading
	retries     map[copyOf]int
	rows        map[string]*record.Row
	tasks       map[envelope.TaskID]*taskState
	events      []byte
	stored      map[envelope.TaskID]*record.Task
	owners      map[envelope.TaskID][]envelope.PeerID // all that each has had
	failing     map[envelope.PeerID]bool
	checks      map[checkRun]bool
	turns       map[envelope.PeerID]*record.TurnLog // the latest of each
	peers       map[envelope.PeerID]*record.Peer
	turnChanges int
	lines       map[string]*record.OwnLines // by key
	reported    map[string]bool             // the lines in a case
	upsets      int                         // restarts, reloads, PII changes and failed looks, each of which may keep the hub from seeing a change
	commit      commit
	cohortWatch
	guardWatch
}

// commit is what the commit that is being followed has held so far.
type commit struct {
	messages []*record.Message
	events   []byte
	checks   []func() // for when all of it is known
}

// copyOf is one peer's copy of a message.
type copyOf struct {
	message string
	peer    envelope.PeerID
}

// reading is how a copy has reached its agent.
type reading struct {
	deliveries []string
}

func newWitness(w *World) witness {
	return witness{
		world: w, messages: map[string]*record.Message{}, byToken: map[string]string{}, answers: map[string][]envelope.PeerID{},
		seen: map[copyOf]*reading{}, retries: map[copyOf]int{}, rows: map[string]*record.Row{}, tasks: map[envelope.TaskID]*taskState{},
		stored: map[envelope.TaskID]*record.Task{}, owners: map[envelope.TaskID][]envelope.PeerID{}, failing: map[envelope.PeerID]bool{},
		checks: map[checkRun]bool{}, turns: map[envelope.PeerID]*record.TurnLog{}, peers: map[envelope.PeerID]*record.Peer{},
		events: make([]byte, 0, 32<<10), lines: map[string]*record.OwnLines{}, reported: map[string]bool{}, cohortWatch: newCohortWatch(), guardWatch: newGuardWatch(),
	}
}

func (w *witness) fail(property Property, format string, args ...any) {
	if w.violation == nil {
		w.violation = &Violation{Property: property, At: w.world.elapsed, Detail: fmt.Sprintf(format, args...)}
		w.world.narratef(Violated, hubLane, "", "%s: %s", property, w.violation.Detail)
	}
}

// newToken returns a text that no other request has, so that a repeat can be told.
func (w *witness) newToken() string {
	w.tokens++
	return "token " + strconv.Itoa(w.tokens)
}

// newAnswer returns the last words of a turn that heard from these senders.
func (w *witness) newAnswer(heard []envelope.PeerID) string {
	token := w.newToken()
	w.answers[token] = append(heard, envelope.User)
	return token
}

func (w *witness) claimToken(token, by string) {
	if earlier, used := w.byToken[token]; used && earlier != by {
		w.fail(NoUnsafeReplay, "one request (%s) took effect twice, as %s and %s", token, earlier, by)
	}
	w.byToken[token] = by
}

func (w *witness) acknowledged(sent control.Sent) {
	if w.testimony != nil {
		w.testimony.Acks = append(w.testimony.Acks, Ack{Sent: sent})
	}
	if w.world.server.live != nil {
		return // its store can be read only at the end
	}
	if w.messages[sent.ID] == nil {
		w.fail(NoAckedMessageLost, "message %s was acknowledged before it was stored", sent.ID)
	}
	for _, peer := range sent.To {
		w.owed = append(w.owed, copyOf{sent.ID, peer})
	}
}

// saw notes that an agent read a delivery, and returns the messages in it.
func (w *witness) saw(peer envelope.PeerID, d *control.Delivery) []sighting {
	found := sightings(d.Text)
	if w.testimony != nil {
		w.testimony.Reads = append(w.testimony.Reads, Reading{peer, *d})
	}
	if w.world.server.live != nil {
		return found
	}
	for _, m := range found {
		c := copyOf{m.id, peer}
		if stored := w.messages[m.id]; stored == nil || m.body != "" && m.body != stored.Body {
			w.fail(NoAckedMessageLost, "%s read message %s, which is not stored with that text", peer, m.id)
		}
		w.world.narratef(Read, string(peer), msg.Peer(peer).String(), "%s reads %.8s by %s", peer, m.id, d.Route)
		if w.seen[c] == nil {
			w.seen[c] = &reading{}
		}
		r := w.seen[c]
		if slices.Contains(r.deliveries, d.ID) && d.Route == record.RouteInbox && strings.Contains(d.Text, "pushed to you before") {
			continue
		}
		if r.deliveries = append(r.deliveries, d.ID); len(r.deliveries) > 1+w.retries[c] {
			w.fail(NoUnsafeReplay, "%s read message %s in deliveries %v, after %d retries by a person", peer, m.id, r.deliveries, w.retries[c])
		}
	}
	return found
}

func (w *witness) noted(note *engine.Note) {
	if w.contained("the log", []byte(note.Notice)); note.Message != nil {
		w.contained("the log", []byte(note.Message.Body))
		if strings.Contains(note.Message.Body, promptCanary) {
			w.fail(PIIContained, "the log holds a dispatch's prompt: %s", note.Message.Body)
		}
	}
	if note.Approval != nil {
		w.contained("the console's feed", []byte(note.Approval.Payload))
		w.world.console.consider(note.Approval.ID)
	}
	if note.Notice != "" {
		w.world.narratef(Logged, cmp.Or(note.By.String(), hubLane), "", "%s %s", note.Tag, note.Notice)
	}
	if note.Tag == "STORE" || note.Tag == "FAILED" || strings.Contains(note.Notice, "could not be read") {
		w.upsets++
	}
	if strings.Contains(note.Notice, engine.ErrInjected.Error()) {
		w.injected++
	} else if strings.Contains(note.Notice, "was abandoned") {
		w.fail(StoreIsWhole, "%s", note.Notice)
	}
}

// committed follows the store. A commit lists its rounds in order, each with its last value per key.
func (w *witness) committed(writes []engine.Write) {
	w.commits++
	w.commit = commit{}
	clear(w.quietable)
	for _, cohort := range w.cohorts {
		w.noteQuietable(cohort)
	}
	for _, write := range writes {
		w.world.mix(uint64(len(write.Key)), write.Value)
		if write.Value != nil {
			w.put(write.Key, write.Value)
		} else if number, isCohort := strings.CutPrefix(write.Key, record.CohortPrefix); isCohort {
			w.cohortStored(&record.Cohort{ID: record.CohortID(must(strconv.Atoi(number)))})
		} else if strings.HasPrefix(write.Key, record.OwnLinesPrefix) {
			w.linesStored(write.Key, nil)
		}
	}
	for _, check := range w.commit.checks {
		check()
	}
}

func (w *witness) put(key string, value []byte) {
	under := func(prefix string) bool { return strings.HasPrefix(key, prefix) }
	switch {
	case under(record.MessagePrefix):
		w.messageStored(decode[record.Message](value))
	case under(record.OpenRowPrefix), under(record.SettledRowPrefix):
		w.rowStored(decode[record.Row](value))
	case key == record.EventsKey:
		w.eventsStored(value)
	case under(record.PeerPrefix):
		peer := decode[record.Peer](value)
		if was := w.peers[peer.ID]; was != nil && was.Turns != peer.Turns {
			w.turnChanges++
		}
		w.peers[peer.ID] = peer
	case under(record.LiveTaskPrefix), under(record.FinishedTaskPrefix):
		w.taskStored(decode[record.Task](value))
	case under(record.FootprintPrefix):
		w.footprintStored(decode[record.Footprint](value))
	case under(record.RecentTurnPrefix):
		w.turnStored(decode[record.TurnLog](value))
	case under(record.QuotaPrefix):
		w.quotaStored(decode[record.Quota](value))
	case under(record.NotePrefix):
		w.contained("a note", value)
	case under(record.CohortPrefix):
		w.cohortStored(decode[record.Cohort](value))
	case under(record.OwnLinesPrefix):
		w.linesStored(key, decode[record.OwnLines](value))
	case under(record.LostEditPrefix):
		w.lossStored(decode[record.LostEdit](value))
	}
}

func decode[R any](value []byte) *R {
	stored := new(R)
	return must(stored, codec.Unmarshal(value, stored))
}

func (w *witness) messageStored(m *record.Message) {
	w.world.narratef(Sent, msg.Bus.String(), string(m.From), "%s sends %.8s to %v, %s: %q", m.From, m.ID, m.To, m.Priority, m.Body)
	w.messages[m.ID], w.commit.messages = m, append(w.commit.messages, m)
	if m.From == envelope.Hub && !m.To[0].Reserved() {
		w.owed = append(w.owed, copyOf{m.ID, m.To[0]})
	}
	if strings.HasPrefix(m.Body, "token ") || strings.HasPrefix(m.Body, "Instructions from") {
		w.claimToken(m.Body, m.ID)
	}
	if heard, answer := w.answers[m.Body]; answer {
		for _, to := range m.To {
			if !slices.Contains(heard, to) {
				w.fail(NoStaleGeneration, "the answer of a turn of %s went to %s, whom that turn had not heard from", m.From, to)
			}
		}
	}
}

func (w *witness) appendEvents(lines []byte) {
	w.contained("an event", lines)
	w.events = append(w.events, lines...)
}

func (w *witness) restoreEvents(last []byte) {
	if !bytes.HasSuffix(w.events, last) {
		w.appendEvents(last)
	}
}
