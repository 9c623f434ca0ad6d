package record

import "ahub/protocol/envelope"

// PeerKind is the program behind a peer. Rules follow the kind, never the name.
type PeerKind string

// The kinds of peer.
const (
	KindClaude PeerKind = "claude"
	KindCodex  PeerKind = "codex"
	KindMCP    PeerKind = "mcp" // any MCP client; it pulls its mail with hub_inbox
	KindACP    PeerKind = "acp" // any agent of the Agent Client Protocol
	KindPi     PeerKind = "pi"
	KindLocal  PeerKind = "local" // the hub's own worker, and the one kind that may see PII
)

// PeerKinds lists every kind.
var PeerKinds = []PeerKind{KindClaude, KindCodex, KindMCP, KindACP, KindPi, KindLocal}

// Worker reports whether the kind asks before each model and tool call, so that execution budgets bind it.
func (k PeerKind) Worker() bool { return k == KindPi || k == KindLocal }

// TakesFacts reports whether the kind has a context path to verify.
func (k PeerKind) TakesFacts() bool { return k != KindMCP && k != KindACP }

// PeerState is what status shows for a peer.
type PeerState string

// The states of a peer. Paused covers idle and busy, and ends no turn.
const (
	Idle    PeerState = "idle"
	Busy    PeerState = "busy"
	Paused  PeerState = "paused"
	Offline PeerState = "offline"
)

// Peer is an agent that has attached at least once.
type Peer struct {
	ID       envelope.PeerID `json:"id"`
	Kind     PeerKind        `json:"kind"`
	WorkTree string          `json:"workTree,omitzero"`
	Linked   string          `json:"linked,omitzero"` // WorkTree, unless that is the project's root
	Headless bool            `json:"headless,omitzero"`
	Channel  bool            `json:"channel,omitzero"` // mail goes by MCP notification, not by hook
	// Session is the latest process that attached as this peer. It outlives reconnections.
	Session string `json:"session"`
	// Generation is the session's current connection, and empty while the peer is offline.
	Generation  string `json:"generation,omitzero"`
	Paused      bool   `json:"paused,omitzero"`
	QuotaPaused bool   `json:"quotaPaused,omitzero"`
	OnPremises  bool   `json:"onPremises,omitzero"` // a local worker whose endpoint may see PII
	// Private says that the latest turn which the hub started is about PII. Like Scope, it outlasts
	// Turn, since a worker goes on while the hub is away.
	Private     bool     `json:"private,omitzero"`
	Scope       Scope    `json:"scope,omitzero"`
	Briefed     bool     `json:"briefed,omitzero"` // the agent's context holds the standing instructions
	Preface     []string `json:"preface,omitempty"`
	ContextPath string   `json:"contextPath,omitzero"` // how facts verifiably reach its model
	Turn        *Turn    `json:"turn,omitzero"`
	LastTurn    *Turn    `json:"lastTurn,omitzero"` // until the next opens
	Turns       int      `json:"turns,omitzero"`
	HandOvers   uint64   `json:"handOvers,omitzero"`
	Exhausted   int      `json:"exhausted,omitzero"` // undeliverable deliveries in a row
	// Dials holds the newest connection of each process that has reconnected lately.
	Dials []Dial `json:"dials,omitempty"`
}

// Scope is what the turn of Pi or the local worker is about.
type Scope struct {
	Native string            `json:"native,omitzero"`
	Tasks  []envelope.TaskID `json:"tasks,omitempty"`
	Urged  bool              `json:"urged,omitzero"` // it was handed an important message for itself
	Acted  bool              `json:"acted,omitzero"` // it has run a tool
}

// Dial says how many connections a process has made.
type Dial struct {
	Process string `json:"process"`
	N       uint64 `json:"n"`
}

// Key implements Record.
func (p *Peer) Key() string { return PeerPrefix + string(p.ID) }

// Attached reports whether a session holds the peer now.
func (p *Peer) Attached() bool { return p.Generation != "" }

// Held reports whether a person or its quota has paused the peer.
func (p *Peer) Held() bool { return p.Paused || p.QuotaPaused }

// Failing reports whether so many deliveries in a row were undeliverable that it should get no work.
func (p *Peer) Failing() bool { return p.Exhausted >= 3 }

// State returns the peer's state.
func (p *Peer) State() PeerState {
	switch {
	case !p.Attached():
		return Offline
	case p.Held():
		return Paused
	case p.Turn != nil:
		return Busy
	default:
		return Idle
	}
}

// Turn is a stretch of work between a prompt and the agent's stop.
type Turn struct {
	Name      string          `json:"name"`            // <peer>#<run>.<n>
	Native    string          `json:"native,omitzero"` // the client's own id for it, if it has one
	StartedAt envelope.Millis `json:"startedAt"`
	Opener    Route           `json:"opener,omitzero"`  // how the hub started it; empty if a person did
	Begun     bool            `json:"begun,omitzero"`   // the client confirmed that it runs
	Parent    *Parent         `json:"parent,omitzero"`  // what a message sent now replies to
	Waiting   string          `json:"waiting,omitzero"` // the prompt at which it waits for a person
	Quiet     bool            `json:"quiet,omitzero"`   // the watchdog saw no sign of life
	Task      envelope.TaskID `json:"task,omitzero"`    // that it was last handed a message about
	// What its model calls have reported so far.
	Tokens  int64           `json:"tokens,omitzero"`
	Input   *int64          `json:"input,omitzero"`
	Output  *int64          `json:"output,omitzero"`
	Model   string          `json:"model,omitzero"`
	SpentAt envelope.Millis `json:"spentAt,omitzero"`
	// These are set once it is a LastTurn.
	EndedAt envelope.Millis `json:"endedAt,omitzero"`
	Ending  string          `json:"ending,omitzero"` // unless it completed
}

// Parent is the message that a reply continues.
type Parent struct {
	ID    string `json:"id"`
	Trace string `json:"trace"`
	Hop   int    `json:"hop"`
}
